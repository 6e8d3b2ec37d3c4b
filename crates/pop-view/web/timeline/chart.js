// The rows of the threads and streams, with what is drawn over them.

import { go } from "../address.js";
import { paint } from "../drawing.js";
import { percent, shorten } from "../format.js";
import { color } from "../theme.js";
import { element } from "../widgets.js";
import { fitted } from "./bars.js";
import { Axis, RULER } from "./ruler.js";

/** @import { Picture, Surface } from "../drawing.js" */
/** @import { Child } from "../widgets.js" */
/** @import { Bars, Places } from "./bars.js" */
/** @import { Picked } from "./details.js" */
/** @import { Row, State, Stretch, Trace } from "./state.js" */

/**
 * @typedef {{bars: Bars, rows: Row[]}} Sheet Bars, and whose they are.
 * @typedef {[sender: number, sent: number, receiver: number, received: number, bytes: number]} Message
 * @typedef {Sheet & {byShare: boolean, stretches?: [from: number, to: number, location: number][] | null}} Emphasis
 */

/** The pixels of a row: the most, the least at which all are fitted in, and else. */
const [TALLEST, THINNEST, SCROLLED] = [64, 1.5, 4];

export class RowChart {
  /** @type {Sheet | undefined} */
  sheet;
  /** @type {Emphasis | undefined} */
  emphasis;
  /** @type {Message[]} */
  messages = [];
  /** @type {Picked | undefined} */
  picked;
  /** @type {Map<number, number>} The place of each location among the rows that are listed. */
  #places = new Map();
  height = TALLEST;

  /**
   * @param {Trace} trace
   * @param {State} state
   */
  constructor(trace, state) {
    this.trace = trace;
    this.state = state;
    this.axis = new Axis(trace, state.stretch, 0);
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": "Timeline. Arrow keys move, plus and minus zoom, comma and full stop step through the calls." });
    this.spacer = element("div");
    this.root = element("div", { class: "lanes" }, element("div", { class: "pinned" }, this.canvas), this.spacer);
  }

  /**
   * @param {State} state
   * @param {Stretch} stretch
   * @returns {void}
   */
  layOut(state, stretch) {
    if (state !== this.state || this.#places.size === 0) this.#places = new Map(state.rows.map((row, place) => [row.location, place]));
    this.state = state;
    this.axis = new Axis(this.trace, stretch, this.root.clientWidth);
    const fitting = (this.root.clientHeight - RULER - 1) / state.rows.length;
    this.height = state.height ?? (fitting >= THINNEST ? Math.min(TALLEST, fitting) : SCROLLED);
    this.spacer.style.height = `${Math.floor(RULER + this.height * state.rows.length)}px`;
  }

  /** @returns {number} The place of the first row in sight. */
  topRow() {
    return Math.round(this.root.scrollTop / this.height);
  }

  /** @returns {Row[]} Those in sight. */
  visible() {
    const [first, end] = [0, this.root.clientHeight - RULER].map((y) => (this.root.scrollTop + y) / this.height);
    return this.state.rows.slice(Math.floor(first), Math.ceil(end));
  }

  /**
   * @param {number} location
   * @returns {void}
   */
  reveal(location) {
    const top = (this.#places.get(location) ?? NaN) * this.height;
    const room = this.root.clientHeight - RULER;
    if (top < this.root.scrollTop || top + this.height > this.root.scrollTop + room + 1) this.root.scrollTop = top - room / 2;
  }

  /**
   * @param {number} steps
   * @returns {number} The location so many rows below the picked one.
   */
  beside(steps) {
    const { rows, thread } = this.state;
    return rows[Math.min(rows.length - 1, Math.max(0, (this.#places.get(thread) ?? -steps) + steps))].location;
  }

  /**
   * @param {number | null} time
   * @param {number} y
   * @returns {void}
   */
  pick(time, y) {
    const row = this.#rowAt(y);
    if (row) go({ thread: row.location, at: time === null ? null : this.trace.toMoment(time), depth: null, waits: null });
  }

  /**
   * @param {number} time
   * @param {number} y
   * @returns {Child[]}
   */
  describe(time, y) {
    const row = this.#rowAt(y);
    if (!row || !this.sheet) return [];
    return describeRun(this.sheet.bars, this.sheet.rows.indexOf(row), time, this.trace.name(row.location));
  }

  /** @returns {void} */
  draw() {
    paint(this.canvas, { ...this.picture(this.canvas), height: this.root.clientHeight });
  }

  /**
   * @param {HTMLCanvasElement | null} screen
   * @returns {Picture}
   */
  picture(screen) {
    const { axis, sheet, emphasis } = this;
    const height = Math.min(this.root.clientHeight, Math.ceil(RULER + this.height * this.state.rows.length));
    /** @type {(rows: Row[]) => Places} */
    const places = (rows) => (row) => this.#place(rows[row].location);
    /** @type {(it: Sheet) => boolean} Bars that were made for other rows must not be drawn on these. */
    const fits = ({ rows }) => rows.every((row, place) => this.#places.get(row.location) === (this.#places.get(rows[0].location) ?? NaN) + place);
    /** @param {Surface} surface */
    const draw = (surface) => {
      axis.draw(surface);
      surface.clip(0, RULER, axis.left, height - RULER, () => this.#drawNames(surface));
      surface.clip(axis.left, RULER, axis.width, height - RULER, () => {
        for (const [top, tall] of this.visible().map((row) => this.#place(row.location))) surface.rectangle(axis.left, top, axis.width, tall, color("wash"));
        const [shown, veil] = [sheet && fits(sheet) ? sheet : null, emphasis && fits(emphasis) ? emphasis : null];
        shown?.bars.draw(surface, screen, axis, places(shown.rows));
        veil?.bars.veil(surface, axis, places(veil.rows), veil.byShare);
        shown?.bars.name(surface, axis, places(shown.rows), (row, time) => Boolean(veil && !veil.bars.at(veil.rows.indexOf(shown.rows[row]), time)?.parts.length));
        this.#drawMessages(surface);
        this.#drawCriticalPath(surface);
        this.#drawPicked(surface);
      });
    };
    return { width: this.root.clientWidth, height, draw };
  }

  /**
   * @param {number} y
   * @returns {Row | undefined}
   */
  #rowAt(y) {
    return y < RULER ? undefined : this.state.rows[Math.floor((y - RULER + this.root.scrollTop) / this.height)];
  }

  /**
   * @param {number} location
   * @returns {[top: number, height: number]} On whole pixels of the screen. Not a number if it is not listed.
   */
  #place(location) {
    const snap = (/** @type {number} */ y) => Math.round(y * devicePixelRatio) / devicePixelRatio;
    const place = this.#places.get(location) ?? NaN;
    const [top, next] = [snap(place * this.height), snap((place + 1) * this.height)];
    const endsRank = this.trace.isHybrid && this.state.rows[place + 1]?.rank !== this.state.rows[place]?.rank;
    const gap = Number(this.height >= 7) + Number(this.height >= 16) + Number(endsRank && this.height >= 3 && this.height < 7);
    return [RULER + top - snap(this.root.scrollTop), next - top - gap];
  }

  /**
   * @param {number} location
   * @returns {number}
   */
  #middle(location) {
    const [top, height] = this.#place(location);
    return top + height / 2;
  }

  /**
   * @param {Surface} surface
   * @returns {void}
   */
  #drawNames(surface) {
    const [{ left }, rows] = [this.axis, this.visible()];
    const [top, height] = this.#place(this.state.thread);
    const middle = top + height / 2;
    if (height >= 9) surface.rectangle(8, top, left - 10, height, color("selected"));
    else if (height > 0) surface.polygon([left - 9, middle - 4, left - 2, middle, left - 9, middle + 4], color("accent"));
    let free = RULER;
    rows.forEach((row, place) => {
      const y = this.height < 13 ? this.#place(row.location)[0] + 6 : this.#middle(row.location);
      if (row.rank !== rows[place - 1]?.rank && y - 6 >= free - 0.5) {
        surface.text(14, y, `rank ${row.rank}`, { fill: color("ink"), size: 11 });
        free = y + 7;
      }
      if (!this.trace.isHybrid || this.height < 10) return;
      const name = row.thread === null ? fitted(row.name, 10, left - 66) : String(row.thread);
      surface.text(left - 7, this.#middle(row.location), name, { fill: color("faint"), size: 10, anchor: "end" });
    });
  }

  /**
   * @param {Surface} surface
   * @returns {void}
   */
  #drawMessages(surface) {
    const { axis, messages } = this;
    const isSparse = messages.length <= 80;
    const stroke = color("ink") + (isSparse ? "d9" : messages.length <= 400 ? "8c" : "4d");
    for (const [sender, sent, receiver, received] of messages) {
      const [from, to] = [this.#middle(sender), this.#middle(receiver)];
      if (Number.isNaN(from + to) || received < axis.from || sent > axis.to) continue;
      // Cut to what is in sight, as the ends can lie millions of pixels away.
      const [start, end] = [Math.max(sent, axis.from), Math.min(received, axis.to)];
      const y = (/** @type {number} */ time) => from + ((to - from) * (time - sent)) / (received - sent);
      const points = [axis.x(start), start > sent ? y(start) : from, axis.x(end), end < received ? y(end) : to];
      surface.line(points, stroke, isSparse ? 1 : 0.75);
      if (isSparse && end === received) surface.polygon(arrowhead(points, 6), stroke);
    }
  }

  /**
   * @param {Surface} surface
   * @returns {void}
   */
  #drawCriticalPath(surface) {
    /** @type {number[][]} The path breaks off where it runs on a row that is not listed. */
    const pieces = [[]];
    for (const [from, to, location] of this.emphasis?.stretches ?? []) {
      const y = this.#place(location).reduce((top, height) => top + height - Math.min(height / 2, 2));
      if (Number.isNaN(y)) pieces.push([]);
      else pieces[pieces.length - 1].push(this.axis.inSight(from), y, this.axis.inSight(to), y);
    }
    for (const points of pieces.filter((it) => it.length > 0)) {
      surface.line(points, color("paper"), 4);
      surface.line(points, color("ink"), 2);
    }
  }

  /**
   * @param {Surface} surface
   * @returns {void}
   */
  #drawPicked(surface) {
    const { axis, picked, state } = this;
    const [top, height] = this.#place(state.thread);
    if (!picked || state.at === null || Number.isNaN(top)) return;
    outline(surface, axis, picked.copy?.times ?? picked.stack[picked.call?.depth ?? 0]?.[1] ?? [state.at, state.at], top, height);
    // From the thread that came late, at the time when it came.
    for (const { delayer, times } of picked.call?.waits?.slice(0, 3) ?? []) {
      const [x, from] = [axis.x(times[1]), this.#middle(delayer ?? -1)];
      if (Number.isNaN(from) || delayer === state.thread || x < axis.left || x > axis.right) continue;
      const points = [x, from, x, from < top ? top - 1 : top + height + 1];
      surface.line(points, color("paper"), 5);
      surface.polygon([x - 7, from, x, from - 7, x + 7, from, x, from + 7], color("paper"));
      surface.line(points, color("ink"), 2);
      surface.polygon([x - 5, from, x, from - 5, x + 5, from, x, from + 5], color("ink"));
      surface.polygon(arrowhead(points, 9), color("ink"));
    }
  }
}

/**
 * @param {Bars} bars
 * @param {number} row
 * @param {number} time
 * @param {string} thread
 * @returns {Child[]} The lines of a tooltip.
 */
export function describeRun(bars, row, time, thread) {
  const { region, parts } = bars.at(row, time) ?? { region: -1, parts: [] };
  const [{ palette }, isStacked] = [bars, ["activity", "phase"].includes(bars.palette.kind)];
  /** @type {(part: [number, number]) => Child} */
  const line = ([category, share]) => {
    const swatch = element("span", { class: "swatch", style: `background: ${palette.fill(category)}` });
    const words = palette.kind === "function" ? `Mostly ${palette.name(category)}` : palette.name(category);
    return element("div", { class: "timeline-part" }, swatch, words, isStacked && share < 1 && element("span", { class: "faint" }, `about ${percent(share).replace(/\.\d/, "")}`));
  };
  return [
    region >= 0 && element("strong", {}, shorten(bars.trace.outline.regions[region][0], 200)),
    ...(region >= 0 && palette.kind === "function" ? [] : parts.map(line).reverse()),
    element("div", { class: "faint" }, thread),
  ];
}

/**
 * Frames a call.
 * @param {Surface} surface
 * @param {Axis} axis
 * @param {number[]} times
 * @param {number} top
 * @param {number} height
 * @returns {void}
 */
export function outline(surface, axis, [from, to], top, height) {
  if (to < axis.from || from > axis.to) return;
  const [left, right] = [Math.max(axis.left - 4, Math.round(axis.x(from))), Math.min(axis.right + 4, Math.round(axis.x(to)))];
  const points = [left, top, right, top, right, top + height, left, top + height, left, top, right, top];
  surface.line(points, color("paper"), 4);
  surface.line(points, color("ink"), 2);
}

/**
 * @param {number[]} line
 * @param {number} size
 * @returns {number[]} A triangle at its end.
 */
function arrowhead([fromX, fromY, x, y], size) {
  const angle = Math.atan2(y - fromY, x - fromX);
  return [x, y, ...[-0.42, 0.42].flatMap((turn) => [x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn)])];
}
