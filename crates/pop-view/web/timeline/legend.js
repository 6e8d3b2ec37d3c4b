// What the colours mean, with the share of each in the stretch that is shown.

import { percent } from "../format.js";
import { color } from "../theme.js";
import { element, fill } from "../widgets.js";
import { textWidth } from "./bars.js";
import { brief } from "./colors.js";

/** @import { Picture, Rows } from "../drawing.js" */
/** @import { Palette } from "./colors.js" */
/** @import { Trace } from "./state.js" */

const MOST_KEYS = 12;
const [STEPS, STEP] = [24, 6];

export class Legend {
  root = element("ul", { class: "keys", "aria-label": "Legend" });
  /** @type {Palette | undefined} */
  #palette;
  /** @type {[category: number, seconds: number][]} */
  #sums = [];
  /** The seconds of all rows together. */
  #whole = 0;

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
  }

  /**
   * @param {Palette} palette
   * @param {[category: number, seconds: number][]} sums
   * @param {number} whole
   * @returns {void}
   */
  set(palette, sums, whole) {
    [this.#palette, this.#sums, this.#whole] = [palette, sums.filter((it) => it[1] > 0), whole];
    if (palette.kind === "function") this.#sums.sort((a, b) => b[1] - a[1]);
  }

  /** @returns {void} */
  draw() {
    const item = (/** @type {ReturnType<Legend["keys"]>[number]} */ { fills, before, name, share }) => {
      const background = fills.length > 1 ? `linear-gradient(90deg, ${fills})` : fills[0];
      const swatch = fills.length > 0 && element("span", { class: fills.length > 1 ? "swatch scale" : "swatch", style: `background: ${background}` });
      return element("li", { title: name }, before, swatch, element("span", { class: "name" }, name), share && element("span", { class: "faint" }, share));
    };
    fill(this.root, ...this.keys().map(item));
  }

  /** @returns {{fills: string[], before?: string, name: string, share?: string}[]} */
  keys() {
    const palette = this.#palette;
    if (palette?.ends) {
      const [least, most] = palette.ends;
      const { classes } = this.trace.outline;
      const [before, name] = palette.kind === "ipc" ? [palette.name(least), palette.name(most).slice(4)] : [`Computations of ${brief(classes[least])}`, brief(classes[most + 1] ?? classes[most])];
      return [{ before, name, fills: Array.from({ length: STEPS }, (_, step) => palette.fill(least + ((most - least) * step) / (STEPS - 1))) }];
    }
    if (!palette) return [];
    const shown = this.#sums.slice(0, MOST_KEYS);
    const keys = shown.map(([category, seconds]) => ({ fills: [palette.fill(category)], name: palette.name(category), share: percent(seconds / this.#whole) }));
    const idle = 1 - this.#sums.reduce((sum, it) => sum + it[1], 0) / this.#whole;
    if (palette.kind === "activity" && idle >= 0.0005) keys.push({ fills: [color("wash")], name: "Idle", share: percent(idle) });
    return shown.length < this.#sums.length ? [...keys, { fills: [], name: `and ${this.#sums.length - shown.length} more` }] : keys;
  }

  /** @returns {Rows} */
  table() {
    const palette = this.#palette;
    /** @type {(category: number) => string | undefined} */
    const name = (category) => (palette?.kind === "function" ? this.trace.outline.regions[category][0] : palette?.name(category));
    return [[palette?.kind, "seconds", "share"], ...this.#sums.map(([category, seconds]) => [name(category), seconds, seconds / this.#whole])];
  }

  /**
   * @param {number} left
   * @param {number} width
   * @returns {Picture} For a saved figure.
   */
  picture(left, width) {
    let [x, y] = [left, 16];
    const placed = this.keys().map(({ fills, before = "", name, share = "" }) => {
      const [lead, swatch] = [before ? textWidth(before, 11) + 6 : 0, fills.length > 1 ? STEPS * STEP : 10 * fills.length];
      const length = lead + swatch + 5 + textWidth(`${name} ${share}`, 11);
      if (x > left && x + length > width) [x, y] = [left, y + 17];
      x += length + 14;
      return { fills, before, words: `${name} ${share}`.trim(), x: x - length - 14, y, lead, swatch };
    });
    /** @type {Picture["draw"]} */
    const draw = (surface) => {
      for (const { fills, before, words, x, y, lead, swatch } of placed) {
        if (before) surface.text(x, y, before, { fill: color("ink"), size: 11 });
        fills.forEach((it, step) => surface.rectangle(Math.round(x + lead) + step * STEP, y - 5, swatch / fills.length, 10, it));
        surface.text(x + lead + swatch + 5, y, words, { fill: color("ink"), size: 11 });
      }
    };
    return { width, height: y + 14, draw };
  }
}
