// The frame of the page: its tabs and keys, and which view is shown.

import { go, link, parameters, shownRun, view } from "./address.js";
import { ask, notice } from "./api.js";
import * as difference from "./difference.js";
import { showHelp } from "./help.js";
import { MetricsPanel } from "./metrics.js";
import * as overview from "./overview.js";
import * as scaling from "./scaling.js";
import { SelectionBar, runChooser, runNames, toggleMetrics } from "./selection.js";
import { applyTheme, toggleTheme } from "./theme.js";
import * as timeline from "./timeline/view.js";
import * as trees from "./trees/view.js";
import { element, fill, iconButton, tooltip } from "./widgets.js";

/** @import { Session } from "./api.js" */

/**
 * A view fills `root` when it is first shown, and stays there. While it is shown, `update` is called at
 * once and after each change of the address or the theme.
 * @typedef {(root: HTMLElement, session: Session) => {update: () => void}} Mount
 *
 * `about` says whether it shows one whole run, the selection in one, or several runs.
 * @typedef {{name: string, title: string, mount: Mount, about: "run" | "selection" | "runs"}} View
 */

/** @type {View[]} */
const VIEWS = [
  { name: "overview", title: "Overview", mount: overview.mount, about: "run" },
  { name: "trees", title: "Trees", mount: trees.mount, about: "selection" },
  { name: "timeline", title: "Timeline", mount: timeline.mount, about: "selection" },
  { name: "scaling", title: "Scaling", mount: scaling.mount, about: "runs" },
  { name: "difference", title: "Difference", mount: difference.mount, about: "runs" },
];

/**
 * @param {Session} session
 * @returns {void}
 */
function start(session) {
  const views = VIEWS.filter((it) => it.about !== "runs" || session.runs.length > 1);
  const tabs = views.map(({ title }) => element("a", {}, title));
  const runs = runChooser(session, "Run", (run) => go({ run }));
  const [bar, panel, main] = [new SelectionBar(), new MetricsPanel(session), element("main")];
  const header = element(
    "header",
    { class: "top" },
    element("span", { class: "brand" }, element("img", { src: "icon.svg", alt: "" }), "POP viewer"),
    element("nav", { class: "tabs", "aria-label": "Views" }, ...tabs),
    element("span", { class: "spacer" }),
    session.runs.length > 1 ? runs : element("span", { class: "input", title: session.runs[0].input }, runNames(session)[0]),
    iconButton("theme", "Light or dark (t)", toggleTheme),
    iconButton("keyboard", "Keys (?)", showHelp),
  );
  fill(document.body, header, bar.root, element("div", { class: "stage" }, main, panel.root));

  /** @type {Map<View, {root: HTMLElement, update: () => void}>} */
  const mounted = new Map();
  const follow = () => {
    applyTheme();
    tooltip();
    const [shown, run] = [views.find((it) => it.name === view()) ?? views[0], shownRun(session)];
    document.title = `${shown.title} · ${runNames(session)[run]} · POP viewer`;
    views.forEach((it, place) => {
      tabs[place].href = link({ view: it.name });
      tabs[place].ariaCurrent = it === shown ? "page" : null;
    });
    runs.value = String(run);
    runs.hidden = shown.about === "runs";
    bar.root.hidden = shown.about !== "selection";
    panel.root.hidden = bar.root.hidden || !parameters().has("metrics");
    bar.update(session.runs[run]);
    if (!mounted.has(shown)) {
      const root = main.appendChild(element("div", { class: `view ${shown.name}` }));
      mounted.set(shown, { root, ...shown.mount(root, session) });
    }
    mounted.forEach(({ root }, other) => (root.hidden = other !== shown));
    mounted.get(shown)?.update();
    if (!panel.root.hidden) panel.update();
  };
  addEventListener("hashchange", follow);
  addEventListener("keydown", (event) => obey(event, views));
  follow();
}

/**
 * @param {KeyboardEvent} event
 * @param {View[]} views
 * @returns {void}
 */
function obey(event, views) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select, dialog *");
  if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {Record<string, () => void>} */
  const actions = { m: toggleMetrics, t: toggleTheme, "?": showHelp };
  views.forEach(({ name }, place) => (actions[place + 1] = () => go({ view: name })));
  actions["/"] = () => {
    const card = document.activeElement?.closest(".card") ?? document.querySelector(".view:not([hidden]) .card.call");
    /** @type {HTMLElement | null | undefined} */ (card?.querySelector("[type=search]"))?.focus();
  };
  if (!(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
}

applyTheme();
ask("session").then(start, (error) => fill(document.body, notice("failed", "The viewer cannot start", error.message)));
