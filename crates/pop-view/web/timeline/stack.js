// The call stack of one thread, on the time axis of the rows.

import { go } from "../address.js";
import { paint } from "../drawing.js";
import { color } from "../theme.js";
import { element } from "../widgets.js";
import { describeRun, outline } from "./chart.js";
import { Axis } from "./ruler.js";

/** @import { Picture, Surface } from "../drawing.js" */
/** @import { Child } from "../widgets.js" */
/** @import { Bars } from "./bars.js" */
/** @import { Picked } from "./details.js" */
/** @import { State, Stretch, Trace } from "./state.js" */

/** The pixels of one depth. */
const [LOWEST, TALLEST] = [13, 19];

export class StackChart {
  /** @type {Bars | undefined} */
  bars;
  /** @type {Picked | undefined} */
  picked;
  height = TALLEST;

  /**
   * @param {Trace} trace
   * @param {State} state
   */
  constructor(trace, state) {
    this.trace = trace;
    this.state = state;
    this.axis = new Axis(trace, state.stretch, 0);
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": "Call stack. Up and down choose the depth." });
    this.spacer = element("div");
    this.root = element("div", { class: "lanes" }, element("div", { class: "pinned" }, this.canvas), this.spacer);
  }

  /**
   * @param {State} state
   * @param {Stretch} stretch
   * @param {number} width That of the rows, so that the two have one axis.
   * @returns {void}
   */
  layOut(state, stretch, width) {
    const depths = this.bars?.rows.length ?? 0;
    this.state = state;
    this.width = width;
    this.axis = new Axis(this.trace, stretch, width);
    this.height = Math.max(LOWEST, Math.min(TALLEST, Math.floor(this.root.clientHeight / depths)));
    this.spacer.style.height = `${this.height * depths}px`;
  }

  /**
   * Scrolls to the picked call.
   * @returns {void}
   */
  reveal() {
    const bottom = ((this.picked?.call?.depth ?? NaN) + 1) * this.height;
    const { scrollTop, clientHeight } = this.root;
    if (bottom - this.height < scrollTop || bottom > scrollTop + clientHeight) this.root.scrollTop = bottom + this.height - clientHeight;
  }

  /**
   * @param {number | null} time
   * @param {number} y
   * @returns {void}
   */
  pick(time, y) {
    if (time !== null) go({ thread: this.state.thread, at: this.trace.toMoment(time), depth: this.#depthAt(y), waits: null });
  }

  /**
   * @param {number} time
   * @param {number} y
   * @returns {Child[]}
   */
  describe(time, y) {
    const depth = this.#depthAt(y);
    if (!this.bars?.at(depth, time)?.parts.length) return [];
    return describeRun(this.bars, depth, time, `${this.trace.name(this.state.thread)}, depth ${depth + 1}`);
  }

  /** @returns {void} */
  draw() {
    paint(this.canvas, { ...this.picture(this.canvas), height: this.root.clientHeight });
  }

  /**
   * @param {HTMLCanvasElement | null} screen A saved picture has all depths.
   * @returns {Picture}
   */
  picture(screen) {
    const { axis, bars, picked } = this;
    const [height, scrolled] = [this.height * (bars?.rows.length ?? 0), screen ? Math.round(this.root.scrollTop) : 0];
    /** @type {import("./bars.js").Places} */
    const places = (depth) => [depth * this.height - scrolled, this.height - 1];
    /** @param {Surface} surface */
    const draw = (surface) => {
      bars?.rows.forEach((_, depth) => {
        const [top, tall] = places(depth);
        surface.text(axis.left - 7, top + tall / 2, depth === 0 ? "depth 1" : String(depth + 1), { fill: color("faint"), size: 10, anchor: "end" });
        surface.rectangle(axis.left, top, axis.width, tall, color("wash"));
      });
      surface.clip(axis.left, 0, axis.width, height, () => {
        bars?.draw(surface, screen, axis, places);
        bars?.name(surface, axis, places);
        if (picked?.call) outline(surface, axis, picked.stack[picked.call.depth][1], ...places(picked.call.depth));
      });
    };
    return { width: this.width ?? 0, height, draw };
  }

  /**
   * @param {number} y
   * @returns {number}
   */
  #depthAt(y) {
    return Math.floor((y + this.root.scrollTop) / this.height);
  }
}
