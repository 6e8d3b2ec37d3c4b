// The call tree, and the flat profile in its place.

import { go, link, parameters } from "../address.js";
import { ask } from "../api.js";
import { counted, percent, quantity, shorten } from "../format.js";
import { element, fill, icon, iconButton, segments } from "../widgets.js";
import { TreeCard, facts, inclusiveToggle, largest, legend } from "./tree-card.js";
import { Tree } from "./tree.js";

/** @import { Rows } from "../drawing.js" */
/** @import { Chosen, Outline, Scoped } from "./outline.js" */
/** @import { Measure } from "./view.js" */

/** At first, the call paths with this share of the total are expanded, the largest so many. */
const [HOT_SHARE, MOST_HOT] = [0.1, 12];

/**
 * @param {Tree} tree
 * @param {(id: number) => number} size
 * @returns {number[]} The nodes to expand so that the largest values are in sight.
 */
export function hotPaths(tree, size) {
  const least = HOT_SHARE * tree.roots.reduce((sum, id) => sum + size(id), 0);
  const hot = [];
  const waiting = [...tree.roots];
  while (hot.length < MOST_HOT && waiting.length > 0) {
    const id = /** @type {number} */ (waiting.sort((a, b) => size(a) - size(b)).pop());
    if (size(id) < least || size(id) === 0) break;
    if (tree.children(id).length > 0) hot.push(id);
    tree.children(id).forEach((child) => waiting.push(child));
  }
  return hot;
}

export class CallPane {
  /** @type {Scoped[]} For each call path. */
  #values = [];
  /** @type {{tree: Tree, regions: [first: number, values: Scoped][]}} */
  #flat = { tree: new Tree([]), regions: [] };

  /**
   * @param {Outline} outline
   * @param {boolean} hasTrace
   */
  constructor({ subject, calls }, hasTrace) {
    this.subject = subject;
    this.calls = calls;
    this.hasTrace = hasTrace;
    this.form = segments("Form of the call tree", { tree: "Tree", flat: "Flat" }, (form) => go({ flat: form === "flat" ? 1 : null }));
    this.hot = iconButton("flame", "Expand the largest call paths", () => this.card.expand(this.#hotPaths()));
    this.inclusive = inclusiveToggle("call-inclusive", "Include the callees in every row");
    this.card = new TreeCard({
      name: "call",
      title: "Call tree",
      label: "call paths",
      modes: { absolute: "Values", metric: "% of metric", root: "% of its root" },
      orders: { value: "By value", file: "As called", name: "By name" },
      controls: [this.form.root, element("span", { class: "spacer" }), this.inclusive, this.hot],
      saved: { table: () => this.#table() },
    });
  }

  /** @returns {number[]} */
  #hotPaths() {
    return hotPaths(this.calls.tree, (id) => Math.abs(this.#values[id]?.[0] ?? 0));
  }

  /**
   * @param {Measure} measure
   * @param {number[]} selected Call paths.
   * @returns {Chosen} The same, each with or without its callees as the rows show it.
   */
  draw(measure, selected) {
    const { calls, card } = this;
    const [isFlat, isInclusive] = ["flat", "call-inclusive"].map((key) => parameters().has(key));
    this.form.show(isFlat ? "flat" : "tree");
    this.inclusive.ariaPressed = String(isInclusive);
    card.folding.hidden = this.hot.hidden = isFlat;

    const { regions, tree: flatTree } = this.#flat;
    const values = isFlat ? regions.map(([, scoped]) => scoped) : this.#values;
    const total = values.reduce((sum, [, own]) => sum + (own ?? 0), 0);
    const full = Math.max(measure.addsUp ? Math.abs(total) : 0, largest(values.map(([inclusive]) => inclusive)));
    const whole = measure.addsUp ? { metric: total, root: measure.rootTotal }[card.mode()] : undefined;
    /** @type {(id: number) => boolean} */
    const isOwn = (id) => !isInclusive && (isFlat || card.open.has(id));
    /** @type {(id: number) => import("../widgets.js").Child[]} */
    const cells = (id) => card.valueCells(id, { value: values[id]?.[Number(isOwn(id))], unit: measure.unit, isOwn: isOwn(id) && !isFlat, full, whole });
    const names = new Set(selected.map((id) => calls.region(id).readable_name));
    const name = (/** @type {number} */ row) => calls.region(regions[row][0]).readable_name;
    const rows = isFlat ? flatTree.all().filter((row) => names.has(name(row))) : selected;
    card.show(
      isFlat
        ? {
            tree: flatTree,
            name,
            selected: rows,
            select: (ids) => ({ path: ids.map((row) => calls.regionKey(regions[row][0])) }),
            usual: () => [],
            size: (row) => Math.abs(values[row][Number(!isInclusive)] ?? 0),
            cells,
          }
        : {
            tree: calls.tree,
            name: (id) => calls.name(id),
            alias: (id) => calls.region(id).name,
            selected,
            select: (ids) => ({ path: ids.map((id) => calls.key(id)) }),
            usual: () => (selected.length > 0 ? [] : this.#hotPaths()),
            size: (id) => Math.abs(values[id]?.[0] ?? 0),
            cells,
          },
    );
    const scoped = rows.length === 1 ? values[rows[0]] : undefined;
    fill(card.footer, ...this.#describe(measure, selected, rows.length, scoped, total), legend("0", quantity(full, measure.unit)));
    return selected.map((id) => [id, isOwn(id) ? "exclusive" : "inclusive"]);
  }

  /**
   * @param {Measure} measure
   * @param {number[]} selected
   * @param {number} rows How many are selected.
   * @param {Scoped | undefined} scoped The values of the only one.
   * @param {number} total
   * @returns {import("../widgets.js").Child[]}
   */
  #describe({ words, unit, addsUp }, selected, rows, scoped, total) {
    const isFlat = parameters().has("flat");
    const { file, line } = selected.length > 0 && rows === 1 ? this.calls.region(selected[0]) : { file: null, line: null };
    const subject = rows === 1 ? this.calls.name(selected[0]) : rows > 1 ? counted(rows, isFlat ? "region" : "call path") : "The whole program";
    const share = scoped && addsUp && total !== 0 ? ` (${percent((scoped[0] ?? 0) / total)})` : "";
    /** @type {(changes: import("../address.js").Changes, words: string) => HTMLElement} */
    const lead = (changes, words) => element("a", { href: link({ view: "timeline", ...changes }) }, words, icon("arrow"));
    const rule = isFlat ? "A row is a region, whoever calls it." : "A collapsed row includes its callees, and an expanded one does not.";
    return [
      element(
        "p",
        { class: "subject", title: shorten(subject, 2000) },
        element("strong", {}, shorten(subject, 200)),
        file && element("code", { class: "faint", title: file }, ` ${file.split("/").pop()}${line ? `:${line}` : ""}`),
      ),
      element("p", { class: "description" }, `${words}. ${rule}`),
      element(
        "div",
        { class: "line" },
        scoped && facts([["Inclusive", quantity(scoped[0], unit) + share], ["Own", quantity(scoped[1], unit)]]),
        this.hasTrace && element("span", { class: "leads" }, lead({ waits: 1 }, "Worst waits"), lead({ waits: null }, "Timeline")),
      ),
    ];
  }

  /**
   * @param {Measure} measure
   * @param {number[]} locations
   * @returns {Promise<void>}
   */
  load({ metrics, words }, locations) {
    const [isFlat, { pane }] = [parameters().has("flat"), this.card];
    return pane.load([metrics, locations, isFlat], async (signal) => {
      const answer = await ask(isFlat ? "trees/regions" : "trees/call-paths", { ...this.subject, metrics, locations }, signal);
      if (isFlat) this.#flat = { tree: new Tree(answer.map(() => null)), regions: answer };
      else this.#values = answer;
      const values = isFlat ? this.#flat.regions.map(([, scoped]) => scoped) : this.#values;
      if (values.length === 0) return pane.empty("There are no call paths", "The file defines none.");
      if (values.some(([inclusive, own]) => inclusive || own)) return;
      if (metrics.every(([, scope]) => scope === "inclusive")) return pane.empty("There is nothing to show", `${words} is 0 on every call path.`);
      const include = element("button", { type: "button", onclick: () => go({ "metric-inclusive": 1 }) }, "Include its parts");
      pane.empty("All of this metric is in its parts", "An expanded metric stands for what its parts leave over. Select a part, or collapse it.", include);
    });
  }

  /** @returns {Rows} All that the answer holds, also what is collapsed. */
  #table() {
    const { calls } = this;
    if (parameters().has("flat")) {
      const rows = this.#flat.regions.map(([first, values]) => [calls.region(first).readable_name, calls.region(first).file, calls.region(first).line, ...values]);
      return [["region", "file", "line", "inclusive", "exclusive"], ...rows];
    }
    const rows = Tree.walk((id) => calls.tree.children(id), calls.tree.roots);
    return [
      ["id", "caller", "depth", "region", "inclusive", "exclusive"],
      ...rows.map(({ id, depth }) => [id, calls.tree.parents[id], depth, calls.name(id), ...(this.#values[id] ?? [null, null])]),
    ];
  }
}
