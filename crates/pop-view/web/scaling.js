// The efficiencies of all runs side by side.

import { Pane, ask } from "./api.js";
import { documentOf, warningLine } from "./documents.js";
import { element, fill } from "./widgets.js";

/** @import { Session } from "./api.js" */
/** @import { Warning } from "./documents.js" */

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @returns {{update: () => void}}
 */
export function mount(root, session) {
  const pane = new Pane("The runs cannot be compared", "sheet");
  root.append(pane.root);
  /** @type {(title: string, ...content: HTMLElement[]) => HTMLElement} */
  const card = (title, ...content) => {
    const header = element("header", {}, element("h2", {}, title));
    return element("section", { class: "card", "aria-label": title }, header, element("div", { class: "padded" }, ...content));
  };
  /** @type {(signal: AbortSignal) => Promise<void>} */
  const show = async (signal) => {
    /** @type {{html: string, charts: string, warnings: [Warning, string[]][]}} */
    const { html, charts, warnings } = await ask("scaling", {}, signal);
    const doubts = warnings.map(([warning, labels]) => warningLine({ ...warning, message: `${labels.join(", ")}: ${warning.message}` }));
    const table = card("Scaling table", documentOf(html, session, { name: "scaling" }), ...doubts);
    const figures = charts && card("Charts", documentOf(charts, session, { name: "scaling" }));
    fill(pane.body, element("div", { class: "side-by-side" }, table, figures));
  };
  return { update: () => pane.load(null, show) };
}
