// Downloads, the choice of model, and zoom and tooltips on timelines. The page reads without them.

import { addSvg, browseValues, formatTime, placeTooltip, saveCsv, savePng, saveSvg, timeTicks } from "./drawing.js";

/** The stretches of time for which a timeline's CSV gives shares. */
const COLUMNS = 32;

/**
 * @param {Element} parent
 * @param {string} className
 * @returns {HTMLDivElement}
 */
function addBox(parent, className) {
  const box = document.createElement("div");
  box.className = className;
  parent.prepend(box);
  return box;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
function addButton(parent, text, action) {
  const button = document.createElement("button");
  button.textContent = text;
  button.addEventListener("click", action);
  parent.append(button);
  return button;
}

const tooltip = addBox(document.body, "tooltip");
tooltip.role = "status";
tooltip.hidden = true;

/**
 * Shows the tooltip, or hides it.
 * @param {{clientX: number, clientY: number}} [point]
 * @param {string} [text]
 * @returns {void}
 */
function tell(point, text = "") {
  tooltip.hidden = !point;
  tooltip.textContent = text;
  if (point) placeTooltip(tooltip, point);
}

/**
 * Reads a row of a timeline back from its outlines, of which each reaches from the base to its activity's top.
 * @param {SVGGElement} row
 * @param {number} levels The height of a full row.
 * @returns {{name: string, shares: number[]}[]} For each activity from the lowest, its share of each bin.
 */
function activities(row, levels) {
  const below = new Array(Number(row.dataset.bins)).fill(0);
  return [...row.querySelectorAll("path")].reverse().map((path) => {
    const steps = [...(path.getAttribute("d") ?? "").matchAll(/V(\d+)h(\d+)/g)];
    const tops = steps.flatMap(([, top, bins]) => new Array(Number(bins)).fill(Number(top)));
    const shares = tops.map((top, bin) => Math.max(0, top - below[bin]) / levels);
    tops.forEach((top, bin) => (below[bin] = Math.max(below[bin], top)));
    return { name: path.dataset.name ?? "", shares };
  });
}

/** A timeline, whose own coordinates run from 0 to 1. */
class Timeline {
  /**
   * @param {SVGSVGElement} picture
   * @param {SVGSVGElement} rows
   * @param {Element} tools
   */
  constructor(picture, rows, tools) {
    this.picture = picture;
    this.rows = rows;
    this.start = Number(rows.dataset.from);
    this.length = Number(rows.dataset.to) - this.start;
    this.bins = Number(rows.querySelector("g")?.dataset.bins ?? 1);
    this.from = 0;
    this.width = 1;
    /** @type {number | null} Where a drag began. */
    this.anchor = null;
    this.lines = [...rows.querySelectorAll("g")];
    /** Where the keys have got to: a row, and a share of what is shown. */
    this.place = { row: 0, across: 0.5 / COLUMNS };
    this.cursor = addBox(document.body, "cursor");
    this.selection = addBox(document.body, "selection");
    this.cursor.hidden = this.selection.hidden = true;

    addButton(tools, "Zoom in", () => this.scale(0.5, 0.5));
    addButton(tools, "Zoom out", () => this.scale(2, 0.5));
    addButton(tools, "Earlier", () => this.show(this.from - this.width / 2, this.width));
    addButton(tools, "Later", () => this.show(this.from + this.width / 2, this.width));
    addButton(tools, "Reset", () => this.show(0, 1));
    rows.addEventListener("dblclick", () => this.show(0, 1));
    rows.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.scale(event.deltaY < 0 ? 0.8 : 1.25, this.across(event));
      }
    }, { passive: false });
    picture.addEventListener("mousedown", (event) => {
      this.anchor = event.button === 0 && this.rowAt(event) ? this.across(event) : null;
    });
    picture.addEventListener("mousemove", (event) => this.explain(event));
    picture.addEventListener("mouseleave", () => tell());
    picture.tabIndex = 0;
    picture.setAttribute("aria-description", "The arrow keys read its values, and plus and minus zoom.");
    picture.addEventListener("keydown", (event) => this.press(event));
    picture.addEventListener("blur", () => ((this.cursor.hidden = true), tell()));
    window.addEventListener("mousemove", (event) => this.drag(event));
    window.addEventListener("mouseup", (event) => this.drop(event));
  }

  /** @returns {DOMRect} Where the rows are in the window. */
  frame() {
    const box = this.picture.getBoundingClientRect();
    const zoom = box.width / this.picture.viewBox.baseVal.width;
    const { x, y, width, height } = this.rows;
    const [left, top, across, down] = [x, y, width, height].map((it) => it.baseVal.value * zoom);
    return new DOMRect(box.left + left, box.top + top, across, down);
  }

  /**
   * @param {{clientX: number}} event
   * @returns {number} The pointer's place as a share of what is shown.
   */
  across(event) {
    const frame = this.frame();
    return Math.min(1, Math.max(0, (event.clientX - frame.left) / frame.width));
  }

  /**
   * @param {{clientX: number, clientY: number}} event
   * @returns {SVGGElement | undefined}
   */
  rowAt(event) {
    const [frame, rows] = [this.frame(), this.lines];
    const isInside = event.clientX >= frame.left && event.clientX < frame.right;
    return isInside ? rows[Math.floor(((event.clientY - frame.top) / frame.height) * rows.length)] : undefined;
  }

  /**
   * @param {number} factor
   * @param {number} fixed The share of what is shown that stays in its place.
   * @returns {void}
   */
  scale(factor, fixed) {
    const width = Math.max(this.width * factor, 8 / this.bins);
    this.show(this.from + (this.width - width) * fixed, width);
  }

  /**
   * @param {number} from
   * @param {number} width
   * @returns {void}
   */
  show(from, width) {
    this.width = Math.min(1, Math.max(width, 8 / this.bins));
    this.from = Math.min(1 - this.width, Math.max(0, from));
    this.rows.setAttribute("viewBox", `${this.from} 0 ${this.width} ${this.rows.viewBox.baseVal.height}`);
    this.drawTicks();
  }

  /** @returns {void} */
  drawTicks() {
    const ticks = this.picture.querySelector(".ticks");
    const first = this.start + this.from * this.length;
    const bottom = this.rows.y.baseVal.value + this.rows.height.baseVal.value;
    ticks?.replaceChildren();
    for (const { share, label } of timeTicks(first, first + this.width * this.length, 6.25)) {
      const x = this.rows.x.baseVal.value + share * this.rows.width.baseVal.value;
      addSvg(ticks, "path", { d: `M${x} ${bottom}v4`, stroke: "#59636e" });
      addSvg(ticks, "text", { x, y: bottom + 17, "text-anchor": "middle" }).textContent = label;
    }
  }

  /**
   * @param {MouseEvent} event
   * @returns {void}
   */
  drag(event) {
    if (this.anchor === null) return;
    const [frame, here] = [this.frame(), this.across(event)];
    this.selection.hidden = false;
    Object.assign(this.selection.style, {
      left: `${frame.left + Math.min(here, this.anchor) * frame.width}px`,
      width: `${Math.abs(here - this.anchor) * frame.width}px`,
      top: `${frame.top}px`,
      height: `${frame.height}px`,
    });
  }

  /**
   * @param {MouseEvent} event
   * @returns {void}
   */
  drop(event) {
    if (this.anchor === null) return;
    const here = this.across(event);
    const share = Math.abs(here - this.anchor);
    if (share > 0.005) this.show(this.from + Math.min(here, this.anchor) * this.width, share * this.width);
    this.anchor = null;
    this.selection.hidden = true;
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  press(event) {
    const { place } = this;
    /** @type {(step: number) => void} At an edge, the picture moves instead. */
    const move = (step) => {
      if (place.across + step > 0 && place.across + step < 1) place.across += step;
      else this.show(this.from + step * this.width, this.width);
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowRight: () => move(1 / COLUMNS),
      ArrowLeft: () => move(-1 / COLUMNS),
      ArrowDown: () => (place.row = Math.min(this.lines.length - 1, place.row + 1)),
      ArrowUp: () => (place.row = Math.max(0, place.row - 1)),
      "+": () => this.scale(0.5, place.across),
      "-": () => this.scale(2, place.across),
      Home: () => this.show(0, 1),
    };
    if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
    const scroller = /** @type {HTMLElement} */ (this.picture.parentElement);
    scroller.scrollLeft += this.frame().left + place.across * this.frame().width - innerWidth / 2;
    const { left, top, width, height } = this.frame();
    const pitch = height / this.lines.length;
    const point = { clientX: left + place.across * width, clientY: top + (place.row + 0.5) * pitch };
    this.cursor.hidden = false;
    Object.assign(this.cursor.style, { left: `${point.clientX}px`, top: `${point.clientY - pitch / 2}px`, height: `${pitch}px` });
    this.explain(point);
  }

  /**
   * Tells the shares of the bin at a point.
   * @param {{clientX: number, clientY: number}} point
   * @returns {void}
   */
  explain(point) {
    const row = this.rowAt(point);
    if (!row) return tell();
    const bins = Number(row.dataset.bins);
    const bin = Math.min(bins - 1, Math.floor((this.from + this.across(point) * this.width) * bins));
    const step = this.length / bins;
    const times = [bin, bin + 1].map((it) => Math.max(0, this.start + it * step));
    const place = `${row.dataset.name}, ${times.map((it) => formatTime(it, step, times[1])).join(" to ")}`;
    const present = activities(row, Number(this.rows.dataset.levels)).filter(({ shares }) => shares[bin] > 0);
    tell(point, [place, ...present.map(({ name, shares }) => `${name}: ${Math.round(shares[bin] * 100)}%`)].join("\n"));
  }

  /** @returns {(string | number)[][] | null} The shares as they are drawn in the stretch that is shown, unless that is all. */
  zoomedTable() {
    if (this.width === 1) return null;
    const drawn = this.lines.map((row) => activities(row, Number(this.rows.dataset.levels)));
    const names = [...new Set(drawn.flat().map((it) => it.name))];
    const rows = this.lines.flatMap((row, number) => {
      const bins = Number(row.dataset.bins);
      return Array.from({ length: COLUMNS }, (_, column) => {
        const [from, to] = [column, column + 1].map((it) => this.from + (it * this.width) / COLUMNS);
        const sums = names.map(() => 0);
        for (let bin = Math.floor(from * bins); bin < Math.min(bins, to * bins); bin++) {
          const weight = (Math.min(to, (bin + 1) / bins) - Math.max(from, bin / bins)) / (to - from);
          drawn[number].forEach(({ name, shares }) => (sums[names.indexOf(name)] += weight * shares[bin]));
        }
        const times = [from, to].map((it) => this.start + it * this.length);
        return [row.dataset.name ?? "", ...times, ...sums.map((sum) => Number(sum.toFixed(3)))];
      });
    });
    return [["Row", "From (s)", "To (s)", ...names], ...rows];
  }
}

for (const figure of document.querySelectorAll("figure")) {
  const { name = "figure", csv = "" } = figure.dataset;
  const tools = addBox(figure, "tools");
  const picture = figure.querySelector("svg");
  const rows = picture?.querySelector("svg");
  const timeline = picture && rows ? new Timeline(picture, rows, tools) : null;
  if (!timeline) browseValues(picture ?? figure.querySelector("table") ?? figure, tell);
  if (picture) {
    addButton(tools, "SVG", () => saveSvg(name, picture));
    addButton(tools, "PNG", () => savePng(name, picture));
  }
  addButton(tools, "CSV", () => saveCsv(name, timeline?.zoomedTable() ?? csv));
}

for (const choice of document.querySelectorAll(".choice")) {
  const options = [...choice.children];
  const box = addBox(choice, "options");
  /** @type {(chosen: number) => void} */
  const choose = (chosen) => options.forEach((option, place) => {
    option.toggleAttribute("hidden", place !== chosen);
    box.children[place].setAttribute("aria-pressed", String(place === chosen));
  });
  options.forEach((option, place) => addButton(box, option.getAttribute("data-option") ?? "", () => choose(place)));
  choose(0);
}

window.addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  folded.forEach((details) => (details.open = true));
  window.addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
