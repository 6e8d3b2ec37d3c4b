// A chart of the threads' values, whose marks can be pointed at, dragged over, and reached by keys.

import { paint } from "../drawing.js";
import { shorten } from "../format.js";
import { color } from "../theme.js";
import { element, tooltip } from "../widgets.js";

/** @import { Picture, Surface } from "../drawing.js" */
/** @import { System } from "./outline.js" */

/**
 * @typedef {object} Data
 * @property {System} system
 * @property {{location: number, value: number}[]} threads
 * @property {(value: number) => string} format
 * @property {Set<number>} selected
 * @property {string} title
 *
 * @typedef {{x: number, y: number, width: number, height: number, words: () => string, locations: number[]}} Mark
 * @typedef {{marks: Mark[], draw: (surface: Surface) => void}} Layout
 */

/** The room around a chart, and that of its title above. */
export const [MARGIN, TITLE] = [14, 30];

/**
 * @param {Surface} surface
 * @param {string} title
 * @param {number} width
 * @returns {void}
 */
export function drawTitle(surface, title, width) {
  surface.text(MARGIN, 12, shorten(title, Math.floor((width - 2 * MARGIN) / 6.4)), { fill: color("ink"), bold: true });
}

export class Chart {
  /** @type {(width: number, height: number) => Layout} */
  #layOut = () => ({ marks: [], draw() {} });
  #layout = this.#layOut(0, 0);
  /** The places of the mark in question, and of the one where a drag began. */
  #cursor = -1;
  #anchor = -1;

  /** @param {(locations: number[]) => void} select */
  constructor(select) {
    this.select = select;
    this.canvas = element("canvas", { tabindex: 0, role: "img" });
    this.outline = element("div", { class: "outline", hidden: true });
    this.root = element("div", { class: "chart" }, this.canvas, this.outline);
    new ResizeObserver(() => this.#draw()).observe(this.root);
    this.canvas.addEventListener("pointermove", (event) => this.#point(this.#markAt(event)));
    this.canvas.addEventListener("pointerdown", (event) => (this.#anchor = event.button === 0 ? this.#markAt(event) : -1));
    this.canvas.addEventListener("pointerup", (event) => event.button === 0 && this.#pick(this.#markAt(event), event));
    this.canvas.addEventListener("pointerleave", () => this.#point((this.#anchor = -1)));
    this.canvas.addEventListener("blur", () => this.#point(-1));
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
    /** @type {number[]} */
    this.picked = [];
  }

  /**
   * @param {string} kind
   * @param {(width: number, height: number) => Layout} layOut
   * @returns {void}
   */
  show(kind, layOut) {
    this.canvas.ariaLabel = `${kind} of the threads' values. The arrow keys read them.`;
    this.#layOut = layOut;
    this.#draw();
  }

  /** @returns {Picture} */
  picture() {
    return { width: this.root.clientWidth, height: this.root.clientHeight, draw: this.#layout.draw };
  }

  /** @returns {void} */
  #draw() {
    if (this.root.clientWidth === 0) return;
    this.#layout = this.#layOut(this.root.clientWidth, this.root.clientHeight);
    this.outline.hidden = true;
    paint(this.canvas, this.picture());
  }

  /**
   * @param {PointerEvent} event
   * @returns {number}
   */
  #markAt({ offsetX, offsetY }) {
    return this.#layout.marks.findIndex(({ x, y, width, height }) => x <= offsetX && offsetX < x + width && y <= offsetY && offsetY < y + height);
  }

  /**
   * @param {number} place
   * @returns {void}
   */
  #point(place) {
    const mark = this.#layout.marks[place];
    this.outline.hidden = !mark;
    if (!mark) return tooltip();
    this.#cursor = place;
    const { x, y, width, height } = mark;
    Object.assign(this.outline.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    const { left, top } = this.canvas.getBoundingClientRect();
    const start = this.#anchor !== place && this.#layout.marks[this.#anchor];
    tooltip({ clientX: left + x + width / 2, clientY: top + y + height / 2 }, start ? `From ${start.words()}\nto ${mark.words()}` : mark.words());
  }

  /**
   * Selects the marks from where the drag began to this one, or none for a click beside them.
   * @param {number} place
   * @param {MouseEvent | KeyboardEvent} event
   * @returns {void}
   */
  #pick(place, event) {
    const [from, to] = [this.#anchor < 0 ? place : this.#anchor, place].sort((a, b) => a - b);
    const wasDragged = this.#anchor >= 0 && place < 0;
    this.#anchor = -1;
    if (wasDragged) return;
    const locations = place < 0 ? [] : this.#layout.marks.slice(from, to + 1).flatMap((mark) => mark.locations);
    this.picked = event.ctrlKey || event.metaKey || event.shiftKey ? [...new Set([...this.picked, ...locations])] : locations;
    this.select(this.picked);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  #press(event) {
    const { marks } = this.#layout;
    const here = marks[this.#cursor];
    /** @type {(step: number) => number} The nearest mark in the same row, or else the next at all. */
    const beside = (step) => {
      let place = this.#cursor + step;
      while (marks[place] && marks[place].y !== here.y) place += step;
      return marks[place] ? place : this.#cursor + step;
    };
    /** @type {Record<string, () => number>} */
    const moves = { ArrowRight: () => beside(1), ArrowLeft: () => beside(-1), ArrowDown: () => this.#cursor + 1, ArrowUp: () => this.#cursor - 1, Home: () => 0, End: () => marks.length };
    if (event.altKey) return;
    if (event.key in moves) this.#point(here ? Math.min(marks.length - 1, Math.max(0, moves[event.key]())) : 0);
    else if (event.key === "Enter" || event.key === " ") this.#pick(this.#cursor, event);
    else if (event.key === "Escape") this.#pick(-1, event);
    else return;
    event.preventDefault();
  }
}
