// What the timeline asks of the server. Each answer has a pane, which asks only if its question is new.

import { Pane } from "../api.js";
import { fill } from "../widgets.js";
import { Bars } from "./bars.js";
import { BY_ACTIVITY, byBursts, byFunction } from "./colors.js";

/** @import { Palette } from "./colors.js" */
/** @import { State } from "./state.js" */
/** @import { Timeline } from "./view.js" */

/** @typedef {{from: number, to: number, columns: number}} Frame */

const FAILURES = {
  activity: "The rows cannot be drawn",
  function: "The rows cannot be drawn",
  length: "The lengths of the computations are not known",
  ipc: "The IPC is not known",
  phase: "The phases are not known",
};

export class Feeds {
  rows = new Pane(FAILURES.activity, "fills");
  stack = new Pane("The call stack cannot be drawn", "fills");
  strip = new Pane("No picture of the whole run:");
  legend = new Pane("No legend:");
  messages = new Pane("No messages:");
  emphasis = new Pane("Nothing stands out:");
  /** @type {Map<State["color"], Palette>} */
  palettes = new Map();

  /** @param {Timeline} view */
  constructor(view) {
    this.view = view;
    this.trace = view.trace;
    this.functions = byFunction(view.trace);
    this.palettes.set("activity", BY_ACTIVITY).set("function", this.functions);
  }

  /**
   * Asks for all that the present state needs. The sums wait until a gesture has ended.
   * @returns {void}
   */
  refresh() {
    const { view, trace } = this;
    const { state, chart, stack, histogram } = view;
    const [[from, to], columns] = [view.stretch, Math.floor(chart.axis.width)];
    const rows = this.#loadRows({ from, to, columns });
    this.#load(this.stack, { from, to, columns, location: state.thread }, async (question, signal) => {
      stack.bars = new Bars(trace, await trace.ask("stack", question, signal), this.functions);
    });
    if (view.isMoving()) return;

    this.#load(this.strip, { columns, locations: state.chosen }, async (question, signal) => {
      view.strip.bars = new Bars(trace, await trace.ask("strip", question, signal), BY_ACTIVITY);
    });
    const summed = { from, to, locations: state.chosen };
    this.#loadLegend(summed);
    this.#load(view.matrix.pane, { from, to }, (question, signal) => view.matrix.load(question, signal));
    const counted = this.#load(histogram.pane, summed, async (question, signal) => {
      // The computations take a pass over the trace, which must not delay the first picture.
      if (!chart.sheet) await rows;
      await histogram.load(question, signal);
    });
    if (state.listsWaits) view.waits.update(state);
    this.#loadPicked();
    Promise.all([rows, counted]).then(() => this.#loadPicked());
  }

  /**
   * @template {object} Question
   * @param {Pane} pane
   * @param {Question} question
   * @param {(question: Question, signal: AbortSignal) => Promise<void>} work
   * @returns {Promise<void>}
   */
  async #load(pane, question, work) {
    // If each step of a gesture aborted the one before, no answer might ever come.
    if (this.view.isMoving() && pane.root.hasAttribute("aria-busy")) return;
    await pane.load(question, (signal) => work(question, signal).finally(() => this.view.redraw()));
  }

  /**
   * @param {State["color"]} color
   * @param {AbortSignal} signal
   * @returns {Promise<Palette>}
   */
  async #palette(color, signal) {
    if (!this.palettes.has(color) && color !== "activity" && color !== "function") {
      this.palettes.set(color, byBursts(this.trace, color, await this.trace.ask("bursts", { color }, signal)));
    }
    return this.palettes.get(color) ?? BY_ACTIVITY;
  }

  /**
   * The rows in sight, and what is drawn over them.
   * @param {Frame} frame
   * @returns {Promise<void>} When the rows themselves have come.
   */
  #loadRows(frame) {
    const [{ state, chart }, { trace }] = [this.view, this];
    const rows = chart.visible();
    const shown = { ...frame, locations: rows.map((row) => row.location) };
    this.rows.failure = FAILURES[state.color];
    const loaded = this.#load(this.rows, { ...shown, color: state.color }, async (question, signal) => {
      if (state.rows.length === 0) return this.rows.empty("There are no such ranks", `The trace has the ranks ${trace.outline.ranks[0]} to ${trace.outline.ranks.at(-1)}.`);
      const palette = await this.#palette(question.color, signal);
      chart.sheet = { rows, bars: new Bars(trace, await trace.ask("rows", question, signal), palette) };
    });
    this.#load(this.messages, state.hasMessages ? shown : {}, async (question, signal) => {
      const found = state.hasMessages ? await trace.ask("messages", question, signal) : [];
      chart.messages = found ?? [];
      fill(this.messages.body, !found && "Zoom in to see the messages");
    });
    const { route, color, words } = emphasisOf(state);
    this.#load(this.emphasis, route ? { ...shown, color } : {}, async (question, signal) => {
      if (this.emphasis.body.textContent !== words) chart.emphasis = undefined;
      fill(this.emphasis.body, chart.emphasis && words);
      if (!route) return;
      const found = await trace.ask(route, question, signal);
      chart.emphasis = { rows, bars: new Bars(trace, found.shares ?? found, BY_ACTIVITY), byShare: !state.classes, stretches: found.stretches };
      fill(this.emphasis.body, words);
    });
    return loaded;
  }

  /**
   * @param {{from: number, to: number, locations: number[] | null}} summed
   * @returns {void}
   */
  #loadLegend(summed) {
    const [{ state, legend }, { trace }] = [this.view, this];
    const whole = (summed.to - summed.from) * (summed.locations ?? trace.outline.rows).length;
    this.#load(this.legend, { ...summed, color: state.color }, async (question, signal) => {
      const { color } = question;
      // The rows tell why a colouring is not possible.
      const palette = await this.#palette(color, signal).catch(() => signal.throwIfAborted());
      if (!palette) return legend.set(BY_ACTIVITY, [], NaN);
      const found = await trace.ask(color === "activity" || color === "function" ? "totals" : "bursts", question, signal);
      const ofBursts = found.sums?.map((/** @type {number[]} */ [key, , seconds]) => [key, seconds]);
      legend.set(palette, ofBursts ?? (color === "function" ? found.regions : [...found.activities.entries()]), whole);
    });
  }

  /** @returns {void} */
  #loadPicked() {
    const { state, chart, stack, details, histogram } = this.view;
    const { thread: location, at, depth } = state;
    // The answer tells of a computation only once the layers for that are there.
    const layers = [histogram.hasCounted(), this.palettes.has("phase")];
    this.#load(details.pane, { location, at, depth, layers }, async (question, signal) => {
      chart.picked = stack.picked = at === null ? undefined : await this.trace.ask("calls", question, signal);
      details.show(this.view.state, chart.picked);
      stack.reveal();
    });
  }
}

/**
 * @param {State} state
 * @returns {{route?: string, color?: object, words?: string}} What stands out, while all else fades.
 */
function emphasisOf({ classes, hasCriticalPath, paths }) {
  if (classes) return { route: "rows", color: { lengths: { start: classes[0], end: classes[1] } }, words: "The chosen computations stand out" };
  if (hasCriticalPath) return { route: "critical-path", words: "The critical path stands out" };
  return paths.length > 0 ? { route: "rows", color: { paths }, words: "The selected call paths stand out" } : {};
}
