// What all trees have in common: expanding, selecting, searching and sorting, each held in the address.

import { go, parameters, toRanges } from "../address.js";
import { Pane } from "../api.js";
import { percent, quantity, shorten } from "../format.js";
import { ramp } from "../theme.js";
import { dropdown, element, fill, icon, iconButton, saveMenu } from "../widgets.js";
import { List } from "./list.js";
import { Tree } from "./tree.js";

/** @import { Changes } from "../address.js" */
/** @import { Picture, Rows } from "../drawing.js" */
/** @import { Child } from "../widgets.js" */

/** A longer name is cut before the browser has to lay it out. */
const LONGEST_NAME = 400;

/**
 * A tree as its owner sees it at present.
 * @typedef {object} Content
 * @property {Tree} tree
 * @property {(id: number) => string} name
 * @property {(id: number) => string} [alias] Another name that a search finds.
 * @property {number[]} selected
 * @property {(ids: number[]) => Changes} select The changes of the address that select these.
 * @property {() => Iterable<number>} usual The nodes that are expanded until the user has a say.
 * @property {(id: number) => number} size What it is sorted by.
 * @property {(id: number) => Child[]} cells
 */

export class TreeCard {
  /** @type {Content | undefined} */
  #content;
  /** @type {Set<number>} */
  open = new Set();
  /** @type {{id: number, depth: number}[]} */
  rows = [];

  /**
   * @param {object} options
   * @param {string} options.name Its parameters start with this.
   * @param {string} options.title
   * @param {string} options.label What its rows are.
   * @param {Record<string, string>} options.modes The ways to show values, the default first.
   * @param {Record<string, string>} options.orders Of `file`, `value` and `name`, the default first.
   * @param {HTMLElement[]} options.controls More for its header.
   * @param {{table: () => Rows | null, figure?: () => Picture | null}} options.saved
   */
  constructor({ name, title, label, modes, orders, controls, saved }) {
    this.name = name;
    this.list = new List(title, { select: (ids, isStep) => this.#select(ids, isStep), fold: (id, how) => this.#fold(id, how) });
    this.pane = new Pane(`The ${label} cannot be shown`);
    this.noMatch = element("p", { class: "no-match faint" });
    this.pane.body.append(this.noMatch, this.list.root);
    this.footer = element("footer");
    this.modes = dropdown(`Values of the ${label}`, modes, (mode) => go({ [`${name}-values`]: mode }));
    this.orders = dropdown(`Order of the ${label}`, orders, (order) => go({ [`${name}-order`]: order }));
    const oninput = () => {
      const changes = { [`${name}-search`]: this.search.value || null, [`${name}-open`]: null };
      go(changes, { replace: this.#parameter("search") !== null });
    };
    /** @type {(event: KeyboardEvent) => void} */
    const onkeydown = (event) => void (["Enter", "ArrowDown"].includes(event.key) && this.list.root.focus());
    this.search = element("input", { type: "search", placeholder: "Search", "aria-label": `Search the ${label}`, spellcheck: "false", oninput, onkeydown });
    this.folding = element(
      "span",
      { class: "tools" },
      iconButton("expand", `Expand all ${label}`, () => this.expand(this.#content?.tree.all() ?? [])),
      iconButton("collapse", `Collapse all ${label}`, () => this.#close(this.#content?.tree.roots ?? [])),
    );
    this.toolbar = element("div", { class: "toolbar" }, element("label", { class: "search" }, icon("search"), this.search), this.modes, this.orders);
    const header = element("header", {}, element("h2", {}, title), ...controls, this.folding, saveMenu(title.toLowerCase().replaceAll(" ", "-"), saved));
    this.root = element("section", { class: `card tree ${name}`, "aria-label": title }, header, this.toolbar, this.pane.root, this.footer);
  }

  /**
   * @param {string} key
   * @returns {string | null}
   */
  #parameter(key) {
    return parameters().get(`${this.name}-${key}`);
  }

  /** @returns {string} How values are shown. */
  mode() {
    return choose(this.modes, this.#parameter("values"));
  }

  /**
   * Works out from the address which rows there are, and draws them.
   * @param {Content} content
   * @returns {void}
   */
  show(content) {
    this.#content = content;
    const { tree, name, alias, selected, size, cells } = content;
    const search = this.#parameter("search") ?? "";
    if (this.search.value !== search) this.search.value = search;
    const words = search.trim().toLowerCase();
    const matches = words ? tree.all().filter((id) => `${name(id)}\n${alias?.(id) ?? ""}`.toLowerCase().includes(words)) : null;
    const above = tree.ancestors(matches ?? []);
    const kept = matches && new Set([...above, ...tree.subtrees(matches)]);
    const given = this.#parameter("open");
    const open = given !== null ? numbers(given, tree.parents.length) : matches ? above : content.usual();
    // What is selected is never hidden in a collapsed node.
    this.open = new Set([...open, ...tree.ancestors(selected)].filter((id) => tree.children(id).length > 0));

    /** @type {Record<string, (a: number, b: number) => number>} */
    const orders = { value: (a, b) => size(b) - size(a) || 0, name: (a, b) => COLLATOR.compare(name(a), name(b)) };
    const order = orders[choose(this.orders, this.#parameter("order"))];
    /** @type {(ids: number[]) => number[]} */
    const arranged = (ids) => {
      const shown = ids.filter((id) => kept?.has(id) ?? true);
      return order ? shown.sort(order) : shown;
    };
    this.rows = Tree.walk((id) => (this.open.has(id) ? arranged(tree.children(id)) : []), arranged(tree.roots));
    this.noMatch.textContent = `No name holds “${search.trim()}”.`;
    this.noMatch.hidden = matches?.length !== 0;
    const isOpen = (/** @type {number} */ id) => (tree.children(id).length > 0 ? this.open.has(id) : null);
    this.list.show({ rows: this.rows, selected: new Set(selected), isOpen, cells });
  }

  /**
   * @param {number} id
   * @returns {HTMLElement} The node's name, with what the search has found in it marked.
   */
  label(id) {
    const [text, words] = [shorten(this.#content?.name(id) ?? "", LONGEST_NAME), this.search.value.trim().toLowerCase()];
    const [start, label] = [words ? text.toLowerCase().indexOf(words) : -1, element("span", { class: "name", title: text }, text)];
    const end = start + words.length;
    if (start >= 0) fill(label, text.slice(0, start), element("mark", {}, text.slice(start, end)), text.slice(end));
    return label;
  }

  /**
   * The cells of a row with one value.
   * @param {number} id
   * @param {{value: number | null | undefined, unit: string, isOwn?: boolean, full: number, whole?: number}} how
   *   `full` has the strongest colour, and with `whole` the value is shown as a share of that.
   * @returns {Child[]}
   */
  valueCells(id, { value, unit, isOwn = false, full, whole }) {
    const swatch = element("span", { class: "swatch" });
    if (value) swatch.style.background = ramp(Math.abs(value / full));
    const isShare = typeof value === "number" && whole !== undefined;
    const text = value === undefined ? "…" : isShare ? (whole ? percent(value / whole) : "n/a") : quantity(value, unit);
    return [
      swatch,
      this.label(id),
      isOwn && element("span", { class: "own", title: "Exclusive: without the rows below it" }, "own"),
      element("span", { class: value ? "value" : "value faint", "data-value": value }, text),
    ];
  }

  /**
   * @param {Iterable<number>} ids These alone are expanded from now on.
   * @param {Changes} [more]
   * @param {boolean} [replace]
   * @returns {void}
   */
  expand(ids, more = {}, replace = false) {
    go({ [`${this.name}-open`]: toRanges(ids) ?? "none", ...more }, { replace });
  }

  /**
   * @param {number[]} ids
   * @param {boolean} isStep
   * @returns {void}
   */
  #select(ids, isStep) {
    const changes = this.#content?.select(ids) ?? {};
    if (this.#content?.tree.below.some(Boolean)) this.expand(this.open, changes, isStep);
    else go(changes, { replace: isStep });
  }

  /**
   * @param {number} id
   * @param {"open" | "open-all" | "close"} how
   * @returns {void}
   */
  #fold(id, how) {
    if (how === "close") this.#close([id]);
    else this.expand([...this.open, ...(how === "open" ? [id] : (this.#content?.tree.subtrees([id]) ?? []))]);
  }

  /**
   * The selection moves up to the node that hides it.
   * @param {number[]} tops
   * @returns {void}
   */
  #close(tops) {
    if (!this.#content) return;
    const { tree, selected, select } = this.#content;
    const hidden = tree.subtrees(tops);
    const moved = selected.map((id) => (hidden.has(id) ? (tree.path(id).find((above) => hidden.has(above)) ?? id) : id));
    const hasMoved = moved.some((id, place) => id !== selected[place]);
    this.expand([...this.open].filter((id) => !hidden.has(id)), hasMoved ? select([...new Set(moved)]) : {});
  }
}

const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * @param {HTMLSelectElement} list
 * @param {string | null} wanted
 * @returns {string} What the list then shows: that, or else its first entry.
 */
function choose(list, wanted) {
  list.selectedIndex = Math.max(0, [...list.options].findIndex((option) => option.value === wanted));
  return list.value;
}

/**
 * @param {string} ranges Such as `0-3,8`.
 * @param {number} limit
 * @returns {number[]} Those of its numbers that are less than that.
 */
export function numbers(ranges, limit) {
  return ranges.split(",").flatMap((range) => {
    const [from, to = from] = range.split("-").map(Number);
    return Array.from({ length: Math.min(to + 1, limit) - from }, (_, place) => from + place);
  });
}

/**
 * @param {string} parameter
 * @param {string} label
 * @returns {HTMLButtonElement} A button that turns inclusive values on for all rows. Its owner sets `ariaPressed`.
 */
export function inclusiveToggle(parameter, label) {
  const button = iconButton("sum", label, () => go({ [parameter]: parameters().has(parameter) ? null : 1 }));
  button.classList.add("toggle");
  return button;
}

/**
 * @param {string} low
 * @param {string} high
 * @returns {HTMLElement} The colour scale between the words for its ends.
 */
export function legend(low, high) {
  return element("div", { class: "legend" }, low, element("span", { role: "img", "aria-label": "Colour scale" }), high);
}

/**
 * @param {[string, string][]} pairs
 * @returns {HTMLElement} A line of named values.
 */
export function facts(pairs) {
  return element("dl", { class: "facts" }, ...pairs.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
}

/**
 * @param {Iterable<number | null>} values
 * @returns {number} The size of the one that is farthest from 0.
 */
export function largest(values) {
  let most = 0;
  for (const value of values) most = Math.max(most, Math.abs(value ?? 0));
  return most;
}
