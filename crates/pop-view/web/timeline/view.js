// The timeline: its parts, and the stretch of time that they all show.

import { go, parameters, shownRun } from "../address.js";
import { Pane, ask } from "../api.js";
import { element, fill, icon, saveMenu, segments } from "../widgets.js";
import { RowChart } from "./chart.js";
import { Controls } from "./controls.js";
import { Details } from "./details.js";
import { Feeds } from "./feeds.js";
import { listen } from "./gestures.js";
import { Histogram } from "./histogram.js";
import { press } from "./keys.js";
import { Legend } from "./legend.js";
import { Matrix } from "./matrix.js";
import { RULER, Strip } from "./ruler.js";
import { StackChart } from "./stack.js";
import { Trace } from "./state.js";
import { WorstWaits } from "./waits.js";

/** @import { Session } from "../api.js" */
/** @import { Picture } from "../drawing.js" */

/** A gesture has ended after so many milliseconds of rest. It is then one step for Back. */
const REST = 180;

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @returns {{update: () => void}}
 */
export function mount(root, session) {
  const pane = new Pane("The timeline cannot be shown", "timeline-parts");
  root.append(pane.root);
  /** @type {Timeline | undefined} */
  let shown;
  const update = () => {
    const run = shownRun(session);
    if (shown?.trace.run === run) return shown.update();
    shown = undefined;
    pane.load(run, async (signal) => {
      fill(pane.body);
      if (!session.runs[run].has_trace) {
        return pane.empty("A profile has no timeline", "It holds sums, and not when things happened. Measure with SCOREP_ENABLE_TRACING=true, or open the trace that it was made from.");
      }
      shown = new Timeline(new Trace(run, await ask("timeline/outline", { run }, signal)));
      fill(pane.body, shown.card, shown.side);
      shown.update();
    });
  };
  return { update };
}

export class Timeline {
  /** @type {ReturnType<typeof setTimeout> | undefined} Set while a gesture goes on. */
  #resting;
  #isDue = false;
  /** The pick that the rows were last scrolled to. */
  #revealed = "";

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.state = trace.state();
    /** That of the address, unless a gesture goes on. */
    this.stretch = this.state.stretch;
    this.chart = new RowChart(trace, this.state);
    this.stack = new StackChart(trace, this.state);
    this.strip = new Strip(this);
    this.legend = new Legend(trace);
    this.details = new Details(trace);
    this.waits = new WorstWaits(trace);
    this.histogram = new Histogram(trace);
    this.matrix = new Matrix(trace);
    /** @type {Feeds} */
    this.feeds = new Feeds(this);

    const { chart, stack, legend } = this;
    const figure = () => above(chart.picture(null), legend.picture(chart.axis.left, chart.axis.right));
    /** @type {Controls} */
    this.controls = new Controls(this, saveMenu("timeline", { figure, table: () => legend.table() }));
    this.stackTitle = element("span", { class: "faint" });
    this.card = this.#makeCard();
    this.tabs = segments("Details", { call: "Picked call", waits: "Worst waits" }, (tab) => go({ waits: tab === "waits" ? 1 : null }));
    const save = saveMenu("details", { table: () => (this.state.listsWaits ? this.waits : this.details).table() });
    const header = element("header", {}, this.tabs.root, element("span", { class: "spacer" }), save);
    const told = element("section", { class: "card picked", "aria-label": "Details" }, header, this.details.pane.root, this.waits.pane.root);
    this.side = element("div", { class: "beside" }, told, this.histogram.root, this.matrix.root);

    for (const target of [chart, stack]) {
      listen(target, this);
      target.canvas.addEventListener("keydown", (event) => press(this, event));
    }
    chart.root.addEventListener("scroll", () => (chart.topRow() === this.state.top ? this.#refresh() : this.move(this.stretch)));
    stack.root.addEventListener("scroll", () => this.redraw());
    new ResizeObserver(() => this.#refresh()).observe(chart.root);
  }

  /** @returns {HTMLElement} */
  #makeCard() {
    const { feeds, chart, stack } = this;
    feeds.rows.body.append(chart.root);
    feeds.stack.body.append(stack.root);
    feeds.strip.body.append(this.strip.root);
    feeds.legend.body.append(this.legend.root);
    const figure = () => above({ width: 0, height: RULER, draw: (surface) => stack.axis.draw(surface) }, stack.picture(null));
    const header = element("header", {}, element("h2", {}, "Call stack"), this.stackTitle, element("span", { class: "spacer" }), saveMenu("call-stack", { figure }));
    const [note, ...more] = this.trace.outline.notes;
    const all = element("a", { href: "#overview", onclick: (event) => (event.preventDefault(), go({ view: "overview" })) }, more.length > 0 ? `and ${more.length} more` : "");
    return element(
      "section",
      { class: "card rows", "aria-label": "Timeline" },
      this.controls.root,
      note && element("p", { class: "note", title: [note, ...more].join("\n\n") }, icon("alert"), element("span", {}, note), more.length > 0 && all),
      element("div", { class: "inline" }, feeds.strip.root),
      feeds.rows.root,
      element("div", { class: "inline key" }, feeds.legend.root, element("div", { class: "remarks" }, feeds.emphasis.root, feeds.messages.root)),
      element("div", { class: "calls" }, header, feeds.stack.root),
    );
  }

  /**
   * Follows the address.
   * @returns {void}
   */
  update() {
    this.#rest();
    const [state, { chart }] = [this.trace.state(), this];
    this.state = state;
    this.stretch = state.stretch;
    this.controls.show(state);
    this.tabs.show(state.listsWaits ? "waits" : "call");
    this.details.pane.root.hidden = state.listsWaits;
    this.waits.pane.root.hidden = !state.listsWaits;
    this.stackTitle.textContent = this.trace.name(state.thread);
    this.details.show(state, state.at === null ? undefined : chart.picked);

    chart.layOut(state, this.stretch);
    if (chart.topRow() !== state.top) chart.root.scrollTop = state.top * chart.height;
    const picked = `${state.thread} ${state.at}`;
    if (picked !== this.#revealed && parameters().has("thread")) chart.reveal(state.thread);
    this.#revealed = picked;
    if (chart.root.clientHeight > 0 && chart.topRow() !== state.top) go({ top: chart.topRow() || null }, { replace: true });
    else this.#refresh();
  }

  /** @returns {boolean} */
  isMoving() {
    return this.#resting !== undefined;
  }

  /**
   * A step of a gesture. What is drawn already follows at once, and the address when it has ended.
   * @param {number[]} stretch
   * @returns {void}
   */
  move(stretch) {
    if (stretch !== this.stretch) this.stretch = this.trace.confine(stretch);
    this.#rest();
    this.card.setAttribute("aria-busy", "true");
    this.#resting = setTimeout(() => {
      if (this.card.clientWidth === 0) return this.#rest();
      const isScroll = this.stretch === this.state.stretch;
      go({ ...(!isScroll && { window: this.trace.toWindow(this.stretch) }), top: this.chart.topRow() || null }, { replace: isScroll });
      // The address may have stayed as it was.
      if (this.isMoving()) this.update();
    }, REST);
    this.#refresh();
  }

  /**
   * @param {number[]} stretch
   * @returns {void}
   */
  show(stretch) {
    go({ window: this.trace.toWindow(stretch) });
  }

  /**
   * Around the picked call if that is in sight.
   * @param {number} factor
   * @returns {void}
   */
  zoom(factor) {
    const [[from, to], { at }] = [this.stretch, this.state];
    const held = at !== null && from <= at && at <= to ? at : (from + to) / 2;
    this.move([held + factor * (from - held), held + factor * (to - held)]);
  }

  /**
   * @param {boolean} grows
   * @returns {void}
   */
  scaleRows(grows) {
    const { height } = this.chart;
    go({ height: grows ? Math.min(96, Math.ceil(height * 1.5)) : Math.max(1, Math.floor(height / 1.5)) });
  }

  /** @returns {void} */
  #rest() {
    clearTimeout(this.#resting);
    this.#resting = undefined;
    this.card.removeAttribute("aria-busy");
  }

  /** @returns {void} */
  #refresh() {
    if (this.card.clientWidth === 0) return;
    this.chart.layOut(this.state, this.stretch);
    this.feeds.refresh();
    this.redraw();
  }

  /** @returns {void} */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const { chart, stack, state, stretch } = this;
      const width = chart.root.clientWidth;
      if (width === 0) return;
      chart.draw();
      stack.layOut(state, stretch, width);
      stack.draw();
      this.strip.draw(width);
      if (this.isMoving()) return;
      this.legend.draw();
      this.histogram.draw(state, this.feeds.palettes.get(state.color));
      this.matrix.draw();
    });
  }
}

/**
 * @param {Picture} upper
 * @param {Picture} lower
 * @returns {Picture}
 */
function above(upper, lower) {
  const by = upper.height;
  const down = (/** @type {number[]} */ points) => points.map((it, place) => it + by * (place % 2));
  /** @type {Picture["draw"]} */
  const draw = (surface) => {
    upper.draw(surface);
    lower.draw({
      rectangle: (x, y, ...rest) => surface.rectangle(x, y + by, ...rest),
      text: (x, y, ...rest) => surface.text(x, y + by, ...rest),
      clip: (x, y, ...rest) => surface.clip(x, y + by, ...rest),
      line: (points, ...rest) => surface.line(down(points), ...rest),
      polygon: (points, fill) => surface.polygon(down(points), fill),
    });
  };
  return { width: Math.max(upper.width, lower.width), height: upper.height + lower.height, draw };
}
