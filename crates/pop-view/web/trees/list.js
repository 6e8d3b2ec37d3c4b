// The rows of a tree. Only those in sight are in the page, so a tree may be of any size.

import { element, fill, icon } from "../widgets.js";

/** @import { Child } from "../widgets.js" */

/** In pixels, as in `views.css`. */
const [ROW, INDENT] = [24, 14];

/**
 * @typedef {object} Rows
 * @property {{id: number, depth: number}[]} rows
 * @property {Set<number>} selected
 * @property {(id: number) => boolean | null} isOpen `null` for a leaf.
 * @property {(id: number) => Child[]} cells What follows the row's twisty.
 *
 * @typedef {object} Actions
 * @property {(ids: number[], isStep: boolean) => void} select `isStep` is for a key, of which many may follow.
 * @property {(id: number, how: "open" | "open-all" | "close") => void} fold
 */

let lists = 0;

export class List {
  /** @type {Rows} */
  #model = { rows: [], selected: new Set(), isOpen: () => null, cells: () => [] };
  /** The node that keys act on, and the one from which Shift selects. */
  #cursor = -1;
  #anchor = -1;
  /** A row that is replaced while the button is down on it would lose the click. */
  #isHeld = false;
  #prefix = `tree-${lists++}-`;

  /**
   * @param {string} label
   * @param {Actions} actions
   */
  constructor(label, actions) {
    this.actions = actions;
    this.rows = element("div", { class: "rows", role: "presentation" });
    this.root = element("div", { class: "list", role: "tree", tabindex: 0, "aria-label": label, "aria-multiselectable": "true" }, this.rows);
    this.root.addEventListener("scroll", () => this.#draw());
    this.root.addEventListener("keydown", (event) => this.#press(event));
    this.root.addEventListener("click", (event) => this.#click(event));
    this.rows.addEventListener("pointerdown", () => (this.#isHeld = true));
    for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
      this.rows.addEventListener(end, () => {
        if (this.#isHeld) setTimeout(() => this.#draw());
        this.#isHeld = false;
      });
    }
    new ResizeObserver(() => this.#reveal()).observe(this.root);
  }

  /**
   * @param {Rows} model
   * @returns {void}
   */
  show(model) {
    const [before, place] = [this.#model.selected, this.#place(this.#cursor)];
    this.#model = model;
    const isNew = [...model.selected].some((id) => !before.has(id));
    if (isNew && !model.selected.has(this.#cursor)) [this.#anchor] = [this.#cursor] = model.selected;
    if (isNew || place !== this.#place(this.#cursor)) this.#reveal();
    else this.#draw();
  }

  /**
   * @param {number} id
   * @returns {number}
   */
  #place(id) {
    return this.#model.rows.findIndex((row) => row.id === id);
  }

  /** @returns {void} */
  #reveal() {
    this.rows.style.height = `${this.#model.rows.length * ROW}px`;
    const [top, { scrollTop, clientHeight }] = [this.#place(this.#cursor) * ROW, this.root];
    const isFar = top < scrollTop - ROW || top > scrollTop + clientHeight + ROW;
    if (top >= 0) this.root.scrollTop = isFar ? top - clientHeight / 2 : Math.min(top, Math.max(scrollTop, top + ROW - clientHeight));
    this.#draw();
  }

  /** @returns {void} */
  #draw() {
    if (this.#isHeld) return;
    const { rows, selected, isOpen, cells } = this.#model;
    this.rows.style.height = `${rows.length * ROW}px`;
    const first = Math.max(0, Math.floor(this.root.scrollTop / ROW) - 4);
    const shown = rows.slice(first, first + Math.ceil(this.root.clientHeight / ROW) + 8);
    // Deep in a tree, the levels above those in sight take no room, and then the steps get smaller.
    const depths = shown.map((row) => row.depth);
    const [deepest, room] = [Math.max(...depths), 0.3 * this.root.clientWidth];
    const skipped = Math.max(0, Math.min(...depths, Math.ceil(deepest - room / INDENT)));
    const step = Math.min(INDENT, room / (deepest - skipped));
    const made = shown.map(({ id, depth }, place) => {
      const open = isOpen(id);
      const attributes = {
        id: this.#prefix + id,
        class: id === this.#cursor ? "row cursor" : "row",
        role: "treeitem",
        "aria-level": depth + 1,
        "aria-selected": String(selected.has(id)),
        "aria-expanded": open === null ? null : String(open),
        "data-id": id,
      };
      const row = element("div", attributes, element("span", { class: "twisty" }, open !== null && icon("chevron")), ...cells(id));
      Object.assign(row.style, { top: `${(first + place) * ROW}px`, paddingLeft: `${2 + (depth - skipped) * step}px` });
      return row;
    });
    fill(this.rows, ...made);
    if (shown.some((row) => row.id === this.#cursor)) this.root.setAttribute("aria-activedescendant", this.#prefix + this.#cursor);
    else this.root.removeAttribute("aria-activedescendant");
  }

  /**
   * @param {number} id
   * @param {"only" | "range" | "toggle" | "move"} how
   * @param {boolean} isStep
   * @returns {void}
   */
  #choose(id, how, isStep) {
    const { rows, selected } = this.#model;
    this.#cursor = id;
    if (how !== "range" || this.#place(this.#anchor) < 0) this.#anchor = id;
    this.#reveal();
    if (how === "toggle") {
      this.actions.select(selected.has(id) ? [...selected].filter((it) => it !== id) : [...selected, id], isStep);
    } else if (how !== "move") {
      const [from, to] = [this.#place(this.#anchor), this.#place(id)].sort((a, b) => a - b);
      this.actions.select(rows.slice(from, to + 1).map((row) => row.id), isStep);
    }
  }

  /**
   * @param {MouseEvent} event
   * @returns {void}
   */
  #click(event) {
    const target = /** @type {Element} */ (event.target);
    const id = Number(target.closest(".row")?.getAttribute("data-id") ?? NaN);
    if (Number.isNaN(id)) return;
    const [open, adds] = [this.#model.isOpen(id), event.ctrlKey || event.metaKey];
    const folds = target.closest(".twisty") || (event.detail === 2 && !adds && !event.shiftKey);
    if (open === null || !folds) return this.#choose(id, event.shiftKey ? "range" : adds ? "toggle" : "only", false);
    this.#cursor = id;
    this.actions.fold(id, event.shiftKey ? "open-all" : open ? "close" : "open");
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  #press(event) {
    const { rows, isOpen } = this.#model;
    if (rows.length === 0 || event.altKey) return;
    const [place, page] = [this.#place(this.#cursor), Math.floor(this.root.clientHeight / ROW) - 1];
    const { id, depth } = rows[Math.max(0, place)];
    const how = event.shiftKey ? "range" : event.ctrlKey || event.metaKey ? "move" : "only";
    /** @type {(to: number) => void} */
    const move = (to) => this.#choose(rows[Math.min(rows.length - 1, Math.max(0, to))].id, how, place >= 0);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => move(place + 1),
      ArrowUp: () => move(place - 1),
      PageDown: () => move(place + page),
      PageUp: () => move(place - page),
      Home: () => move(0),
      End: () => move(rows.length),
      ArrowRight: () => (isOpen(id) === false ? this.actions.fold(id, "open") : move(place + Number(isOpen(id)))),
      ArrowLeft: () => {
        if (isOpen(id)) this.actions.fold(id, "close");
        else if (depth > 0) move(rows.slice(0, place).map((row) => row.depth).lastIndexOf(depth - 1));
      },
      "*": () => this.actions.fold(id, "open-all"),
      " ": () => this.#choose(id, "toggle", false),
      Enter: () => this.#choose(id, "only", false),
      Escape: () => this.actions.select([], false),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
