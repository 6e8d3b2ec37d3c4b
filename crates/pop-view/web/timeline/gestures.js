// Zooming, moving and picking with the pointer, on a canvas that has a time axis.

import { formatTime } from "../drawing.js";
import { seconds } from "../format.js";
import { element, tooltip } from "../widgets.js";

/** @import { Child } from "../widgets.js" */
/** @import { Axis } from "./ruler.js" */

/**
 * @typedef {object} Target
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} root It scrolls.
 * @property {Axis} axis
 * @property {(time: number | null, y: number) => void} pick Without a time, the name of a row was hit.
 * @property {(time: number, y: number) => Child[]} describe
 *
 * @typedef {{move: (stretch: number[]) => void, show: (stretch: number[]) => void}} Zoom
 *   `move` is a step of a gesture, and `show` all of one.
 */

/** A pointer that moves fewer pixels makes a click. */
const STILL = 4;

/**
 * @param {Target} target
 * @param {Zoom} zoom
 * @returns {void}
 */
export function listen(target, zoom) {
  const { canvas, root } = target;
  const band = element("div", { class: "band", hidden: true });
  canvas.after(band);
  /** @type {{x: number, y: number, top: number, axis: Axis, pans: boolean, hasMoved: boolean} | null} */
  let drag = null;
  /** @type {(event: PointerEvent) => number[]} The ends of the drag, on the axis. */
  const ends = ({ offsetX }) => [drag?.x ?? 0, offsetX].map((x) => target.axis.inSight(target.axis.time(x))).sort((a, b) => a - b);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    const pans = event.shiftKey || event.button === 1 || event.pointerType === "touch";
    drag = { x: event.offsetX, y: event.clientY, top: root.scrollTop, axis: target.axis, pans, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
    // The middle button would begin the browser's own scrolling.
    if (event.button === 1) event.preventDefault();
  });
  canvas.addEventListener("pointermove", (event) => {
    const { axis } = target;
    if (!drag) {
      const time = axis.time(event.offsetX);
      const lines = axis.from <= time && time <= axis.to ? target.describe(time, event.offsetY) : [];
      const when = formatTime(time, (axis.to - axis.from) / axis.width, axis.to);
      return tooltip(event, ...lines, lines.length > 0 && element("div", { class: "faint" }, `at ${when}`));
    }
    drag.hasMoved ||= Math.hypot(event.offsetX - drag.x, drag.pans ? event.clientY - drag.y : 0) >= STILL;
    if (!drag.hasMoved) return;
    if (drag.pans) {
      const shift = drag.axis.time(drag.x) - drag.axis.time(event.offsetX);
      root.scrollTop = drag.top + drag.y - event.clientY;
      tooltip();
      return zoom.move([drag.axis.from + shift, drag.axis.to + shift]);
    }
    const [left, right] = ends(event);
    Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
    band.hidden = false;
    tooltip(event, seconds(axis.time(right) - axis.time(left)));
  });
  canvas.addEventListener("pointerup", (event) => {
    const [{ axis }, [left, right]] = [target, ends(event)];
    if (drag?.hasMoved === false && event.button === 0) target.pick(event.offsetX < axis.left ? null : Math.min(axis.to, axis.time(event.offsetX)), event.offsetY);
    else if (drag?.pans === false && right - left >= STILL) zoom.show([axis.time(left), axis.time(right)]);
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
    band.hidden = true;
  });
  canvas.addEventListener("pointerleave", () => tooltip());

  /** @param {WheelEvent} event Over the names of the rows it scrolls them, as usual. */
  const turn = (event) => {
    const { axis } = target;
    if (event.offsetX < axis.left) return;
    event.preventDefault();
    tooltip();
    const [sideways, down] = [event.deltaX, event.deltaY].map((it) => it * (event.deltaMode ? 32 : 1));
    if (event.shiftKey || Math.abs(sideways) > Math.abs(down)) {
      const shift = axis.time(axis.left + (sideways || down)) - axis.from;
      return zoom.move([axis.from + shift, axis.to + shift]);
    }
    // A pinch comes as small steps with Ctrl.
    const [held, factor] = [axis.time(event.offsetX), Math.exp(Math.max(-0.5, Math.min(0.5, down * (event.ctrlKey ? 0.01 : 0.003))))];
    zoom.move([held + factor * (axis.from - held), held + factor * (axis.to - held)]);
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}
