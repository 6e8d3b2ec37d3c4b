// The metric tree.

import { parameters } from "../address.js";
import { ask } from "../api.js";
import { quantity } from "../format.js";
import { element, fill } from "../widgets.js";
import { TreeCard, facts, inclusiveToggle, legend } from "./tree-card.js";
import { Tree } from "./tree.js";

/** @import { Rows } from "../drawing.js" */
/** @import { Chosen, Outline, Scoped } from "./outline.js" */

export class MetricPane {
  /** @type {Map<number, Scoped>} Of the metrics that have been in sight, on `#locations`. */
  #totals = new Map();
  #locations = "";
  #isOrdered = false;
  /** @type {number[]} */
  #selected = [];

  /** @param {Outline} outline */
  constructor({ subject, metrics }) {
    this.subject = subject;
    this.metrics = metrics;
    this.tree = new Tree(metrics.map((metric) => metric.parent));
    this.inclusive = inclusiveToggle("metric-inclusive", "Include the parts of an expanded metric");
    this.card = new TreeCard({
      name: "metric",
      title: "Metric tree",
      label: "metrics",
      modes: { absolute: "Values", root: "% of root" },
      orders: { file: "As defined", value: "By value", name: "By name" },
      controls: [element("span", { class: "spacer" }), this.inclusive],
      saved: { table: () => this.#table() },
    });
  }

  /**
   * @param {number} id
   * @returns {boolean}
   */
  #isOwn(id) {
    return this.card.open.has(id) && this.metrics[id].adds_up && !parameters().has("metric-inclusive");
  }

  /**
   * @param {number} id
   * @returns {number} The value of its root, or 0 until that is known.
   */
  rootTotal(id) {
    return this.#totals.get(this.tree.path(id)[0])?.[0] ?? 0;
  }

  /**
   * @param {number[]} locations
   * @returns {Chosen} The selected metrics.
   */
  draw(locations) {
    const { metrics, card } = this;
    if (String(locations) !== this.#locations) [this.#totals, this.#locations] = [new Map(), String(locations)];
    const place = (/** @type {string} */ name) => metrics.findIndex((metric) => metric.name === name);
    const named = parameters().getAll("metric").map(place).filter((id) => id >= 0);
    this.#selected = named.length > 0 ? named : [Math.max(0, place("time"))];
    this.inclusive.ariaPressed = String(parameters().has("metric-inclusive"));
    card.show({
      tree: this.tree,
      name: (id) => metrics[id].title,
      alias: (id) => metrics[id].name,
      selected: this.#selected,
      select: (ids) => ({ metric: ids.map((id) => metrics[id].name) }),
      usual: () => [],
      // Roots differ in their units, and keep their order.
      size: (id) => (metrics[id].parent === null ? 0 : (this.#totals.get(id)?.[0] ?? 0)),
      cells: (id) => {
        const [isOwn, full] = [this.#isOwn(id), this.rootTotal(id)];
        const whole = card.mode() === "root" && metrics[id].adds_up ? full : undefined;
        return card.valueCells(id, { value: this.#totals.get(id)?.[Number(isOwn)], unit: metrics[id].unit, isOwn, full, whole });
      },
    });
    this.#describe(this.#selected[this.#selected.length - 1]);
    return this.#selected.map((id) => [id, this.#isOwn(id) ? "exclusive" : "inclusive"]);
  }

  /**
   * Asks for the values of the rows that have none yet.
   * @param {number[]} locations
   * @param {Promise<void>} before The call tree's answer, which the server need then not work out twice.
   * @returns {Promise<void>}
   */
  load(locations, before) {
    const totals = this.#totals;
    const wanted = [...new Set([...this.card.rows.map((row) => row.id), ...this.#selected.flatMap((id) => this.tree.path(id))])];
    return this.card.pane.load([wanted.sort((a, b) => a - b), locations], async (signal) => {
      await before;
      const metrics = wanted.filter((id) => !totals.has(id));
      /** @type {(Scoped | null)[]} */
      const values = metrics.length > 0 ? await ask("trees/totals", { ...this.subject, metrics, locations }, signal) : [];
      metrics.forEach((id, place) => totals.set(id, values[place] ?? [null, null]));
      // A trace has dozens of wait states that its program knows nothing of. They go to the end, once.
      if (!this.#isOrdered) this.tree.roots.sort((a, b) => Number(totals.get(a)?.[0] === 0) - Number(totals.get(b)?.[0] === 0));
      this.#isOrdered = true;
    });
  }

  /**
   * @param {number} id
   * @returns {void}
   */
  #describe(id) {
    const { name, title, description, unit } = this.metrics[id];
    const total = this.#totals.get(id);
    const hasParts = this.tree.children(id).length > 0;
    fill(
      this.card.footer,
      element("p", { class: "subject" }, element("strong", {}, title), " ", element("code", { class: "faint" }, name)),
      element("p", { class: "description", tabindex: 0 }, description || "The file does not describe this metric."),
      total && hasParts && facts([["Inclusive", quantity(total[0], unit)], ["Own", quantity(total[1], unit)]]),
      legend("0", "all of its root"),
    );
  }

  /** @returns {Rows} */
  #table() {
    const rows = this.card.rows.map(({ id, depth }) => {
      const { name, title, unit } = this.metrics[id];
      return [name, title, depth, unit, ...(this.#totals.get(id) ?? [null, null])];
    });
    return [["metric", "title", "depth", "unit", "inclusive", "exclusive"], ...rows];
  }
}
