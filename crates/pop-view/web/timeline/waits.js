// The worst instances of the selected wait states, on the selected call paths and ranks.

import { go, link, parameters } from "../address.js";
import { Pane, ask, notice } from "../api.js";
import { counted, seconds, shorten } from "../format.js";
import { dropdown, element, fill, icon } from "../widgets.js";

/** @import { Rows } from "../drawing.js" */
/** @import { Wait } from "./details.js" */
/** @import { State, Trace } from "./state.js" */

const LISTED = 50;

export class WorstWaits {
  pane = new Pane("The waits cannot be listed", "fills");
  /** @type {{count: number, seconds: number, waits: Wait[], metrics: string[], note: string} | undefined} */
  #found;

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    const states = { "": "All wait states", several: "Several wait states", ...Object.fromEntries(trace.outline.wait_states) };
    this.states = dropdown("Wait state", states, (metric) => go({ metric: metric || null }));
    this.states.options[1].hidden = true;
    this.total = element("span", { class: "faint" });
    this.list = element("div", { class: "scrolls worst" });
    fill(this.pane.body, element("div", { class: "toolbar" }, this.states, this.total), this.list);
  }

  /** @returns {Rows | null} */
  table() {
    const { rows, outline } = this.trace;
    /** @type {(location: number | null) => (number | null | undefined)[]} */
    const place = (location) => [rows.get(location ?? -1)?.rank, rows.get(location ?? -1)?.thread];
    const header = ["metric", "seconds", "start", "rank", "thread", "late_rank", "late_thread", "region", "call_path"];
    const all = this.#found?.waits.map((it) => [it.metric, it.seconds, it.times[0], ...place(it.location), ...place(it.delayer), outline.regions[it.region][0], it.path]);
    return all?.length ? [header, ...all] : null;
  }

  /**
   * @param {State} state
   * @returns {Promise<void>}
   */
  async update(state) {
    const [selected, question] = [parameters().getAll("metric"), { count: LISTED, paths: state.paths, locations: state.chosen }];
    await this.pane.load([selected, question], async (signal) => {
      const { metrics, note } = await this.#statesOf(selected, signal);
      this.#found = { ...(await this.trace.ask("waits", { ...question, metrics }, signal)), metrics, note };
    });
    this.#show(this.trace.state());
  }

  /**
   * @param {string[]} selected Metrics of the trees.
   * @param {AbortSignal} signal
   * @returns {Promise<{metrics: string[], note: string}>} The wait states at or below them. None means all.
   */
  async #statesOf(selected, signal) {
    const known = this.trace.outline.wait_states.map(([name]) => name);
    if (selected.every((name) => known.includes(name))) return { metrics: selected, note: "" };
    /** @type {{name: string, title: string, parent: number | null}[]} */
    const tree = await ask("trees/metrics", { run: this.trace.run }, signal);
    /** @type {(name: string) => string[]} It and those above it. */
    const upwards = (name) => {
      const parent = tree[tree.find((it) => it.name === name)?.parent ?? -1];
      return [name, ...(parent ? upwards(parent.name) : [])];
    };
    const below = known.filter((name) => upwards(name).some((it) => selected.includes(it)));
    if (below.length > 0) return { metrics: below.length < known.length || known.length === 1 ? below : [], note: "" };
    const above = known.filter((name) => selected.some((it) => upwards(it).includes(name)));
    const title = tree.find((it) => it.name === selected[0])?.title ?? selected[0];
    return { metrics: above, note: `“${title}” has no instances of its own. These are ${above.length > 0 ? "those of the wait state that it is part of" : "of all wait states"}.` };
  }

  /**
   * @param {State} state
   * @returns {void}
   */
  #show(state) {
    if (!this.#found) return;
    const { trace } = this;
    const { count, waits, metrics, note } = this.#found;
    this.states.value = metrics.length > 1 ? "several" : (metrics[0] ?? "");
    this.total.textContent = `${counted(count, "wait")}, ${seconds(this.#found.seconds)}`;
    /** @param {Wait} wait */
    const item = ({ title, region, path, metric, location, delayer, times: [from, to], seconds: length }) => {
      const isListed = state.rows.some((row) => row.location === (delayer ?? location)) && state.rows.some((row) => row.location === location);
      // What the late thread did before is the cause, so more is shown of that side.
      const place = { window: trace.toWindow([from - length, to + length / 2]), thread: location, at: trace.toMoment((from + to - trace.outline.tick) / 2), depth: null };
      const isShown = state.thread === location && state.at === Number(place.at);
      return element(
        "li",
        { style: `--share: ${(100 * length) / waits[0].seconds}%` },
        element(
          "a",
          { href: link(isListed ? place : { ...place, rows: "all" }), "aria-current": isShown && "true", title: `${title} in ${shorten(path, 500)}\nOn ${trace.name(location)}, caused by ${trace.name(delayer)}` },
          element("strong", {}, seconds(length)),
          element("span", { class: "name" }, metrics.length === 1 ? trace.outline.regions[region][1] : `${title} in ${trace.outline.regions[region][1]}`),
          element("span", { class: "meter" }),
          element("span", { class: "name faint" }, `${trace.shortName(location)} waits for ${trace.shortName(delayer)}`),
        ),
        element("a", { class: "to-tree", href: link({ view: "trees", path: [path], metric, window: null }), title: "In the call tree", "aria-label": "In the call tree" }, icon("arrow")),
      );
    };
    const why = trace.outline.shows_waits ? "Nothing that is selected waits for another thread." : "The trace does not hold the MPI calls.";
    const [{ scrollTop }, focused] = [this.list, [...this.list.querySelectorAll("a")].findIndex((it) => it === document.activeElement)];
    fill(this.list, note && element("p", { class: "faint" }, note), waits.length > 0 ? element("ol", { "aria-label": "Worst waits" }, ...waits.map(item)) : notice("empty", "No waits", why));
    this.list.querySelectorAll("a")[focused]?.focus();
    this.list.scrollTop = scrollTop;
  }
}
