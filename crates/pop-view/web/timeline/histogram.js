// How long the computations in the shown stretch are. Choosing some makes them stand out in the rows.

import { go } from "../address.js";
import { Pane } from "../api.js";
import { counted, percent, seconds } from "../format.js";
import { color } from "../theme.js";
import { Chart, MARGIN } from "../trees/chart.js";
import { element, iconButton, saveMenu } from "../widgets.js";
import { brief, lengthsOf } from "./colors.js";

/** @import { Layout } from "../trees/chart.js" */
/** @import { Bursts, Palette } from "./colors.js" */
/** @import { State, Trace } from "./state.js" */

/** Ten classes make a power of ten, and the first begins after class 0. */
const DECADE = 10;

export class Histogram {
  pane = new Pane("The computations cannot be counted", "fills");
  /** @type {Bursts["sums"]} */
  #sums = [];
  /** @type {[number, number] | undefined} The classes of the whole run, so that the axis stays as it is. */
  #ends;

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    const { classes } = trace.outline;
    this.chart = new Chart((chosen) => {
      const [from, to] = [classes[Math.min(...chosen)], classes[Math.max(...chosen) + 1]].map((it) => (it === undefined ? "" : Number(it.toPrecision(3))));
      go({ lengths: chosen.length > 0 ? `${from}..${to}` : null });
    });
    this.pane.body.append(this.chart.root);
    this.clear = iconButton("close", "Clear the chosen lengths", () => go({ lengths: null }));
    const table = () => [["from_seconds", "to_seconds", "computations", "seconds"], ...this.#sums.map(([place, count, time]) => [classes[place], classes[place + 1], count, time])];
    const save = saveMenu("computation-lengths", { figure: () => this.chart.picture(), table });
    const header = element("header", {}, element("h2", {}, "Computation lengths"), element("span", { class: "spacer" }), this.clear, save);
    this.root = element("section", { class: "card lengths", "aria-label": "Computation lengths" }, header, this.pane.root);
  }

  /**
   * @param {object} question The stretch and the locations.
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async load(question, signal) {
    /** @type {(question: object) => Promise<Bursts>} */
    const ask = (question) => this.trace.ask("bursts", { color: "length", ...question }, signal);
    if (!this.#ends) {
      const { sums } = await ask({});
      this.#ends = [sums[0]?.[0] ?? 0, sums.at(-1)?.[0] ?? 0];
    }
    this.#sums = (await ask(question)).sums;
    if (this.#sums.length === 0) this.pane.empty("No computation", "No thread computes in this stretch.");
  }

  /** @returns {boolean} Whether the server has the computations. */
  hasCounted() {
    return this.#ends !== undefined;
  }

  /**
   * @param {State} state
   * @param {Palette | undefined} palette That of the rows.
   * @returns {void}
   */
  draw(state, palette) {
    this.clear.hidden = !state.classes;
    if (!this.#ends) return;
    this.chart.show("Histogram", (width, height) => this.#layOut(state.classes, palette?.kind === "length" ? palette : null, width, height));
    this.chart.canvas.ariaLabel = "The time in computations of each length. The arrow keys read it, and Enter chooses.";
  }

  /**
   * @param {State["classes"]} chosen
   * @param {Palette | null} palette
   * @param {number} width
   * @param {number} height
   * @returns {Layout}
   */
  #layOut(chosen, palette, width, height) {
    const { classes } = this.trace.outline;
    const [least, most] = this.#ends ?? [0, 0];
    const [first, end] = [Math.max(0, least - ((least + DECADE - 1) % DECADE)), Math.min(classes.length, most + DECADE - ((most + DECADE - 1) % DECADE))];
    const [left, right, top, bottom] = [MARGIN, width - MARGIN, 18, height - 22];
    const [step, whole] = [(right - left) / (end - first), this.#sums.reduce((sum, it) => sum + it[2], 0)];
    const marks = Array.from({ length: end - first }, (_, offset) => {
      const [place, count, time] = this.#sums.find((it) => it[0] === first + offset) ?? [first + offset, 0, 0];
      const words = () => `${lengthsOf(this.trace, place)}: ${counted(count, "computation")}${count ? `, ${seconds(time)} (${percent(time / whole)})` : ""}`;
      return { x: left + offset * step, y: top, width: step, height: bottom - top, words, locations: [place], place, count, time };
    });
    const isChosen = (/** @type {number} */ place) => !chosen || (chosen[0] <= place && place <= chosen[1]);
    const [tallest, kept] = [Math.max(...marks.map((it) => it.time)), marks.filter((it) => isChosen(it.place))];

    /** @type {Layout["draw"]} */
    const draw = (surface) => {
      const faint = { fill: color("faint"), size: 11 };
      const [count, time] = [kept.reduce((sum, it) => sum + it.count, 0), kept.reduce((sum, it) => sum + it.time, 0)];
      surface.text(left, 7, chosen ? `${counted(count, "computation")} chosen, ${percent(time / whole)} of the time` : `The time in ${counted(count, "computation")}`, faint);
      if (chosen && kept.length > 0) surface.rectangle(kept[0].x, top, kept.length * step, bottom - top, color("selected"));
      for (const { x, place, time } of marks.filter((it) => it.count > 0)) {
        // One computation among millions still shows.
        const tall = Math.max(2, ((bottom - top - 2) * time) / tallest);
        const fill = isChosen(place) ? (palette?.fill(place) ?? color("computation")) : color("rest");
        surface.rectangle(Math.round(x), bottom - tall, Math.max(1, Math.round(x + step) - Math.round(x) - 1), tall, fill);
      }
      surface.rectangle(left, bottom, right - left, 1, color("line"));
      const apart = DECADE * Math.ceil(54 / (DECADE * step));
      for (let place = Math.max(1, first); place <= Math.min(end, classes.length - 1); place += apart) {
        const x = left + (place - first) * step;
        surface.rectangle(Math.round(x), bottom, 1, 4, color("faint"));
        surface.text(x, bottom + 12, brief(classes[place]), { ...faint, anchor: x < left + 12 ? "start" : x > right - 12 ? "end" : "middle" });
      }
    };
    return { marks, draw };
  }
}
