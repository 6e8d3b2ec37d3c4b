// The controls above the rows.

import { go, parameters } from "../address.js";
import { dropdown, element, iconButton, segments } from "../widgets.js";
import { COLORS } from "./state.js";

/** @import { State } from "./state.js" */
/** @import { Timeline } from "./view.js" */

/**
 * @param {State} state
 * @returns {void}
 */
export function toggleCriticalPath({ hasCriticalPath }) {
  go({ critical: hasCriticalPath ? null : 1, lengths: null });
}

export class Controls {
  /**
   * @param {Timeline} view
   * @param {HTMLElement} save
   */
  constructor(view, save) {
    /** @type {(name: string, words: string, action: () => void) => HTMLButtonElement} */
    const toggle = (name, words, action) => element("button", { type: "button", class: "toggle", title: words, onclick: action }, name);
    this.isHybrid = view.trace.isHybrid;
    this.colors = segments("Colour by", COLORS, (color) => go({ color: color === "activity" ? null : color }));
    this.messages = toggle("Messages", "Draw the messages", () => go({ messages: view.state.hasMessages ? 0 : null }));
    this.critical = toggle("Critical path", "Show the chain of work that sets the runtime (c)", () => toggleCriticalPath(view.state));
    this.rows = dropdown("Rows", { "": "Selected ranks", all: "All threads", first: "First threads" }, (rows) => go({ rows: rows || null, top: null }));
    const tools = [
      iconButton("collapse", "Thinner rows ([)", () => view.scaleRows(false)),
      iconButton("expand", "Taller rows (])", () => view.scaleRows(true)),
      iconButton("minus", "Zoom out (-)", () => view.zoom(2)),
      iconButton("plus", "Zoom in (+)", () => view.zoom(0.5)),
      element("button", { type: "button", class: "quiet", title: "Show the whole run (0)", onclick: () => go({ window: null, height: null, top: null }) }, "Fit"),
    ];
    const choices = [this.colors.root, this.messages, this.critical, this.rows];
    this.root = element("header", {}, ...choices, element("span", { class: "spacer" }), element("span", { class: "tools" }, ...tools, save));
  }

  /**
   * @param {State} state
   * @returns {void}
   */
  show({ color, chosen, hasMessages, hasCriticalPath }) {
    this.colors.show(color);
    this.messages.ariaPressed = String(hasMessages);
    this.critical.ariaPressed = String(hasCriticalPath);
    this.rows.value = parameters().get("rows") ?? (chosen ? "" : "all");
    this.rows.options[0].hidden = !chosen;
    this.rows.hidden = !chosen && !this.isHybrid;
  }
}
