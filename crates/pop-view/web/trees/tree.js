// The shape of a tree whose nodes are the numbers from 0.

export class Tree {
  /** @param {(number | null)[]} parents For each node. */
  constructor(parents) {
    this.parents = parents;
    /** @type {number[]} */
    this.roots = [];
    /** @type {(number[] | undefined)[]} */
    this.below = new Array(parents.length);
    parents.forEach((parent, id) => (parent === null ? this.roots : (this.below[parent] ??= [])).push(id));
  }

  /** @returns {number[]} */
  all() {
    return [...this.parents.keys()];
  }

  /**
   * @param {number} id
   * @returns {number[]}
   */
  children(id) {
    return this.below[id] ?? [];
  }

  /**
   * @param {number} id
   * @returns {number[]} From its root to it.
   */
  path(id) {
    const path = [];
    for (let /** @type {number | null} */ at = id; at !== null; at = this.parents[at]) path.push(at);
    return path.reverse();
  }

  /**
   * @param {Iterable<number>} ids
   * @returns {Set<number>} All above any of them.
   */
  ancestors(ids) {
    const found = new Set();
    for (const id of ids) {
      for (let at = this.parents[id]; at !== null && !found.has(at); at = this.parents[at]) found.add(at);
    }
    return found;
  }

  /**
   * @param {Iterable<number>} ids
   * @returns {Set<number>} They, and all below them.
   */
  subtrees(ids) {
    const found = new Set(ids);
    for (const id of found) this.children(id).forEach((child) => found.add(child));
    return found;
  }

  /**
   * @param {(id: number) => number[]} children Those of a node to go on to, in their order.
   * @param {number[]} roots
   * @returns {{id: number, depth: number}[]} In pre-order.
   */
  static walk(children, roots) {
    const rows = [];
    const waiting = roots.map((id) => ({ id, depth: 0 })).reverse();
    for (let row = waiting.pop(); row; row = waiting.pop()) {
      rows.push(row);
      const below = children(row.id);
      for (let place = below.length - 1; place >= 0; place--) waiting.push({ id: below[place], depth: row.depth + 1 });
    }
    return rows;
  }
}
