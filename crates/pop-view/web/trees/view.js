// The three linked trees. The selected metrics are shown along the call tree, and those on the selected call
// paths across the system. Selected threads narrow the first two trees in turn.

import { parameters, selection, shownRun } from "../address.js";
import { Pane, notice } from "../api.js";
import { counted, shorten } from "../format.js";
import { element, fill } from "../widgets.js";
import { CallPane } from "./call-pane.js";
import { MetricPane } from "./metric-pane.js";
import { loadOutline } from "./outline.js";
import { SourcePane } from "./source-pane.js";
import { SystemPane } from "./system-pane.js";

/** @import { Session } from "../api.js" */
/** @import { Chosen, Outline } from "./outline.js" */

/**
 * What the selected metrics come to. `words` also says on which threads.
 * @typedef {{metrics: Chosen, name: string, words: string, unit: string, addsUp: boolean, rootTotal: number}} Measure
 */

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @returns {{update: () => void}}
 */
export function mount(root, session) {
  const frame = new Pane("The trees cannot be shown", "fills");
  root.append(frame.root);
  /** @type {Trees | undefined} */
  let trees;
  const update = () => {
    const subject = { run: shownRun(session), window: selection().window };
    frame.load(subject, async (signal) => {
      trees = undefined;
      const outline = await loadOutline(subject, signal);
      if (outline.metrics.length === 0) return frame.empty("There are no metrics", "The file defines none.");
      trees = new Trees(outline, session);
      fill(frame.body, trees.root, trees.missing);
      trees.update();
    });
    trees?.update();
  };
  return { update };
}

class Trees {
  /**
   * @param {Outline} outline
   * @param {Session} session
   */
  constructor(outline, session) {
    this.outline = outline;
    this.metrics = new MetricPane(outline);
    this.calls = new CallPane(outline, session.runs[outline.subject.run].has_trace);
    this.system = new SystemPane(outline);
    this.source = session.has_source ? new SourcePane(outline) : undefined;
    this.root = element("div", { class: "three" }, this.metrics.card.root, this.calls.card.root, this.system.card.root, this.source?.root);
    this.missing = element("div", { class: "pane" });
  }

  /** @returns {void} */
  update() {
    const drawn = this.#draw();
    if (!drawn) return;
    const { measure, paths, locations } = drawn;
    const first = this.calls.load(measure, locations);
    const answers = [first, this.system.load(measure, paths, first), this.metrics.load(locations, first)];
    // Answers that were there already all come at once, and need no drawing again.
    const fresh = answers.filter((answer) => !this.#awaited.has(answer));
    fresh.forEach((answer) => (this.#awaited.add(answer), answer.then(() => this.root.isConnected && this.#draw())));
  }

  /** @type {WeakSet<Promise<void>>} */
  #awaited = new WeakSet();

  /** @returns {{measure: Measure, paths: Chosen, locations: number[]} | undefined} What is selected, if it exists. */
  #draw() {
    const { metrics: all, calls, system } = this.outline;
    const [keys, ranks] = [parameters().getAll("path"), selection().ranks];
    const selected = [...new Set(keys.flatMap((key) => calls.find(key)))];
    const locations = system.selected(ranks, parameters().get("threads"));
    const lacking = keys.length > 0 && selected.length === 0 ? `call path ${shorten(keys[0], 200)}` : ranks && locations.length === 0 && `rank ${ranks}`;
    this.root.hidden = Boolean(lacking);
    this.missing.hidden = !lacking;
    if (lacking) {
      fill(this.missing, notice("empty", "The selection is not in this run", `It has no ${lacking}${this.outline.subject.window ? " in this stretch of time" : ""}. Clear that above.`));
      return undefined;
    }

    const metrics = this.metrics.draw(locations);
    const [[first]] = metrics;
    const name = metrics.map(([id, scope]) => all[id].title + (scope === "exclusive" ? " (own)" : "")).join(" + ");
    const words = `${name} on ${this.#threadsInWords(locations)}`;
    const measure = { metrics, name, words, unit: all[first].unit, addsUp: all[first].adds_up, rootTotal: this.metrics.rootTotal(first) };
    const paths = this.calls.draw(measure, selected);
    this.system.draw(measure, this.#pathsInWords(paths), locations);
    this.source?.show(selected[0]);
    return { measure, paths, locations };
  }

  /**
   * @param {number[]} locations
   * @returns {string}
   */
  #threadsInWords(locations) {
    if (locations.length === 0) return "all threads";
    const { ranks, threads } = this.outline.system.select(locations);
    if (ranks && !threads) return `${/\D/.test(ranks) ? "ranks" : "rank"} ${shorten(ranks, 40)}`;
    return locations.length > 1 ? counted(locations.length, "thread") : this.outline.system.locationName(locations[0]);
  }

  /**
   * @param {Chosen} paths
   * @returns {string}
   */
  #pathsInWords(paths) {
    const names = new Set(paths.map(([id]) => this.outline.calls.name(id)));
    const isOwn = paths.every(([, scope]) => scope === "exclusive");
    if (paths.length === 0) return "the whole program";
    const [name] = names;
    const what = names.size > 1 ? counted(paths.length, "call path") : shorten(name, 120) + (paths.length > 1 ? ` (${paths.length} call paths)` : "");
    return isOwn ? `${what} (own)` : what;
  }
}
