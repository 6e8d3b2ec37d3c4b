// A trace, and what the address says of its timeline. Beside the shared parameters:
//
//   color     function, length, ipc or phase; without it, the activity
//   rows      all, or first for each rank's first thread; without it, those of `ranks`
//   height    of a row in pixels; without it, as many as fit
//   top       the first row in sight
//   messages  0 hides them
//   critical  1 shows the critical path
//   lengths   FROM..TO in seconds: the computations that stand out
//   matrix    count shows the number of messages in place of their bytes
//   thread    the location whose call stack is shown
//   at        the time of the picked call on it, and `depth` its depth unless it is the innermost
//   waits     1 lists the worst waits in place of the picked call

import { inRanges, parameters, selection } from "../address.js";
import { ask } from "../api.js";

/**
 * @typedef {[number, number]} Stretch Seconds from the first event.
 * @typedef {{location: number, rank: number, thread: number | null, name: string}} Row
 *
 * @typedef {object} Outline
 * @property {Stretch} whole
 * @property {number} tick
 * @property {number} levels
 * @property {Row[]} rows
 * @property {number[]} ranks
 * @property {[string, string][]} regions
 * @property {number[]} ranking
 * @property {[string, string][]} wait_states
 * @property {boolean} shows_waits
 * @property {number[]} classes
 * @property {string[]} notes
 *
 * @typedef {object} State
 * @property {Stretch} stretch
 * @property {keyof COLORS} color
 * @property {Row[]} rows Those that are listed.
 * @property {number[] | null} chosen The locations of the selected ranks.
 * @property {string[]} paths
 * @property {number | null} height
 * @property {number} top
 * @property {boolean} hasMessages
 * @property {boolean} hasCriticalPath
 * @property {[number, number] | null} classes The first and the last that stand out.
 * @property {number} thread
 * @property {number | null} at
 * @property {number | null} depth
 * @property {boolean} listsWaits
 */

export const COLORS = { activity: "Activity", function: "Function", length: "Length", ipc: "IPC", phase: "Phase" };

/** The closest zoom shows so many ticks of the trace's clock. */
const FEWEST_TICKS = 20;

export class Trace {
  /**
   * @param {number} run
   * @param {Outline} outline
   */
  constructor(run, outline) {
    this.run = run;
    this.outline = outline;
    this.rows = new Map(outline.rows.map((row) => [row.location, row]));
    this.hasStreams = outline.rows.some((row) => row.thread === null);
    this.isHybrid = outline.rows.length > outline.ranks.length;
    const [from, to] = outline.whole;
    /** @type {Stretch} */
    this.whole = [from, Math.max(to, from + outline.tick)];
  }

  /**
   * @param {string} route
   * @param {object} question
   * @param {AbortSignal} [signal]
   * @returns {Promise<any>}
   */
  ask(route, question, signal) {
    return ask(`timeline/${route}`, { run: this.run, ...question }, signal);
  }

  /**
   * @param {number | null} location
   * @returns {string} Such as `rank 3, thread 1`.
   */
  name(location) {
    const row = this.rows.get(location ?? -1);
    if (!row) return "an unknown thread";
    return `rank ${row.rank}${row.thread === null ? `, ${row.name}` : this.isHybrid ? `, thread ${row.thread}` : ""}`;
  }

  /**
   * @param {number | null} location
   * @returns {string} Such as `rank 3`, or `rank 3.1` for its thread 1.
   */
  shortName(location) {
    const row = this.rows.get(location ?? -1);
    return row?.thread ? `rank ${row.rank}.${row.thread}` : row?.thread === 0 ? `rank ${row.rank}` : this.name(location);
  }

  /**
   * @param {number[]} stretch
   * @returns {Stretch} One as near as can be that lies within the trace, and is not too short.
   */
  confine([from, to]) {
    const [first, last] = this.whole;
    const length = Math.min(last - first, Math.max(to - from, FEWEST_TICKS * this.outline.tick));
    const start = Math.max(first, Math.min((from + to - length) / 2, last - length));
    return length < last - first ? [start, start + length] : this.whole;
  }

  /**
   * @param {number[]} stretch
   * @returns {string | null} As the parameter `window`, with the digits that a pixel needs.
   */
  toWindow(stretch) {
    const [from, to] = this.confine(stretch);
    if (to - from > 0.9999 * (this.whole[1] - this.whole[0])) return null;
    return [from, to].map((time) => digits(time, (to - from) / 2000)).join("..");
  }

  /**
   * @param {number} time
   * @returns {string} With the digits that tell its tick.
   */
  toMoment(time) {
    return digits(time, this.outline.tick / 4);
  }

  /** @returns {State} */
  state() {
    const [all, { paths, ranks, window }] = [parameters(), selection()];
    /** @type {(name: string) => number | null} */
    const number = (name) => (all.get(name) && Number(all.get(name)) >= 0 ? Number(all.get(name)) : null);
    const [color, shown, isChosen] = [all.get("color") ?? "", all.get("rows"), inRanges(ranks)];
    const chosen = ranks === null ? null : this.outline.rows.filter((row) => isChosen(row.rank));
    const listed = shown === "all" ? this.outline.rows : (chosen ?? this.outline.rows);
    const rows = shown === "first" ? listed.filter((row, place) => row.rank !== listed[place - 1]?.rank) : listed;

    const [from, to] = range(window) ?? this.whole;
    const [first, last] = this.whole;
    const isInside = from < last && to > first;
    const lengths = range(all.get("lengths"));
    const { classes } = this.outline;
    /** @type {(length: number) => number} */
    const classOf = (length) => classes.filter((shortest) => shortest <= length).length - 1;
    const [thread, depth] = [number("thread") ?? -1, number("depth")];
    return {
      stretch: isInside ? this.confine([Math.max(from, first), Math.min(to, last)]) : this.whole,
      color: Object.hasOwn(COLORS, color) ? /** @type {keyof COLORS} */ (color) : "activity",
      rows,
      chosen: chosen?.map((row) => row.location) ?? null,
      paths,
      height: number("height") && Math.min(96, Math.max(1, number("height") ?? 0)),
      top: number("top") ?? 0,
      hasMessages: all.get("messages") !== "0",
      hasCriticalPath: all.has("critical"),
      classes: lengths && [classOf(lengths[0] * 1.001), classOf(lengths[1] * 0.999)],
      thread: this.rows.has(thread) ? thread : (rows[0] ?? this.outline.rows[0]).location,
      at: number("at"),
      depth: depth && Math.floor(depth),
      listsWaits: all.has("waits"),
    };
  }
}

/**
 * @param {number} value
 * @param {number} step
 * @returns {string} Without an exponent, and with the decimals that tell it from one `step` away.
 */
function digits(value, step) {
  const text = value.toFixed(Math.min(20, Math.max(0, Math.ceil(-Math.log10(step)))));
  return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
}

/**
 * @param {string | null} text `FROM..TO`, where either may be left out.
 * @returns {Stretch | null}
 */
function range(text) {
  const ends = text?.split("..") ?? [];
  const [from, to] = [Number(ends[0]), ends[1] ? Number(ends[1]) : Infinity];
  return ends.length === 2 && from >= 0 && from < to ? [from, to] : null;
}
