// Who sends how much to whom in the shown stretch.

import { go, parameters, toRanges } from "../address.js";
import { Pane } from "../api.js";
import { bytes, count, counted } from "../format.js";
import { color, ramp } from "../theme.js";
import { Chart, MARGIN } from "../trees/chart.js";
import { element, saveMenu, segments } from "../widgets.js";

/** @import { Layout } from "../trees/chart.js" */
/** @import { Trace } from "./state.js" */

const [LABELS, SCALE] = [32, 92];

export class Matrix {
  pane = new Pane("The messages cannot be counted", "fills");
  /** @type {{group: number, pairs: [from: number, to: number, messages: number, bytes: number][]}} */
  #found = { group: 1, pairs: [] };

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.chart = new Chart((ranks) => go({ ranks: toRanges(ranks), rows: null }));
    this.pane.body.append(this.chart.root);
    this.measure = segments("What the matrix shows", { bytes: "Bytes", count: "Count" }, (matrix) => go({ matrix: matrix === "bytes" ? null : matrix }));
    const table = () => [["from", "to", "messages", "bytes"], ...this.#found.pairs.map(([from, to, ...sums]) => [this.#name(from), this.#name(to), ...sums])];
    const save = saveMenu("communication-matrix", { figure: () => this.chart.picture(), table });
    const header = element("header", {}, element("h2", {}, "Messages"), element("span", { class: "spacer" }), this.measure.root, save);
    this.root = element("section", { class: "card matrix", "aria-label": "Communication matrix" }, header, this.pane.root);
  }

  /**
   * @param {{from: number, to: number}} stretch
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async load(stretch, signal) {
    this.#found = await this.trace.ask("matrix", stretch, signal);
    if (this.#found.pairs.length === 0) this.pane.empty("No messages", "No rank sends a point-to-point message in this stretch.");
  }

  /** @returns {void} */
  draw() {
    const byCount = parameters().get("matrix") === "count";
    this.measure.show(byCount ? "count" : "bytes");
    if (this.#found.pairs.length === 0) return;
    this.chart.show("Matrix", (width, height) => this.#layOut(byCount, width, height));
    this.chart.canvas.ariaLabel = "The messages from each rank to each. The arrow keys read them, and Enter selects the two ranks.";
  }

  /**
   * @param {number} place
   * @returns {number[]} The ranks of a group.
   */
  #ranks(place) {
    return this.trace.outline.ranks.slice(place * this.#found.group, (place + 1) * this.#found.group);
  }

  /**
   * @param {number} place
   * @returns {string}
   */
  #name(place) {
    return toRanges(this.#ranks(place)) ?? "";
  }

  /**
   * @param {boolean} byCount
   * @param {number} width
   * @param {number} height
   * @returns {Layout}
   */
  #layOut(byCount, width, height) {
    const [{ group, pairs }, { ranks }] = [this.#found, this.trace.outline];
    const [groups, left, top] = [Math.ceil(ranks.length / group), MARGIN + LABELS, 15];
    const side = Math.max(10, Math.min(width - left - SCALE - MARGIN, height - top - 10));
    const edge = (/** @type {number} */ place) => Math.round((place * side) / groups);
    const most = pairs.reduce((most, it) => Math.max(most, it[byCount ? 2 : 3]), 0);
    const noun = group > 1 ? "ranks" : "rank";
    const marks = pairs.map(([from, to, messages, size]) => ({
      x: left + edge(to),
      y: top + edge(from),
      width: Math.max(1, edge(to + 1) - edge(to)),
      height: Math.max(1, edge(from + 1) - edge(from)),
      words: () => `From ${noun} ${this.#name(from)} to ${noun} ${this.#name(to)}\n${counted(messages, "message")}, ${bytes(size)}`,
      locations: [...this.#ranks(from), ...this.#ranks(to)],
      share: (byCount ? messages : size) / most,
    }));
    const shade = (/** @type {number} */ share) => ramp(0.12 + 0.88 * (share || 0));

    /** @type {Layout["draw"]} */
    const draw = (surface) => {
      const [faint, gap, last] = [{ fill: color("faint"), size: 10 }, Number(side / groups >= 7), String(ranks.at(-1))];
      surface.rectangle(left, top, side - gap, side - gap, color("wash"));
      for (const mark of marks) surface.rectangle(mark.x, mark.y, mark.width - gap, mark.height - gap, shade(mark.share));
      const inset = Math.max(5, side / groups / 2);
      surface.text(left + side / 2, 7, "to", { ...faint, anchor: "middle" });
      surface.text(left - 5, top + side / 2, "from", { ...faint, anchor: "end" });
      for (const [offset, rank] of groups > 1 ? [[inset, ranks[0]], [side - inset, last]] : []) {
        surface.text(left + Number(offset), 7, String(rank), { ...faint, anchor: "middle" });
        surface.text(left - 5, top + Number(offset), String(rank), { ...faint, anchor: "end" });
      }
      const [x, tall] = [left + side + 14, Math.min(64, side - 44)];
      for (let y = 0; y < tall; y += 2) surface.rectangle(x, top + y, 8, 2, shade(1 - y / tall));
      surface.text(x + 13, top + 5, byCount ? count(most) : bytes(most), faint);
      surface.text(x + 13, top + tall - 4, "0", faint);
      const [messages, size] = [2, 3].map((part) => pairs.reduce((sum, it) => sum + it[part], 0));
      surface.text(x, top + side - 22, bytes(size), { fill: color("ink"), size: 11, bold: true });
      surface.text(x, top + side - 7, counted(messages, "message"), faint);
    };
    return { marks, draw };
  }
}
