// The address holds the view, as `#trees?metric=mpi&path=/heat/main`. Whatever the user does changes the
// address, and the views follow that. So Back, reloading and bookmarks need no code of their own.
//
// All views share these parameters. Each may add its own, which last until the run changes.
//
//   run      the place of the input, counted from 0; without it, the last
//   path     repeatable: a call path from the root, `/heat/main`, or a region's name, as for `--region`
//   ranks    as for `--ranks`
//   window   as for `--window`
//   metric   repeatable: the unique name of a metric of the trees
//   metrics  1 if the panel with the POP metrics of the selection is open
//   theme    light or dark; without it, that of the system

/** @typedef {Record<string, string | number | string[] | null>} Changes `null` removes a parameter. */

/** What has a meaning in another run too. */
const LASTING = ["path", "metric", "metrics", "theme"];

/** What follows it in a `path` tells call paths or regions apart that have the same names. */
export const TWIN = "\u0001";

/** @returns {string} The name of the view. */
export function view() {
  return location.hash.slice(1).split("?")[0] || "overview";
}

/** @returns {URLSearchParams} */
export function parameters() {
  return new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
}

/**
 * @returns {{run: number | null, paths: string[], ranks: string | null, window: string | null}} What is selected.
 */
export function selection() {
  const all = parameters();
  const run = all.get("run");
  const paths = [...new Set(all.getAll("path").map((path) => path.split(TWIN)[0]))];
  return { run: run ? Number(run) : null, paths, ranks: all.get("ranks"), window: all.get("window") };
}

/**
 * @param {{runs: unknown[]}} session
 * @returns {number} The place of the run that is shown.
 */
export function shownRun({ runs }) {
  const { run } = selection();
  return run !== null && run in runs ? run : runs.length - 1;
}

/**
 * @param {Changes} changes `view` names the view, and any other key a parameter.
 * @returns {string} The present address with these changes, for a link.
 */
export function link({ view: name = view(), ...changes }) {
  const all = parameters();
  if ("run" in changes && String(changes.run) !== all.get("run")) {
    [...all.keys()].filter((key) => !LASTING.includes(key)).forEach((key) => all.delete(key));
  }
  for (const [key, value] of Object.entries(changes)) {
    all.delete(key);
    [value ?? []].flat().forEach((it) => all.append(key, String(it)));
  }
  const query = String(all).replace(/%2F|%2C|%3A/g, decodeURIComponent);
  return `#${name}${query && "?"}${query}`;
}

/**
 * @param {Changes} changes As for `link`.
 * @param {{replace?: boolean}} [how] `replace` makes no step for Back, as for the moves within one drag.
 * @returns {void}
 */
export function go(changes, { replace = false } = {}) {
  const target = link(changes);
  if (target === location.hash) return;
  if (replace) history.replaceState(null, "", target);
  else history.pushState(null, "", target);
  dispatchEvent(new Event("hashchange"));
}

/**
 * @param {Iterable<number>} numbers
 * @returns {string | null} Such as `0-3,8`, or `null` for none.
 */
export function toRanges(numbers) {
  /** @type {number[][]} */
  const ranges = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(",") || null;
}

/**
 * @param {string | null} text Such as `0-3,8`.
 * @returns {(number: number) => boolean} Whether it holds a number.
 */
export function inRanges(text) {
  const ranges = (text ? text.split(",") : []).map((range) => range.split("-").map(Number));
  return (number) => ranges.some(([from, to = from]) => from <= number && number <= to);
}
