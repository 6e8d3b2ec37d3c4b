// A cell for each thread. A process is a column of cells, and the columns run on in bands like text.

import { color, ramp } from "../theme.js";
import { MARGIN, TITLE, drawTitle } from "./chart.js";

/** @import { Data, Layout, Mark } from "./chart.js" */

/** In pixels: the room for the ranks and for the scale, and the width of a cell from which one band will do. */
const [LABELS, SCALE, AMPLE_CELL, LARGEST_CELL] = [40, 34, 16, 56];
/** The scale covers at least this share of the largest value. */
const LEAST_SPAN = 0.1;

/**
 * @param {number} columns
 * @param {number} rows Of each column.
 * @param {number} width
 * @param {number} height
 * @returns {{across: number, cell: [number, number], gap: number}} The columns of a band that make the cells largest.
 */
function bands(columns, rows, width, height) {
  const fit = (/** @type {number} */ across) => {
    const count = Math.ceil(columns / across);
    const gap = rows > 1 && count > 1 ? Math.min(8, (0.2 * height) / count) : 0;
    /** @type {[number, number]} */
    const cell = [Math.min(width / across, LARGEST_CELL), Math.min((height - gap * (count - 1)) / (count * rows), LARGEST_CELL)];
    return { across, cell, gap };
  };
  if (width / columns >= AMPLE_CELL) return fit(columns);
  // Patterns of ranks mostly repeat in powers of two.
  const powers = Array.from({ length: Math.ceil(Math.log2(columns)) }, (_, power) => 2 ** power);
  return [columns, ...powers.reverse()].map(fit).reduce((best, next) => (Math.min(...next.cell) > Math.min(...best.cell) ? next : best));
}

/**
 * @param {Data} data
 * @param {number} width
 * @param {number} height
 * @returns {Layout}
 */
export function heatMap({ system, threads, format, selected, title }, width, height) {
  /** @type {Map<number, Data["threads"]>} */
  const byGroup = new Map();
  for (const thread of threads) {
    const [group] = system.locations[thread.location];
    if (!byGroup.has(group)) byGroup.set(group, []);
    byGroup.get(group)?.push(thread);
  }
  const rankOf = (/** @type {Data["threads"]} */ column) => system.rank(column[0].location);
  const columns = [...byGroup.values()].sort((a, b) => (rankOf(a) ?? 2 ** 32) - (rankOf(b) ?? 2 ** 32));
  const rows = columns.reduce((most, column) => Math.max(most, column.length), 1);
  const [lowest, most] = threads.reduce(([low, high], { value }) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
  // Threads that hardly differ must not look far apart.
  const least = lowest < most ? Math.min(lowest, most - LEAST_SPAN * Math.abs(most)) : most;

  const [left, room] = [MARGIN + LABELS, width - 2 * MARGIN - LABELS];
  const { across, cell, gap } = bands(Math.max(1, columns.length), rows, room, height - TITLE - SCALE);
  const bandHeight = rows * cell[1] + gap;
  const seam = Math.min(...cell) >= 7 ? 1 : 0;
  /** @type {(Mark & {fill: string})[]} */
  const marks = columns.flatMap((column, place) => {
    return column.map(({ location, value }, row) => {
      // Whole pixels leave no seams between small cells.
      const [x, y] = [left + (place % across) * cell[0], TITLE + Math.floor(place / across) * bandHeight + row * cell[1]];
      const [width, height] = [x, y].map((start, axis) => Math.max(1, Math.round(start + cell[axis]) - Math.round(start)));
      const words = () => `${system.locationName(location)}: ${format(value)}`;
      const fill = ramp(most > least ? (value - least) / (most - least) : Number(value !== 0) / 2);
      return { x: Math.round(x), y: Math.round(y), width, height, words, fill, locations: column.map((it) => it.location) };
    });
  });

  /** @type {Layout["draw"]} */
  const draw = (surface) => {
    const faint = { fill: color("faint"), size: 11 };
    drawTitle(surface, title, width);
    for (const { x, y, width, height, fill } of marks) surface.rectangle(x, y, width - seam, height - seam, fill);
    let [first, labelled] = [0, -Infinity];
    for (const [place, column] of columns.entries()) {
      const [top, last] = [marks[first], marks[(first += column.length) - 1]];
      if (selected.size > 0 && !column.some((it) => selected.has(it.location))) {
        surface.rectangle(top.x, top.y, top.width, last.y + last.height - top.y, `${color("paper")}b0`);
      }
      if (place % across === 0 && top.y - labelled >= 16) {
        labelled = top.y;
        const label = `${place === 0 ? "Rank " : ""}${rankOf(column) ?? ""}`;
        surface.text(left - 6, top.y + Math.min(8, bandHeight / 2), label, { ...faint, anchor: "end" });
      }
    }
    if (marks.length === 0) return;
    const y = TITLE + Math.ceil(columns.length / across) * bandHeight - gap + 10;
    const steps = 64;
    for (let step = 0; step < steps && most > least; step++) {
      const [from, to] = [step, step + 1].map((it) => Math.round(left + (it * room) / steps));
      surface.rectangle(from, y, to - from, 6, ramp(step / (steps - 1)));
    }
    surface.text(left, y + 16, most > least ? format(least) : `${format(least)} on every thread`, faint);
    if (most === least) return;
    const rule = `a ${rows > 1 ? "column" : "cell"} for each rank`;
    if (room > 260) surface.text(left + room / 2, y + 16, rule, { ...faint, anchor: "middle" });
    surface.text(left + room, y + 16, format(most), { ...faint, anchor: "end" });
  };
  return { marks, draw };
}
