// A histogram of the threads' values, under their quartiles.

import { multiples, roundStep } from "../drawing.js";
import { count, counted } from "../format.js";
import { color } from "../theme.js";
import { MARGIN, TITLE, drawTitle } from "./chart.js";

/** @import { Data, Layout } from "./chart.js" */

const [LABELS, BOX, AXIS] = [36, 30, 40];

/**
 * @param {Data} data
 * @param {number} width
 * @param {number} height
 * @returns {Layout}
 */
export function distribution({ threads, format, selected, title }, width, height) {
  const sorted = [...threads].sort((a, b) => a.value - b.value);
  if (sorted.length === 0) return { marks: [], draw: (surface) => drawTitle(surface, title, width) };
  /** @type {(share: number) => number} */
  const quantile = (share) => {
    const place = share * (sorted.length - 1);
    const [below, above] = [Math.floor(place), Math.ceil(place)].map((it) => sorted[it].value);
    return below + (above - below) * (place % 1);
  };
  const [least, lower, median, upper, most] = [0, 0.25, 0.5, 0.75, 1].map(quantile);
  const [left, right, top, bottom] = [MARGIN + LABELS, width - MARGIN, TITLE + BOX, height - AXIS];
  const bins = most > least ? Math.min(32, Math.max(8, Math.ceil(2 * Math.sqrt(sorted.length)))) : 1;
  /** @type {(value: number) => number} */
  const share = (value) => (most > least ? (value - least) / (most - least) : 0.5);
  const x = (/** @type {number} */ value) => left + share(value) * (right - left);

  const marks = Array.from({ length: bins }, (_, bin) => {
    const [from, to] = [bin, bin + 1].map((it) => least + (it * (most - least)) / bins);
    /** @type {number[]} */
    const locations = [];
    const words = () => `${most > least ? `${format(from)} to ` : ""}${format(to)}: ${counted(locations.length, "thread")}`;
    return { x: left + (bin * (right - left)) / bins, y: top, width: (right - left) / bins, height: bottom - top, words, locations };
  });
  sorted.forEach(({ location, value }) => marks[Math.min(bins - 1, Math.floor(share(value) * bins))].locations.push(location));
  const tallest = Math.max(...marks.map((mark) => mark.locations.length));
  const y = (/** @type {number} */ threads) => bottom - (threads / tallest) * (bottom - top - 6);

  /** @type {Layout["draw"]} */
  const draw = (surface) => {
    const faint = { fill: color("faint"), size: 11 };
    drawTitle(surface, title, width);
    for (const tick of multiples(0, tallest, Math.max(1, roundStep(tallest, 5)))) {
      surface.rectangle(left, Math.round(y(tick)), right - left, 1, color("line"));
      surface.text(left - 6, y(tick), count(tick), { ...faint, anchor: "end" });
    }
    for (const mark of marks.filter((it) => it.locations.length > 0)) {
      /** @type {(threads: number, fill: string) => void} One thread among thousands still shows. */
      const bar = (threads, fill) => {
        const height = Math.max(2, bottom - y(threads));
        if (threads > 0) surface.rectangle(mark.x + 0.5, bottom - height, mark.width - 1, height, fill);
      };
      bar(mark.locations.length, color(selected.size > 0 ? "rest" : "good"));
      bar(mark.locations.filter((location) => selected.has(location)).length, color("good"));
    }
    const middle = TITLE + BOX / 2 - 4;
    surface.line([x(least), middle, x(most), middle], color("faint"));
    for (const end of [least, most]) surface.line([x(end), middle - 4, x(end), middle + 4], color("faint"));
    surface.rectangle(x(lower), middle - 6, x(upper) - x(lower), 12, color("series-4"));
    surface.line([x(median), middle - 8, x(median), middle + 8], color("ink"), 2);
    surface.text((left + right) / 2, bottom + 12, format((least + most) / 2), { ...faint, anchor: "middle" });
    if (most === least) return;
    surface.text(left, bottom + 12, format(least), faint);
    surface.text(right, bottom + 12, format(most), { ...faint, anchor: "end" });
    surface.text(width / 2, bottom + 29, `Half lie from ${format(lower)} to ${format(upper)}, median ${format(median)}`, { ...faint, anchor: "middle" });
  };
  return { marks, draw };
}
