// The controls that all views are made of. Text only ever becomes text nodes.

import { addSvg, placeTooltip, saveCsv, savePng, saveSvg, toSvg } from "./drawing.js";
import { color } from "./theme.js";

/** @import { Picture, Rows } from "./drawing.js" */
/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} [attributes]
 *   A function, such as `onclick`, listens. `false` and `null` leave the attribute out.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null && value !== undefined) made.setAttribute(name, value === true ? "" : String(value));
  }
  fill(made, ...children);
  return made;
}

/**
 * @param {Element} parent
 * @param {...Child} children What it holds from now on.
 * @returns {void}
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** Strokes on a square of 16. */
const ICONS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3.2M8 11.7v.1",
  arrow: "M3 8h10M9 4l4 4-4 4",
  check: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M5.2 8.2l2 2 3.6-4",
  chevron: "M6 4l4 4-4 4",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  collapse: "M4.5 2.5 8 6l3.5-3.5M4.5 13.5 8 10l3.5 3.5",
  copy: "M5.5 5.5h8v8h-8zM3.5 10.5h-1v-8h8v1",
  download: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10",
  expand: "M4.5 6 8 2.5 11.5 6M4.5 10 8 13.5l3.5-3.5",
  flame: "M8 1.8c.3 2.7 4 4.2 4 8.2a4 4 0 0 1-8 0c0-1.5.7-2.6 1.6-3.4.2 1 .6 1.5 1.2 1.7C6.4 5.8 6.7 3.6 8 1.8",
  gauge: "M2.8 12.5a6.2 6.2 0 1 1 10.4 0M8 9.2l2.8-3.2",
  info: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.3v4M8 4.9v.1",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.7h.1M7.95 6.7h.1M11.4 6.7h.1M5.5 9.5h5",
  minus: "M3.5 8h9",
  plus: "M3.5 8h9M8 3.5v9",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2",
  sum: "M12 3H4l4.5 5L4 13h8",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
};

/**
 * @param {keyof ICONS} name
 * @returns {SVGElement}
 */
export function icon(name) {
  const svg = addSvg(null, "svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" });
  addSvg(svg, "path", { d: ICONS[name] });
  return svg;
}

/**
 * @param {keyof ICONS} name
 * @param {string} label For the tooltip and for screen readers.
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
export function iconButton(name, label, action) {
  return element("button", { type: "button", class: "quiet square", title: label, "aria-label": label, onclick: action }, icon(name));
}

/**
 * A list to choose from. Its owner sets `value` from the address.
 * @param {string} label
 * @param {Record<string, string>} options The words for each value.
 * @param {(value: string) => void} choose
 * @returns {HTMLSelectElement}
 */
export function dropdown(label, options, choose) {
  const all = Object.entries(options).map(([value, words]) => element("option", { value }, words));
  return element("select", { "aria-label": label, title: label, onchange: (event) => choose(event.target.value) }, ...all);
}

/**
 * A few buttons of which one is pressed. Its owner calls `show` with the value from the address.
 * @param {string} label
 * @param {Record<string, string>} options The words for each value.
 * @param {(value: string) => void} choose
 * @returns {{root: HTMLElement, show: (value: string) => void}}
 */
export function segments(label, options, choose) {
  const buttons = Object.entries(options).map(([value, words]) => {
    return element("button", { type: "button", value, onclick: () => choose(value) }, words);
  });
  return {
    root: element("div", { class: "segments", role: "group", "aria-label": label }, ...buttons),
    show: (value) => buttons.forEach((it) => it.setAttribute("aria-pressed", String(it.value === value))),
  };
}

/**
 * A button that offers a figure as SVG and PNG, and a table or a figure's numbers as CSV.
 * @param {string} name Of the files, without their extensions.
 * @param {{figure?: () => Picture | Element | null, table?: () => Rows | string | null}} content
 *   Each is asked when the menu opens. `null` leaves its formats out.
 * @returns {HTMLElement}
 */
export function saveMenu(name, content) {
  const menu = element("div", { class: "menu", popover: "auto" });
  /** @type {(format: string, save: () => void) => HTMLElement} */
  const item = (format, save) => {
    return element("button", { type: "button", class: "quiet", onclick: () => (menu.hidePopover(), save()) }, `Save as ${format}`);
  };
  const opener = iconButton("download", `Save ${name.replaceAll("-", " ")}`, () => {
    const [shown, table] = [content.figure?.(), content.table?.()];
    const figure = shown && (shown instanceof Element ? shown : onPaper(shown));
    fill(
      menu,
      figure && item("SVG", () => saveSvg(name, figure instanceof Element ? figure : toSvg(figure))),
      figure && item("PNG", () => savePng(name, figure)),
      table && item("CSV", () => saveCsv(name, table)),
      !figure && !table && "Nothing to save",
    );
    const { right, bottom } = opener.getBoundingClientRect();
    const top = Math.min(bottom + 4, innerHeight - 12 - 30 * menu.childNodes.length);
    Object.assign(menu.style, { right: `${document.documentElement.clientWidth - right}px`, top: `${top}px` });
  });
  opener.popoverTargetElement = menu;
  return element("span", { class: "save" }, opener, menu);
}

/**
 * @param {Picture} picture
 * @returns {Picture} The same with the page's background, without which its text may not show.
 */
function onPaper({ width, height, draw }) {
  return { width, height, draw: (surface) => (surface.rectangle(0, 0, width, height, color("paper")), draw(surface)) };
}

const tip = element("div", { class: "tooltip", role: "status", hidden: true });

/**
 * Shows the page's one tooltip beside a point of the window. Without content, it hides it.
 * @param {{clientX: number, clientY: number}} [point]
 * @param {...Child} content
 * @returns {void}
 */
export function tooltip(point, ...content) {
  if (!tip.isConnected) document.body.append(tip);
  fill(tip, ...content);
  tip.hidden = !point || !tip.hasChildNodes();
  if (point && !tip.hidden) placeTooltip(tip, point);
}
