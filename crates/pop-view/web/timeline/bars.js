// The rows that the server sends, and how they are drawn.
//
// A column that several categories share stacks them by their time. On the screen the rows become a
// bitmap, which is stretched while the next answer is on its way. A saved picture has rectangles.

import { FONT } from "../drawing.js";
import { color, theme } from "../theme.js";
import { channels, inkOn } from "./colors.js";

/** @import { Surface } from "../drawing.js" */
/** @import { Palette } from "./colors.js" */
/** @import { Axis } from "./ruler.js" */
/** @import { Stretch, Trace } from "./state.js" */

/**
 * @typedef {{span: Stretch, columns: number, rows: string[][]}} Answer
 * @typedef {{start: number, length: number, region: number, parts: [category: number, share: number][]}} Run
 *   Equal columns. `region` has all of their time, or is -1.
 * @typedef {(row: number) => [top: number, height: number]} Places
 */

/** The pixels from which a bar has a name, and edges. */
const [NAMED, EDGED] = [26, 9];
/** In a lower row, stacked parts would look like noise, so they are mixed. */
const STACKED = 7;

const measuring = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * @param {string} text
 * @param {number} size
 * @returns {number}
 */
export function textWidth(text, size) {
  measuring.font = `${size}px ${FONT}`;
  return measuring.measureText(text).width;
}

/**
 * @param {string} text
 * @param {number} size
 * @param {number} room
 * @returns {string} As much of it as fits.
 */
export function fitted(text, size, room) {
  const width = textWidth(text, size);
  if (width <= room) return text;
  const kept = Math.floor((text.length * (room - size * 1.4)) / width);
  return kept < 4 ? "" : `${text.slice(0, kept)}…`;
}

export class Bars {
  /** @type {{key: string, canvas: HTMLCanvasElement} | undefined} */
  #bitmap;

  /**
   * @param {Trace} trace
   * @param {Answer} answer
   * @param {Palette} palette
   */
  constructor(trace, { span, columns, rows }, palette) {
    this.trace = trace;
    this.span = span;
    this.columns = columns;
    this.palette = palette;
    this.rows = rows.map((row) => runsOf(row, trace.outline.levels));
  }

  /**
   * @param {number} column
   * @returns {number} When it begins.
   */
  time(column) {
    return this.span[0] + (column * (this.span[1] - this.span[0])) / this.columns;
  }

  /**
   * @param {number} row
   * @param {number} time
   * @returns {Run | undefined}
   */
  at(row, time) {
    const column = (this.columns * (time - this.span[0])) / (this.span[1] - this.span[0]);
    return this.rows[row]?.find(({ start, length }) => start <= column && column < start + length);
  }

  /**
   * @param {Surface} surface
   * @param {HTMLCanvasElement | null} screen The canvas of `surface`, unless the picture is to be saved.
   * @param {Axis} axis
   * @param {Places} places
   * @returns {void}
   */
  draw(surface, screen, axis, places) {
    if (this.rows.length === 0) return;
    if (screen) return this.#stretch(screen, axis, places);
    /** @type {(column: number) => number} Rectangles that end within a pixel would show seams. */
    const x = (column) => Math.round(2 * axis.inSight(this.time(column))) / 2;
    this.rows.forEach((runs, row) => {
      const [top, height] = places(row);
      eachBox(runs, (from, to, low, high, category) => {
        if (x(from) < x(to)) surface.rectangle(x(from), top + (1 - high) * height, x(to) - x(from), (high - low) * height, this.palette.fill(category));
      });
    });
  }

  /**
   * Marks where the longer calls begin and end, and writes their names on them.
   * @param {Surface} surface
   * @param {Axis} axis
   * @param {Places} places
   * @param {(row: number, time: number) => boolean} [isFaded]
   * @returns {void}
   */
  name(surface, axis, places, isFaded = () => false) {
    this.rows.forEach((runs, row) => {
      const [top, height] = places(row);
      let latest = axis.left;
      /** @type {(x: number) => void} */
      const edge = (x) => {
        if (x - latest > 3 && x < axis.right) surface.rectangle(Math.round(x), top, 1, height, `${color("paper")}80`);
        latest = x;
      };
      runs.forEach(({ start, length, region, parts }, place) => {
        // Many short calls of one region, with gaps between them, are no one bar.
        if (region < 0 || height < 5 || parts.reduce((sum, it) => sum + it[1], 0) < 1) return;
        const [left, right] = [axis.inSight(this.time(start)), axis.inSight(this.time(start + length))];
        if (right - left < EDGED) return;
        if (runs[place - 1]?.region !== region) edge(left - 1);
        if (runs[place + 1]?.region !== region) edge(right);
        const size = height >= 15 ? 11 : 10;
        const text = right - left >= NAMED && height >= 11 && fitted(this.trace.outline.regions[region][1], size, right - left - 7);
        if (!text) return;
        const fill = isFaded(row, axis.time(left + 12)) ? color("faint") : inkOn(this.palette.fill(parts[0][0]));
        surface.text(left + 4, top + height / 2 + 0.5, text, { fill, size });
      });
    });
  }

  /**
   * Fades all of the rows but what these bars hold.
   * @param {Surface} surface
   * @param {Axis} axis
   * @param {Places} places
   * @param {boolean} byShare Otherwise the least part of a column lets all of it stand out.
   * @returns {void}
   */
  veil(surface, axis, places, byShare) {
    this.rows.forEach((runs, row) => {
      const [top, height] = places(row);
      let [since, open, end] = [axis.left, "b8", 0];
      /** @type {(column: number, opacity: string) => void} */
      const change = (column, opacity) => {
        if (opacity === open) return;
        const x = Math.round(axis.inSight(this.time(column)));
        if (open && since < x) surface.rectangle(since, top, x - since, height, color("paper") + open);
        [since, open] = [x, opacity];
      };
      for (const { start, length, parts } of runs) {
        change(start, parts.length === 0 ? "b8" : byShare && parts[0][1] < 0.5 ? "5c" : "");
        end = start + length;
      }
      change(end, "b8");
      change(Infinity, "");
    });
  }

  /**
   * @param {HTMLCanvasElement} screen
   * @param {Axis} axis
   * @param {Places} places
   * @returns {void}
   */
  #stretch(screen, axis, places) {
    const [[top], [lastTop, lastHeight]] = [places(0), places(this.rows.length - 1)];
    const height = lastTop + lastHeight - top;
    const key = `${Math.round(height * devicePixelRatio)} ${theme()}`;
    if (this.#bitmap?.key !== key) this.#bitmap = { key, canvas: this.#rasterise(places, top, height) };
    // Only the columns in sight, as a canvas cannot scale by millions.
    const column = (/** @type {number} */ time) => Math.min(this.columns, Math.max(0, (this.columns * (time - this.span[0])) / (this.span[1] - this.span[0])));
    const [from, to] = [column(axis.from), column(axis.to)];
    const [left, right] = [from, to].map((it) => axis.x(this.time(it)));
    const context = /** @type {CanvasRenderingContext2D} */ (screen.getContext("2d"));
    context.imageSmoothingEnabled = right - left < to - from;
    if (from < to) context.drawImage(this.#bitmap.canvas, from, 0, to - from, this.#bitmap.canvas.height, left, top, right - left, height);
  }

  /**
   * @param {Places} places
   * @param {number} origin
   * @param {number} height
   * @returns {HTMLCanvasElement} A pixel wide for each column.
   */
  #rasterise(places, origin, height) {
    const pixels = (/** @type {number} */ length) => Math.round(length * devicePixelRatio);
    const image = new ImageData(this.columns, Math.max(1, pixels(height)));
    const [{ data }, ground] = [image, channels(color("wash"))];
    /** @type {Map<number, number[]>} What each category adds to the ground. */
    const added = new Map();
    this.rows.forEach((runs, row) => {
      const [top, tall] = [pixels(places(row)[0] - origin), Math.max(1, pixels(places(row)[1]))];
      new Uint32Array(data.buffer).fill(new Uint32Array(Uint8Array.of(...ground, 255).buffer)[0], top * this.columns, (top + tall) * this.columns);
      const isMixed = places(0)[1] < STACKED;
      eachBox(runs, (from, to, low, high, category) => {
        if (!added.has(category)) added.set(category, channels(this.palette.fill(category)).map((it, at) => it - ground[at]));
        const [red, green, blue] = /** @type {number[]} */ (added.get(category));
        const [upper, lower] = isMixed ? [top, top + tall] : [top + (1 - high) * tall, top + (1 - low) * tall];
        const weight = Math.min(1, to - from) * (isMixed ? high - low : 1);
        for (let y = Math.floor(upper); y < lower; y++) {
          const cover = (Math.min(lower, y + 1) - Math.max(upper, y)) * weight;
          for (let at = 4 * (y * this.columns + Math.floor(from)), end = 4 * (y * this.columns + to); at < end; at += 4) {
            data[at] += cover * red;
            data[at + 1] += cover * green;
            data[at + 2] += cover * blue;
          }
        }
      });
    });
    const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
  }
}

/**
 * @param {string} text
 * @returns {() => number} The next of its numbers, or 0 after the last.
 */
function numbersIn(text) {
  let at = 0;
  return () => {
    for (let number = 0, unit = 1; at < text.length; unit *= 32) {
      const code = text.charCodeAt(at++);
      if (code < 93) return number + (code - 48) * unit;
      number += (code - 93) * unit;
    }
    return 0;
  };
}

/**
 * @param {string[]} row As `src/timeline/row.rs` writes it.
 * @param {number} levels
 * @returns {Run[]}
 */
function runsOf(row, levels) {
  const [nextLength, next] = row.map(numbersIn);
  /** @type {Run[]} */
  const runs = [];
  for (let start = 0, length = nextLength(); length > 0; start += length, length = nextLength()) {
    /** @type {Run} */
    const run = { start, length, region: next() - 1, parts: [] };
    for (let category = next(); category > 0; category = next()) run.parts.push([category - 1, (next() + 1) / levels]);
    runs.push(run);
  }
  return runs;
}

/**
 * @param {Run[]} runs
 * @param {(from: number, to: number, low: number, high: number, category: number) => void} visit
 *   It gets columns, and heights from 0 at the bottom to 1.
 * @returns {void}
 */
function eachBox(runs, visit) {
  /** @type {(run: Run | undefined) => boolean} */
  const isSolid = (run) => !run || (run.length > 1 && (run.parts[0]?.[1] ?? 1) === 1);
  runs.forEach(({ start, length, parts }, place) => {
    // Where one long call gives way to the next, a stack would look like a step.
    const isEdge = length === 1 && (isSolid(runs[place - 1]) || isSolid(runs[place + 1]));
    let sum = 0;
    for (const [category, share] of parts) {
      if (isEdge) visit(start + sum, start + sum + share, 0, 1, category);
      else visit(start, start + length, sum, sum + share, category);
      sum += share;
    }
  });
}
