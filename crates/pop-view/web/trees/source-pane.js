// The source lines of the selected call path.

import { Pane, ask } from "../api.js";
import { element, fill } from "../widgets.js";

/** @import { Outline } from "./outline.js" */

export class SourcePane {
  /** @param {Outline} outline */
  constructor({ subject, calls }) {
    this.subject = subject;
    this.calls = calls;
    this.place = element("span", { class: "faint focus" });
    this.pane = new Pane("The source cannot be shown", "scrolls listing");
    this.pane.body.tabIndex = 0;
    const header = element("header", {}, element("h2", {}, "Source"), this.place);
    this.root = element("section", { class: "card source", "aria-label": "Source" }, header, this.pane.root);
  }

  /**
   * @param {number | undefined} selected A call path.
   * @returns {void}
   */
  show(selected) {
    const { calls, pane } = this;
    this.root.hidden = selected === undefined;
    if (selected === undefined) return;
    // An MPI call has no source of its own, so that of its caller stands in.
    const id = calls.tree.path(selected).reverse().find((step) => calls.region(step).file);
    pane.load(selected, async (signal) => {
      fill(this.place);
      if (id === undefined) return pane.empty("There is no source", "The measurement names no file for this call path or its callers.");
      /** @type {{path: string, text: string, first: number | null, last: number | null, unavailable?: string}} */
      const { path, text, first, last, unavailable } = await ask("trees/source", { ...this.subject, region: calls.paths[id][1] }, signal);
      if (unavailable) return pane.empty("The source is not there", unavailable);
      fill(this.place, element("code", {}, first ? `${path}:${first}` : path), id !== selected && ` in its caller ${calls.name(id)}`);
      const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
      const [from, to] = first ? [first - 1, Math.max(first, last ?? 0)] : [0, 0];
      /** @type {(start: number, end?: number) => string} */
      const stretch = (start, end) => lines.slice(start, end).map((line) => `${line}\n`).join("");
      const marked = element("mark", {}, stretch(from, to));
      const numbers = element("pre", { class: "faint", "aria-hidden": "true" }, lines.map((_, place) => place + 1).join("\n"));
      fill(pane.body, numbers, element("pre", {}, stretch(0, from), marked, stretch(to)));
      pane.body.scrollTop = marked.offsetTop - 20;
    });
  }
}
