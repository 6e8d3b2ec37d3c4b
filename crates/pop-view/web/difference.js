// Two runs side by side on one call tree, with what changed from the first to the second.

import { go, parameters } from "./address.js";
import { ask } from "./api.js";
import { afresh } from "./evidence.js";
import { percent, quantity, shorten } from "./format.js";
import { runChooser, shortNames } from "./selection.js";
import { hotPaths } from "./trees/call-pane.js";
import { TreeCard, facts, inclusiveToggle, largest, numbers } from "./trees/tree-card.js";
import { Tree } from "./trees/tree.js";
import { dropdown, element, fill, icon } from "./widgets.js";

/** @import { Session } from "./api.js" */
/** @import { Rows } from "./drawing.js" */
/** @import { Metric } from "./trees/outline.js" */

/**
 * @typedef {(number | null)[]} Pair `null` where a run lacks the call path.
 * @typedef {{parent: number | null, regions: (string | null)[], readable_name: string, inclusive: Pair, exclusive: Pair}} Path
 * @typedef {{unit: string, over: string, call_paths: Path[]}} Paired
 */

const OVER = { master: "Mean of the master threads", mean: "Mean of all threads", sum: "Sum of all threads" };

/** @type {(pair: Pair) => number} */
const change = ([first, second]) => (second ?? 0) - (first ?? 0);

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @returns {{update: () => void}}
 */
export function mount(root, session) {
  const difference = new Difference(session);
  root.append(difference.card.root);
  return { update: () => difference.update() };
}

class Difference {
  /** @type {Paired} */
  #paired = { unit: "", over: "", call_paths: [] };
  #tree = new Tree([]);
  #runs = [0, 1];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    // The nodes are numbered anew for another pair.
    const anew = { "difference-open": null, "difference-selected": null };
    this.choosers = ["first", "second"].map((which) => runChooser(session, `The ${which} run`, (run) => go({ [which]: run, ...anew })));
    this.metric = dropdown("Metric", {}, (metric) => go({ metric }));
    this.over = dropdown("How the threads count", OVER, (over) => go({ over }));
    this.inclusive = inclusiveToggle("difference-inclusive", "Include the callees in every row");
    this.card = new TreeCard({
      name: "difference",
      title: "Difference",
      label: "call paths",
      modes: { absolute: "Change in value", relative: "Change in %" },
      orders: { value: "By change", file: "As called", name: "By name" },
      controls: [this.choosers[0], element("span", { class: "faint" }, icon("arrow")), this.choosers[1], element("span", { class: "spacer" }), this.inclusive],
      saved: { table: () => this.#table() },
    });
    this.card.modes.before(this.metric, this.over);
    this.heads = element("div", { class: "heads" });
    this.card.pane.body.prepend(this.heads);
  }

  /** @returns {void} */
  update() {
    const all = parameters();
    const { runs } = this.session;
    this.#runs = ["first", "second"].map((which, place) => ((all.get(which) ?? "") in runs ? Number(all.get(which)) : place * (runs.length - 1)));
    this.choosers.forEach((chooser, place) => (chooser.value = String(this.#runs[place])));
    const question = { runs: this.#runs, metric: all.get("metric"), over: all.get("over") };
    this.card.pane.load(question, async (signal) => {
      this.#listMetrics(await ask("trees/metrics", { run: question.runs[1] }, signal), question.metric);
      this.#paired = await ask("difference", question, signal);
      this.#tree = new Tree(this.#paired.call_paths.map((path) => path.parent));
      this.over.value = this.#paired.over;
      this.#draw();
    });
    this.#draw();
  }

  /**
   * @param {Metric[]} metrics
   * @param {string | null} chosen
   * @returns {void}
   */
  #listMetrics(metrics, chosen) {
    const tree = new Tree(metrics.map((metric) => metric.parent));
    const rows = Tree.walk((id) => tree.children(id), tree.roots).filter(({ id }) => metrics[id].adds_up);
    fill(this.metric, ...rows.map(({ id, depth }) => element("option", { value: metrics[id].name }, "\u2003".repeat(depth) + metrics[id].title)));
    this.metric.value = chosen ?? "time";
  }

  /** @returns {void} */
  #draw() {
    const { card } = this;
    const [{ unit, call_paths: paths }, tree] = [this.#paired, this.#tree];
    const isInclusive = parameters().has("difference-inclusive");
    this.inclusive.ariaPressed = String(isInclusive);
    const names = this.#runs.map((run) => shortNames(this.session)[run]);
    const selected = numbers(parameters().get("difference-selected") ?? "none", paths.length);
    const full = largest(paths.flatMap((path) => [change(path.inclusive), change(path.exclusive)]));
    // Gains and losses below a call path may cancel in it, and it must still open to show them.
    const stir = paths.map((path) => Math.abs(change(path.exclusive)));
    for (let id = paths.length - 1; id >= 0; id--) if (paths[id].parent !== null) stir[paths[id].parent ?? 0] += stir[id];

    const heads = ["Call path", ...names, "Change"].map((title, place) => element("span", { class: place ? "value" : "name", title }, shorten(title, 22)));
    fill(this.heads, ...heads, element("span", { class: "swing" }, "less · more"));
    card.show({
      tree,
      name: (id) => paths[id].readable_name,
      selected,
      select: (ids) => ({ "difference-selected": ids.join(",") || null }),
      usual: () => (largest(stir) > 0 ? hotPaths(tree, (id) => stir[id]) : tree.roots),
      size: (id) => Math.abs(change(paths[id].inclusive)),
      cells: (id) => {
        const isOwn = card.open.has(id) && !isInclusive;
        const pair = paths[id][isOwn ? "exclusive" : "inclusive"];
        const bar = element("span", { class: change(pair) < 0 ? "less" : "more" });
        bar.style.width = `${(50 * Math.abs(change(pair))) / (full || 1)}%`;
        return [
          card.label(id),
          isOwn && element("span", { class: "own", title: "Exclusive: without the rows below it" }, "own"),
          ...pair.map((value) => element("span", { class: value ? "value" : "value faint", "data-value": value }, value === null ? "absent" : quantity(value, unit))),
          element("span", { class: Math.abs(change(pair)) > 0.02 * full ? "value change large" : "value change", "data-value": change(pair) }, this.#signed(pair, card.mode() === "relative")),
          element("span", { class: "swing" }, bar),
        ];
      },
    });
    this.#describe(selected.length === 1 ? selected[0] : undefined, names);
  }

  /**
   * @param {Pair} pair
   * @param {boolean} isRelative
   * @returns {string}
   */
  #signed(pair, isRelative) {
    const sign = change(pair) > 0 ? "+" : "";
    if (!isRelative) return sign + quantity(change(pair), this.#paired.unit);
    return pair[0] ? sign + percent(change(pair) / Math.abs(pair[0])) : "n/a";
  }

  /**
   * @param {number | undefined} id
   * @param {string[]} names Of the two runs.
   * @returns {void}
   */
  #describe(id, names) {
    const { unit, call_paths: paths } = this.#paired;
    const total = [0, 1].map((run) => this.#tree.roots.reduce((sum, root) => sum + (paths[root].inclusive[run] ?? 0), 0));
    const pair = id === undefined ? total : paths[id].inclusive;
    const leads = [0, 1].filter((run) => pair[run] !== null).map((run) => {
      const path = id === undefined ? null : this.#tree.path(id).map((step) => `/${paths[step].regions[run]}`).join("");
      const href = afresh({ view: "trees", run: this.#runs[run], path, metric: parameters().get("metric") });
      return element("a", { href }, `Trees of ${shorten(names[run], 30)}`, icon("arrow"));
    });
    const values = facts([["First", quantity(pair[0], unit)], ["Second", quantity(pair[1], unit)], ["Change", `${this.#signed(pair, false)} (${this.#signed(pair, true)})`]]);
    fill(
      this.card.footer,
      element("p", { class: "subject" }, element("strong", {}, id === undefined ? "The whole program" : shorten(paths[id].readable_name, 200))),
      element("div", { class: "line" }, values, element("span", { class: "leads" }, ...leads)),
    );
  }

  /** @returns {Rows} */
  #table() {
    const rows = Tree.walk((id) => this.#tree.children(id), this.#tree.roots).map(({ id, depth }) => {
      const { readable_name: name, inclusive, exclusive } = this.#paired.call_paths[id];
      return [depth, name, ...inclusive, change(inclusive), ...exclusive, change(exclusive)];
    });
    const columns = ["inclusive", "exclusive"].flatMap((scope) => ["first", "second", "change"].map((which) => `${scope}_${which}`));
    return [["depth", "region", ...columns], ...rows];
  }
}
