// The frame of the page: its tabs, and which view is shown.

import { go, link, selection, view } from "./address.js";
import { ask, notice } from "./api.js";
import * as timeline from "./timeline/view.js";
import { applyTheme, toggleTheme } from "./theme.js";
import { dropdown, element, fill, iconButton } from "./widgets.js";

/** @import { Session } from "./api.js" */

/**
 * A view fills `root` when it is first shown, and stays there. While it is shown, `update` is called at
 * once and after each change of the address or the theme.
 * @typedef {(root: HTMLElement, session: Session) => {update: () => void}} Mount
 */

/** @type {Record<string, {title: string, mount: Mount}>} */
const VIEWS = { timeline: { title: "Timeline", mount: timeline.mount } };

/**
 * @param {Session} session
 * @returns {void}
 */
function start(session) {
  const tabs = element("nav", { class: "tabs", "aria-label": "Views" });
  const runs = dropdown("Run", Object.fromEntries(session.runs.map((it, run) => [run, it.input])), (run) => go({ run }));
  const main = element("main");
  const header = element("header", { class: "top" }, tabs, element("span", { class: "spacer" }), runs, iconButton("theme", "Light or dark", toggleTheme));
  fill(document.body, header, element("div", { class: "stage" }, main));
  /** @type {Map<string, {root: HTMLElement, update: () => void}>} */
  const mounted = new Map();
  const follow = () => {
    applyTheme();
    const name = view() in VIEWS ? view() : "timeline";
    fill(tabs, ...Object.entries(VIEWS).map(([view, { title }]) => element("a", { href: link({ view }), "aria-current": view === name && "page" }, title)));
    runs.value = String(selection().run ?? session.runs.length - 1);
    if (!mounted.has(name)) {
      const root = main.appendChild(element("div", { class: `view ${name}` }));
      mounted.set(name, { root, ...VIEWS[name].mount(root, session) });
    }
    mounted.forEach(({ root }, other) => (root.hidden = other !== name));
    mounted.get(name)?.update();
  };
  addEventListener("hashchange", follow);
  follow();
}

applyTheme();
ask("session").then(start, (error) => fill(document.body, notice("failed", "The viewer cannot start", error.message)));
