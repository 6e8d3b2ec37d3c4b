// The three trees of a run without their values, and how the address names their nodes.

import { TWIN, inRanges, toRanges } from "../address.js";
import { ask } from "../api.js";
import { numbers } from "./tree-card.js";
import { Tree } from "./tree.js";

/**
 * @typedef {{run: number, window: string | null}} Subject
 * @typedef {{name: string, title: string, description: string, unit: string, parent: number | null, adds_up: boolean}} Metric
 * @typedef {{name: string, readable_name: string, file: string | null, line: number | null}} Region
 * @typedef {[id: number, scope: "inclusive" | "exclusive"][]} Chosen
 * @typedef {[inclusive: number | null, exclusive: number | null]} Scoped
 */

/**
 * @param {Subject} subject
 * @param {AbortSignal} signal
 * @returns {Promise<Outline>}
 */
export async function loadOutline(subject, signal) {
  const metrics = await ask("trees/metrics", subject, signal);
  const all = await ask("trees/outline", subject, signal);
  return { subject, metrics, calls: new Calls(all.regions, all.call_paths), system: new System(all.nodes, all.groups, all.locations) };
}

/** @typedef {{subject: Subject, metrics: Metric[], calls: Calls, system: System}} Outline */

export class Calls {
  /**
   * @param {Region[]} regions
   * @param {[caller: number | null, region: number, parameters: string][]} paths
   */
  constructor(regions, paths) {
    this.regions = regions;
    this.paths = paths;
    this.tree = new Tree(paths.map(([caller]) => caller));
  }

  /**
   * @param {number} id
   * @returns {Region}
   */
  region(id) {
    return this.regions[this.paths[id][1]];
  }

  /**
   * @param {number} id
   * @returns {string}
   */
  name(id) {
    return this.region(id).readable_name + this.paths[id][2];
  }

  /**
   * @param {number} id
   * @returns {string} The names from its root, as the command line takes them.
   */
  pattern(id) {
    return this.tree.path(id).map((step) => `/${this.region(step).name}`).join("");
  }

  /**
   * @param {number} id
   * @returns {string} The call path as the address holds it.
   */
  key(id) {
    const pattern = this.pattern(id);
    const twins = this.#along(pattern);
    return twins.length > 1 ? `${pattern}${TWIN}${twins.indexOf(id)}` : pattern;
  }

  /**
   * @param {number} id
   * @returns {string} Its region, whoever calls it, as the address holds that.
   */
  regionKey(id) {
    const { name, readable_name: readable } = this.region(id);
    const hasTwin = this.regions.some((other) => other.name === name && other.readable_name !== readable);
    return hasTwin ? `${name}${TWIN}${readable}` : name;
  }

  /**
   * @param {string} key
   * @returns {number[]} The call paths that it names.
   */
  find(key) {
    const [text, twin] = key.split(TWIN);
    const found = this.#along(text);
    if (found.length > 0) return twin ? found.slice(Number(twin), Number(twin) + 1) : found;
    return this.tree.all().filter((id) => this.region(id).name === text && (!twin || this.region(id).readable_name === twin));
  }

  /**
   * A name may itself hold a slash, so the pattern cannot be split.
   * @param {string} pattern
   * @returns {number[]}
   */
  #along(pattern) {
    const found = [];
    const waiting = [{ ids: this.tree.roots, start: 0 }];
    for (const { ids, start } of waiting) {
      for (const id of pattern[start] === "/" ? ids : []) {
        const { name } = this.region(id);
        if (!pattern.startsWith(name, start + 1)) continue;
        const end = start + 1 + name.length;
        if (end === pattern.length) found.push(id);
        else waiting.push({ ids: this.tree.children(id), start: end });
      }
    }
    return found.sort((a, b) => a - b);
  }
}

/** The hardware, the processes and the threads as one tree, whose nodes are numbered in that order. */
export class System {
  /**
   * @param {[parent: number | null, name: string][]} nodes
   * @param {[node: number, name: string, rank: number | null][]} groups
   * @param {[group: number, name: string, runsCode: boolean][]} locations
   */
  constructor(nodes, groups, locations) {
    this.groups = groups;
    this.locations = locations;
    this.firstGroup = nodes.length;
    this.firstLocation = nodes.length + groups.length;
    this.names = [...nodes, ...groups, ...locations].map((it) => it[1] || "(no name)");
    this.tree = new Tree([...[...nodes, ...groups].map((it) => it[0]), ...locations.map(([group]) => this.firstGroup + group)]);
  }

  /**
   * @param {number} location
   * @returns {number | null}
   */
  rank(location) {
    return this.groups[this.locations[location][0]][2];
  }

  /**
   * @param {number} location
   * @returns {string} With the name of its process.
   */
  locationName(location) {
    return `${this.names[this.firstGroup + this.locations[location][0]]}, ${this.names[this.firstLocation + location]}`;
  }

  /**
   * @param {Iterable<number>} ids
   * @returns {number[]} The locations at or below these nodes.
   */
  locationsIn(ids) {
    return [...this.tree.subtrees(ids)].map((id) => id - this.firstLocation).filter((location) => location >= 0);
  }

  /**
   * @param {number[]} locations
   * @returns {{ranks: string | null, threads: string | null}} The parameters that select them.
   */
  select(locations) {
    const ranks = toRanges(locations.flatMap((location) => this.rank(location) ?? []));
    const threads = toRanges(locations);
    return { ranks, threads: threads === toRanges(this.selected(ranks, null)) ? null : threads };
  }

  /**
   * @param {string | null} ranks
   * @param {string | null} threads They count only if they are of those ranks, which another view may have changed.
   * @returns {number[]} The selected locations.
   */
  selected(ranks, threads) {
    const some = threads ? numbers(threads, this.locations.length) : [];
    if (some.length > 0 && toRanges(some.flatMap((location) => this.rank(location) ?? [])) === ranks) return some;
    const isSelected = inRanges(ranks);
    return [...this.locations.keys()].filter((location) => isSelected(this.rank(location) ?? -1));
  }
}
