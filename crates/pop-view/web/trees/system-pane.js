// The system: as a tree, as a heat map, or as the distribution of its threads' values.

import { go, parameters, toRanges } from "../address.js";
import { ask } from "../api.js";
import { counted, percent, quantity } from "../format.js";
import { element, fill, segments } from "../widgets.js";
import { Chart } from "./chart.js";
import { distribution } from "./distribution.js";
import { heatMap } from "./heat-map.js";
import { TreeCard, facts, largest, legend } from "./tree-card.js";
import { Tree } from "./tree.js";

/** @import { Rows } from "../drawing.js" */
/** @import { Chosen, Outline } from "./outline.js" */
/** @import { Measure } from "./view.js" */

/** With more threads than this, a tree shows too few of them at once. */
const FEW_THREADS = 64;
const FORMS = { tree: "Tree", map: "Heat map", distribution: "Distribution" };

/**
 * @param {number} least
 * @param {number} most
 * @param {string} unit
 * @returns {(value: number) => string} With more digits than usual, where only those tell times from each other.
 */
function formatApart(least, most, unit) {
  const digits = 2 + Math.ceil(Math.log10(Math.abs(most) / (most - least)));
  return (value) => (unit === "sec" && digits > 4 && digits <= 8 ? `${value.toPrecision(digits)} s` : quantity(value, unit));
}

export class SystemPane {
  /** @type {(number | null)[]} For each node of the tree. */
  #values = [];
  /** @type {number[]} The rows that were last picked, as the address holds only their threads. */
  #picked = [];

  /** @param {Outline} outline */
  constructor({ subject, system }) {
    this.subject = subject;
    this.system = system;
    this.form = segments("Form of the system", FORMS, (form) => go({ system: form }));
    this.chart = new Chart((locations) => go(system.select(locations)));
    this.card = new TreeCard({
      name: "system",
      title: "System",
      label: "threads",
      modes: { absolute: "Values", selection: "% of total", peers: "% of largest" },
      orders: { file: "By rank", value: "By value", name: "By name" },
      controls: [this.form.root, element("span", { class: "spacer" })],
      saved: { table: () => this.#table(), figure: () => (this.chart.root.hidden ? null : this.chart.picture()) },
    });
    this.card.pane.body.append(this.chart.root);
  }

  /**
   * @param {Measure} measure
   * @param {string} where The selected call paths in words.
   * @param {number[]} locations The selected ones.
   * @returns {void}
   */
  draw({ name: metric, unit, addsUp }, where, locations) {
    const { system, card } = this;
    const [values, isFew] = [this.#values, system.locations.length <= FEW_THREADS];
    const given = parameters().get("system") ?? "";
    const form = given in FORMS ? given : isFew ? "tree" : "map";
    this.form.show(form);
    this.chart.root.hidden = form === "tree";
    card.list.root.hidden = card.folding.hidden = card.orders.hidden = form !== "tree";
    card.toolbar.classList.toggle("no-search", form !== "tree");

    const levels = [values.slice(0, system.firstGroup), values.slice(system.firstGroup, system.firstLocation), values.slice(system.firstLocation)];
    const peers = levels.map(largest);
    const total = levels[2].reduce((/** @type {number} */ sum, value) => sum + (value ?? 0), 0);
    /** @type {(level: number) => number | undefined} */
    const whole = (level) => ({ selection: addsUp ? total : undefined, peers: peers[level] })[card.mode()];
    // Sensors have a place in the system too, and would count as threads that do nothing.
    const threads = levels[2].flatMap((value, location) => (value !== null && (value !== 0 || system.locations[location][2]) ? [{ location, value }] : []));
    const sorted = threads.map((it) => it.value).sort((a, b) => a - b);
    const [exact, threadsWhole] = [formatApart(sorted[0], sorted[sorted.length - 1], unit), whole(2)];
    /** @type {(value: number) => string} */
    const format = (value) => (threadsWhole ? percent(value / threadsWhole) : exact(value));
    const words = `${metric} in ${where}`;

    if (form === "tree") {
      card.show({
        tree: system.tree,
        name: (id) => system.names[id],
        selected: this.#nodesOf(locations),
        select: (ids) => system.select(system.locationsIn((this.#picked = ids))),
        usual: () => system.tree.all().filter((id) => id < system.firstGroup || (isFew && system.tree.children(id).length > 1)),
        size: (id) => values[id] ?? 0,
        cells: (id) => {
          const level = Number(id >= system.firstGroup) + Number(id >= system.firstLocation);
          return card.valueCells(id, { value: values[id], unit, full: peers[level], whole: whole(level) });
        },
      });
    } else {
      card.noMatch.hidden = true;
      this.chart.picked = locations;
      const data = { system, threads, format, selected: new Set(locations), title: words };
      this.chart.show(FORMS[/** @type {"map"} */ (form)], (width, height) => (form === "map" ? heatMap : distribution)(data, width, height));
    }

    const mean = sorted.reduce((sum, value) => sum + value, 0) / sorted.length;
    const top = threads.find((it) => it.value === sorted.at(-1));
    fill(
      card.footer,
      element("p", { class: "subject" }, element("strong", {}, counted(threads.length, "thread")), top && top.value !== sorted[0] && element("span", { class: "faint" }, ` most on ${system.locationName(top.location)}`)),
      element("p", { class: "description" }, `${words}.`),
      top && facts([["Min", exact(sorted[0])], ["Mean", exact(mean)], ["Max", exact(top.value)]]),
      form === "tree" && legend("0", "the largest of its kind"),
    );
  }

  /**
   * @param {number[]} locations
   * @returns {number[]} The rows to mark: those picked, else each process of which all are selected, and the other locations.
   */
  #nodesOf(locations) {
    if (toRanges(this.system.locationsIn(this.#picked)) === toRanges(locations)) return this.#picked;
    const { tree, firstLocation } = this.system;
    const ids = new Set(locations.map((location) => firstLocation + location));
    const groups = new Set([...ids].map((id) => tree.parents[id] ?? 0));
    return [...groups].flatMap((group) => {
      const chosen = tree.children(group).filter((id) => ids.has(id));
      return chosen.length === tree.children(group).length ? [group] : chosen;
    });
  }

  /**
   * @param {Measure} measure
   * @param {Chosen} paths
   * @param {Promise<void>} before The call tree's answer, which the server need then not work out twice.
   * @returns {Promise<void>}
   */
  load({ metrics }, paths, before) {
    const question = { ...this.subject, metrics, call_paths: paths, is_flat: parameters().has("flat") };
    return this.card.pane.load(question, async (signal) => {
      await before;
      const { nodes, groups, locations } = await ask("trees/system", question, signal);
      this.#values = [...nodes, ...groups, ...locations];
      if (locations.length === 0) this.card.pane.empty("There are no threads", "The file defines none.");
    });
  }

  /** @returns {Rows} */
  #table() {
    const { tree, names, firstGroup, firstLocation, groups } = this.system;
    const rows = Tree.walk((id) => tree.children(id), tree.roots).map(({ id, depth }) => {
      const kind = id >= firstLocation ? "location" : id >= firstGroup ? "process" : "node";
      const rank = id >= firstLocation ? this.system.rank(id - firstLocation) : groups[id - firstGroup]?.[2];
      return [kind, depth, names[id], rank, this.#values[id]];
    });
    return [["kind", "depth", "name", "rank", "value"], ...rows];
  }
}
