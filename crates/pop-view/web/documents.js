// Results as the command line lays them out. So a new row or table there needs no change here.

import { browseValues } from "./drawing.js";
import { element, icon, saveMenu, tooltip } from "./widgets.js";

/** @import { Session } from "./api.js" */
/** @typedef {{kind: string, severity: string, message: string}} Warning */

/**
 * @param {string} html From `pop-report`, which escapes all that comes from a measurement.
 * @param {Session} session
 * @param {object} options
 * @param {string} options.name For the file of the first table.
 * @param {HTMLElement} [options.tools] It gets that table's menu, and the table then comes before all else.
 * @param {(key: string) => string} [options.evidence] The link of a metric's row.
 * @returns {HTMLElement}
 */
export function documentOf(html, session, { name, tools, evidence }) {
  const root = element("div", { class: "document" });
  root.innerHTML = html;
  for (const figure of root.querySelectorAll("figure")) {
    const { name: own = name, csv = null } = figure.dataset;
    const picture = figure.querySelector("svg");
    if (picture) browseValues(picture, tooltip);
    const isFirst = figure === root.querySelector("figure.table");
    const menu = saveMenu(isFirst ? name : own, { figure: () => picture, table: () => csv });
    if (isFirst && tools) {
      tools.replaceChildren(menu);
      root.prepend(figure);
    } else {
      figure.prepend(menu);
    }
  }
  for (const row of root.querySelectorAll("tr")) {
    const cells = [...row.cells].filter((cell) => cell.dataset.key);
    const key = cells[0]?.dataset.key ?? "";
    if (!session.keys[key] || cells.some((cell) => cell.dataset.key !== key)) continue;
    const title = row.cells[0];
    title.title = session.keys[key].meaning;
    if (evidence) title.replaceChildren(element("a", { href: evidence(key) }, title.textContent, icon("arrow")));
    for (const cell of cells.filter((it) => session.keys[key].is_efficiency && it.dataset.value)) {
      cell.replaceChildren(element("span", { class: "rated" }, meter(Number(cell.dataset.value)), element("span", {}, cell.textContent)));
    }
  }
  return root;
}

/**
 * @param {number} share
 * @returns {HTMLElement} A bar that is filled so far.
 */
export function meter(share) {
  const bar = element("span", { class: "meter", "aria-hidden": "true" });
  bar.style.setProperty("--share", `${100 * Math.min(1, Math.max(0, share))}%`);
  return bar;
}

/**
 * @param {string} text With names between backticks.
 * @returns {(string | HTMLElement)[]} With those as code, unless a backtick has no partner.
 */
export function sentence(text) {
  const pieces = text.split("`");
  return pieces.length % 2 ? pieces.map((piece, place) => (place % 2 ? element("code", {}, piece) : piece)) : [text];
}

/**
 * @param {Warning} warning
 * @param {...(HTMLElement | string)} more What follows its message.
 * @returns {HTMLElement}
 */
export function warningLine({ message, severity }, ...more) {
  const isSerious = severity === "serious";
  const label = element("strong", {}, isSerious ? "Serious: " : "Caution: ");
  const words = element("p", {}, label, ...sentence(message), ...more);
  return element("div", { class: isSerious ? "doubt serious" : "doubt" }, icon(isSerious ? "alert" : "info"), words);
}

/**
 * @param {string} command
 * @returns {HTMLElement} The command, with a button that copies it.
 */
export function commandLine(command) {
  // A line must not break after an option's dashes.
  const code = element("code", {}, ...command.split(/(?<= )(--\S+)/).map((piece, place) => (place % 2 ? element("span", {}, piece) : piece)));
  const onclick = async () => {
    getSelection()?.selectAllChildren(code);
    await navigator.clipboard.writeText(command).catch(() => {});
  };
  const copy = element("button", { type: "button", class: "quiet square", title: "Copy", "aria-label": "Copy the command", onclick }, icon("copy"));
  return element("div", { class: "command" }, code, copy);
}
