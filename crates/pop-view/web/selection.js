// The choice of a run, and the bar that shows what is selected in it.

import { go, parameters, selection } from "./address.js";
import { counted, shorten } from "./format.js";
import { dropdown, element, icon, iconButton } from "./widgets.js";

/** @import { Run, Session } from "./api.js" */

/** @type {Record<string, number>} */
const PER_SECOND = { ns: 1e9, us: 1e6, ms: 1e3, s: 1 };

/**
 * @param {Session} session
 * @returns {string[]} For each run its label, else its path without the folders that all share.
 */
export function runNames({ runs }) {
  const paths = runs.map((run) => run.input.split("/").filter(Boolean));
  let shared = 0;
  while (paths.every((steps) => shared + 1 < steps.length && steps[shared] === paths[0][shared])) shared++;
  // A file is mostly called profile.cubex or traces.otf2, so its folder says more.
  if (runs.length === 1) shared = Math.max(0, shared - 1);
  return runs.map((run, place) => (run.label ?? paths[place].slice(shared).join("/")) + (run.is_baseline ? " (baseline)" : ""));
}

/**
 * @param {Session} session
 * @returns {string[]} For each run, the words of its name between those that all share: `4x2` of `heat_4x2_run`.
 */
export function shortNames(session) {
  let names = runNames(session).map((name) => name.split(/(?<=[_./-])/));
  for (const end of [0, -1]) {
    const isShared = () => names.every((words) => words.length > 1 && words.at(end) === names[0].at(end));
    while (isShared()) names = names.map((words) => (end === 0 ? words.slice(1) : words.slice(0, -1)));
  }
  return names.map((words) => words.join("").replace(/[_./-]$/, ""));
}

/**
 * @param {Session} session
 * @param {string} label
 * @param {(run: string) => void} choose
 * @returns {HTMLSelectElement}
 */
export function runChooser(session, label, choose) {
  return dropdown(label, Object.fromEntries(runNames(session).map((name, run) => [run, shorten(name, 60)])), choose);
}

/** @returns {void} */
export function toggleMetrics() {
  go({ metrics: parameters().has("metrics") ? null : 1 });
}

/**
 * @param {string} text Such as `0-3, 8`.
 * @returns {string | undefined} As the address holds it, unless it is no list of ranks.
 */
function readRanks(text) {
  const ranks = text.replaceAll(" ", "");
  return /^\d+(-\d+)?(,\d+(-\d+)?)*$/.test(ranks) ? ranks : undefined;
}

/**
 * @param {string} text Such as `0.5..2` or `500ms..2s`.
 * @returns {string | undefined} In seconds, unless it is no stretch of time.
 */
function readWindow(text) {
  const ends = text.split("..").map((end) => /^\s*([\d.e+-]*)\s*(ns|us|ms|s)?\s*$/.exec(end));
  const [from, to] = ends.map((end) => (end ? Number(end[1]) / PER_SECOND[end[2] ?? "s"] : NaN));
  // `1..200ms` must not be taken to start at one second.
  const isClear = Boolean(ends[0]?.[2]) || from === 0 || [undefined, "s"].includes(ends[1]?.[2]);
  const isOpen = ends[1]?.[1] === "";
  return ends.length === 2 && isClear && from >= 0 && (isOpen || from < to) ? `${from}..${isOpen ? "" : to}` : undefined;
}

/** One part of the selection, with a button that clears it. */
class Part {
  /**
   * @param {string} title
   * @param {string} parameter
   * @param {HTMLElement} content
   */
  constructor(title, parameter, content) {
    this.clear = iconButton("close", `Clear the selected ${title.toLowerCase()}`, () => go({ [parameter]: null }));
    this.root = element("div", { class: `part ${parameter}` }, element("span", { class: "faint" }, title), content, this.clear);
  }

  /**
   * @param {boolean} isSet
   * @returns {void}
   */
  show(isSet) {
    this.root.classList.toggle("set", isSet);
    this.clear.hidden = !isSet;
  }
}

/**
 * @param {string} label
 * @param {string} parameter
 * @param {(text: string) => string | undefined} read
 * @param {string} form What to type.
 * @returns {HTMLInputElement}
 */
function field(label, parameter, read, form) {
  const onchange = () => {
    const value = input.value.trim() ? read(input.value) : null;
    input.setCustomValidity(value === undefined ? `Write it as ${form}` : "");
    if (value === undefined) input.reportValidity();
    else go({ [parameter]: value });
  };
  const input = element("input", { "aria-label": label, title: `Such as ${form}`, placeholder: "all", spellcheck: "false", onchange });
  return input;
}

export class SelectionBar {
  constructor() {
    this.paths = element("span", { class: "names" });
    this.ranks = field("Ranks", "ranks", readRanks, "0-3,8");
    this.window = field("Stretch of time", "window", readWindow, "0.5..2 in seconds, or 10ms..20ms");
    this.parts = [new Part("Call paths", "path", this.paths), new Part("Ranks", "ranks", this.ranks), new Part("Time", "window", this.window)];
    this.metrics = element("button", { type: "button", class: "toggle", onclick: toggleMetrics }, icon("gauge"), "POP metrics of the selection");
    const parts = this.parts.map((it) => it.root);
    this.root = element("section", { class: "selection", "aria-label": "Selection" }, ...parts, element("span", { class: "spacer" }), this.metrics);
  }

  /**
   * @param {Run} run
   * @returns {void}
   */
  update(run) {
    const { paths, ranks, window } = selection();
    this.paths.textContent = paths.length > 1 ? counted(paths.length, "call path") : (paths[0] ?? "all");
    this.paths.title = paths.slice(0, 20).join("\n");
    for (const [input, value] of /** @type {const} */ ([[this.ranks, ranks], [this.window, window]])) {
      input.value = value ?? "";
      input.size = Math.min(30, Math.max(4, input.value.length));
      input.setCustomValidity("");
    }
    [paths.length > 0, ranks !== null, window !== null].forEach((isSet, part) => this.parts[part].show(isSet));
    this.parts[2].root.hidden = !run.has_trace && window === null;
    this.metrics.ariaPressed = String(parameters().has("metrics"));
  }
}
