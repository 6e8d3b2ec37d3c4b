// The time axis, and above it the whole run with the stretch that is shown.

import { paint, timeTicks } from "../drawing.js";
import { color } from "../theme.js";
import { element } from "../widgets.js";

/** @import { Surface } from "../drawing.js" */
/** @import { Bars } from "./bars.js" */
/** @import { Stretch, Trace } from "./state.js" */
/** @import { Timeline } from "./view.js" */

export const RULER = 22;
const [STRIP, RIGHT] = [24, 10];

/** Where times lie in a canvas whose left part holds the names of the rows. */
export class Axis {
  /**
   * @param {Trace} trace
   * @param {Stretch} stretch
   * @param {number} width
   */
  constructor(trace, [from, to], width) {
    this.from = from;
    this.to = to;
    this.left = trace.hasStreams && width > 600 ? 140 : trace.isHybrid ? 88 : 76;
    this.right = Math.max(this.left + 2, width - RIGHT);
    this.width = this.right - this.left;
  }

  /**
   * @param {number} time
   * @returns {number}
   */
  x(time) {
    return this.left + (this.width * (time - this.from)) / (this.to - this.from);
  }

  /**
   * @param {number} time
   * @returns {number} As `x`, or the nearer end of the axis.
   */
  inSight(time) {
    return Math.min(this.right, Math.max(this.left, this.x(time)));
  }

  /**
   * @param {number} x
   * @returns {number}
   */
  time(x) {
    return this.from + ((x - this.left) / this.width) * (this.to - this.from);
  }

  /**
   * @param {Surface} surface
   * @returns {void}
   */
  draw(surface) {
    const length = timeTicks(this.from, this.to, 8).at(-1)?.label.length ?? 0;
    for (const { time, label } of timeTicks(this.from, this.to, Math.max(1, this.width / (40 + 7 * length)))) {
      const x = Math.min(this.right - 1, Math.round(this.x(time)));
      surface.rectangle(x, RULER - 15, 1, 13, color("line"));
      if (x + 6 * label.length < this.right + RIGHT) surface.text(x + 5, RULER - 10, label, { fill: color("faint"), size: 11 });
    }
  }
}

export class Strip {
  /** @type {Bars | undefined} */
  bars;

  /** @param {Timeline} view */
  constructor(view) {
    const { trace } = view;
    this.view = view;
    this.root = element("canvas", { class: "strip", "aria-hidden": "true" });
    this.axis = new Axis(trace, trace.whole, 0);
    /** @type {((time: number) => number[]) | null} */
    let drag = null;
    this.root.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.offsetX < this.axis.left) return;
      const [[from, to], start] = [view.stretch, this.axis.time(event.offsetX)];
      const held = from <= start && start <= to ? start : (from + to) / 2;
      // While all is shown there is nothing to move, so a drag chooses a stretch.
      drag = trace.toWindow([from, to]) ? (time) => [from + time - held, to + time - held] : (time) => [start, time].sort((a, b) => a - b);
      this.root.setPointerCapture(event.pointerId);
      if (held !== start) view.move(drag(start));
    });
    this.root.addEventListener("pointermove", (event) => drag && view.move(drag(this.axis.time(event.offsetX))));
    this.root.addEventListener("lostpointercapture", () => (drag = null));
  }

  /**
   * @param {number} width
   * @returns {void}
   */
  draw(width) {
    const { trace, stretch } = this.view;
    const axis = (this.axis = new Axis(trace, trace.whole, width));
    /** @param {Surface} surface */
    const draw = (surface) => {
      surface.text(14, STRIP / 2, "Whole run", { fill: color("faint"), size: 11 });
      surface.rectangle(axis.left, 2, axis.width, STRIP - 4, color("wash"));
      this.bars?.draw(surface, this.root, axis, () => [2, STRIP - 4]);
      if (!trace.toWindow(stretch)) return;
      const [from, to] = stretch.map((time) => Math.round(axis.x(time)));
      const [left, right] = [Math.min(from, to - 1), Math.max(to, from + 1)];
      surface.rectangle(axis.left, 2, left - axis.left, STRIP - 4, `${color("paper")}a8`);
      surface.rectangle(right, 2, axis.right - right, STRIP - 4, `${color("paper")}a8`);
      surface.line([left, 1, right, 1, right, STRIP - 1, left, STRIP - 1, left, 0], color("ink"), 2);
    };
    paint(this.root, { width, height: STRIP, draw });
  }
}
