// What each way of colouring makes of the server's categories.

import { seconds } from "../format.js";
import { color, ramp } from "../theme.js";

/** @import { State, Trace } from "./state.js" */

/**
 * @typedef {{sums: [key: number, count: number, seconds: number][], step: number | null, places: string[]}} Bursts
 *
 * @typedef {object} Palette
 * @property {State["color"]} kind
 * @property {(category: number) => string} fill As `#rrggbb`, in the present theme.
 * @property {(category: number) => string} name
 * @property {[number, number]} [ends] The categories at the ends of a scale.
 */

/** In the server's order: the name, and the variable of the colour. */
export const ACTIVITIES = [
  ["Computation", "computation"],
  ["File I/O", "series-2"],
  ["Copy", "series-7"],
  ["Other runtime", "series-4"],
  ["Threading", "runtime"],
  ["Waiting for threads", "thread-waiting"],
  ["MPI", "mpi"],
  ["Waiting in MPI", "waiting"],
  ["Measurement", "rest"],
  ["Not running", "idle"],
];

/** The last colour of the series is that of text and lines. */
const SERIES = 11;

/**
 * @param {string} hex
 * @returns {number[]} Red, green and blue.
 */
export function channels(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/**
 * @param {string} hex
 * @returns {string} The colour of text on it.
 */
export function inkOn(hex) {
  const [red, green, blue] = channels(hex);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 138 ? "#10161d" : "#ffffff";
}

/**
 * @param {number} place
 * @returns {string} The first eleven are distinct, and the others paler forms of them.
 */
function series(place) {
  const [own, paper] = [color(`series-${place % SERIES}`), color("paper")].map(channels);
  const share = place < SERIES ? 1 : 0.62 - 0.2 * (Math.floor(place / SERIES - 1) % 2);
  const mixed = own.map((it, at) => Math.round(paper[at] + share * (it - paper[at])));
  return `#${mixed.map((it) => it.toString(16).padStart(2, "0")).join("")}`;
}

/** @type {Palette} */
export const BY_ACTIVITY = { kind: "activity", fill: (it) => color(ACTIVITIES[it][1]), name: (it) => ACTIVITIES[it][0] };

/**
 * @param {Trace} trace
 * @returns {Palette} A function keeps its colour at every zoom.
 */
export function byFunction({ outline: { regions, ranking } }) {
  const places = new Map(ranking.map((region, place) => [region, place]));
  return { kind: "function", fill: (it) => series(places.get(it) ?? SERIES), name: (it) => regions[it][1] };
}

/**
 * @param {Trace} trace
 * @param {number} place
 * @returns {string} The lengths of a class of computations.
 */
export function lengthsOf({ outline: { classes } }, place) {
  const [from, to] = [classes[place], classes[place + 1]].map((it) => it && brief(it));
  return !from ? `under ${to}` : to ? `${from} to ${to}` : `${from} or more`;
}

/**
 * @param {number} value
 * @returns {string} Seconds without zeros after the point.
 */
export function brief(value) {
  return seconds(value).replace(/(\.\d*?[1-9])0+ |\.0+ /, "$1 ");
}

/**
 * @param {Trace} trace
 * @param {"length" | "ipc" | "phase"} kind
 * @param {Bursts} bursts Those of the whole run, so that a colour means the same at every zoom.
 * @returns {Palette}
 */
export function byBursts(trace, kind, { sums, step, places }) {
  if (kind === "phase") {
    /** @type {(id: number) => string} */
    const within = (id) => (places[id - 1] ? ` (${places[id - 1].split("/").pop()})` : "");
    return { kind, fill: (id) => (id ? series(id - 1) : color("rest")), name: (id) => (id ? `Phase ${id}${within(id)}` : "In no phase") };
  }
  // A few odd computations must not squeeze all others into one colour.
  const whole = sums.reduce((sum, it) => sum + it[2], 0);
  const [least, most] = [0.01, 0.995].map((share) => {
    let sum = 0;
    return sums.find((it) => (sum += it[2]) >= share * whole)?.[0] ?? 0;
  });
  return {
    kind,
    fill: (it) => ramp(0.16 + 0.84 * (most > least ? Math.max(0, it - least) / (most - least) : 0.5)),
    name: (it) => (step ? `IPC ${(it * step).toFixed(2)}` : lengthsOf(trace, it)),
    ends: [least, most],
  };
}
