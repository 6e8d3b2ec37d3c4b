// The keys of the rows and of the call stack. `help.js` lists them.

import { go } from "../address.js";
import { toggleCriticalPath } from "./controls.js";
import { around } from "./details.js";

/** @import { Timeline } from "./view.js" */

/**
 * @param {Timeline} view
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function press(view, event) {
  const { trace, state, chart } = view;
  const [[from, to], { thread }, { picked }] = [view.stretch, state, chart];
  const at = state.at ?? (from + to) / 2;
  /** @type {(share: number) => () => void} */
  const pan = (share) => () => view.move([from + share * (to - from), to + share * (to - from)]);
  /** @type {(thread: number, time: number | null, depth?: number | null) => void} It keeps the time in sight. */
  const pick = (thread, time, depth = null) => {
    if (time === null) return;
    const window = (time < from || time > to) && { window: trace.toWindow([time - (to - from) / 2, time + (to - from) / 2]) };
    go({ thread, at: trace.toMoment(time), depth, waits: null, ...window }, { replace: state.at !== null });
  };
  /** @type {(steps: number) => () => void} */
  const climb = (steps) => () => {
    if (event.target === chart.canvas) pick(chart.beside(steps), at);
    else pick(thread, at, Math.max(0, (picked?.call?.depth ?? -steps) + steps));
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: pan(-0.2),
    ArrowRight: pan(0.2),
    ArrowUp: climb(-1),
    ArrowDown: climb(1),
    "+": () => view.zoom(0.5),
    "=": () => view.zoom(0.5),
    "-": () => view.zoom(2),
    0: () => go({ window: null }),
    "[": () => view.scaleRows(false),
    "]": () => view.scaleRows(true),
    ",": () => pick(thread, picked ? picked.neighbours[0] : at),
    ".": () => pick(thread, picked ? picked.neighbours[1] : at),
    c: () => toggleCriticalPath(state),
    Enter: () => (picked?.call ? view.show(around(picked.stack[picked.call.depth][1])) : pick(thread, at)),
    Escape: () => go({ at: null, depth: null, lengths: null }),
  };
  // Many keyboards have their brackets under Alt or AltGr.
  const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(event.key));
  if (isShortcut || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
