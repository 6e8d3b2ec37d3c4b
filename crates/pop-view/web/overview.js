// The first view: the efficiencies, whether to trust them, and the findings.

import { go, parameters, shownRun } from "./address.js";
import { Pane, ask } from "./api.js";
import { commandLine, documentOf, meter, warningLine } from "./documents.js";
import { evidenceOfDoubt, evidenceOfMetric } from "./evidence.js";
import { findingCard, untimedCard } from "./findings.js";
import { count, counted, percent, seconds, shorten } from "./format.js";
import { element, fill, icon, saveMenu } from "./widgets.js";

/** @import { Session } from "./api.js" */
/** @import { Warning } from "./documents.js" */
/** @import { Finding, Untimed } from "./findings.js" */

/**
 * As in `pop-cli metrics --format json`.
 * @typedef {{processes: number, threads: number, focus: string | null, metrics: Record<string, number | null>}} Assessment
 * @typedef {{findings: Finding[], untimed_findings?: Untimed[], outside: {findings: Finding[]} | null}} Found
 */

/**
 * @param {HTMLElement} root
 * @param {Session} session
 * @returns {{update: () => void}}
 */
export function mount(root, session) {
  const frame = new Pane("The measurement cannot be read", "sheet");
  root.append(frame.root);
  /** @type {Overview | undefined} */
  let overview;
  const update = async () => {
    const run = shownRun(session);
    // The links hold the theme, so they are made again with it.
    await frame.load([run, parameters().get("theme")], async (signal) => {
      overview = undefined;
      /** @type {{name: string}[]} */
      const metrics = await ask("trees/metrics", { run }, signal);
      overview = new Overview(session, run, metrics.map((it) => it.name));
      fill(frame.body, overview.tiles, overview.columns);
    });
    overview?.showFindings(parameters().has("predict"));
  };
  return { update };
}

class Overview {
  /**
   * @param {Session} session
   * @param {number} run
   * @param {string[]} metrics The names of those in its trees.
   */
  constructor(session, run, metrics) {
    this.session = session;
    this.run = run;
    this.metrics = metrics;
    this.hasTrace = session.runs[run].has_trace;
    this.efficiencies = new Pane("There are no efficiencies", "padded");
    this.trust = new Pane("The measurement cannot be checked", "padded");
    this.findings = new Pane("There are no findings");
    this.verdict = element("span", { class: "verdict" });
    this.focus = element("span", { class: "faint focus" });
    this.tools = element("span", { class: "tools" });
    this.tableTools = element("span", { class: "tools" });
    /** @type {(title: string, pane: Pane, ...more: HTMLElement[]) => HTMLElement} */
    const card = (title, pane, ...more) => {
      return element("section", { class: "card", "aria-label": title }, element("header", {}, element("h2", {}, title), ...more), pane.root);
    };
    this.tiles = element("dl", { class: "tiles" });
    this.columns = element(
      "div",
      { class: "halves" },
      card("Efficiencies", this.efficiencies, element("span", { class: "faint focus" }, "each leads to its evidence"), this.tableTools),
      element("div", { class: "stack" }, card("Trust", this.trust, this.verdict), card("Findings", this.findings, this.focus, this.tools)),
    );
    this.efficiencies.load(run, (signal) => this.#showEfficiencies(signal));
    this.trust.load(run, (signal) => this.#showTrust(signal));
  }

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async #showEfficiencies(signal) {
    /** @type {{html: string, command: string, run: Assessment}} */
    const { html, command, run } = await ask("metrics", { run: this.run }, signal);
    const evidence = (/** @type {string} */ key) => evidenceOfMetric(key, this.metrics);
    const table = documentOf(html, this.session, { name: "efficiencies", tools: this.tableTools, evidence });
    fill(this.efficiencies.body, table, commandLine(command));
    this.tiles.classList.toggle("poor", table.querySelector("[data-key=parallel_efficiency].poor") !== null);

    const { parallel_efficiency: efficiency, runtime, ipc } = run.metrics;
    /** @type {(title: string, value: string, ...below: (string | HTMLElement)[]) => HTMLElement} */
    const tile = (title, value, ...below) => {
      return element("div", { class: "card" }, element("dt", {}, title), element("dd", {}, element("strong", {}, value), element("span", {}, ...below)));
    };
    const isKnown = typeof efficiency === "number";
    fill(
      this.tiles,
      tile("Parallel efficiency", isKnown ? percent(efficiency) : "n/a", isKnown ? meter(efficiency) : ""),
      tile("Runtime", typeof runtime === "number" ? seconds(runtime) : "n/a", run.focus ? shorten(run.focus, 60) : "the whole run"),
      tile("Threads", count(run.threads), `in ${counted(run.processes, "rank")}`),
      typeof ipc === "number" && tile("IPC", ipc.toFixed(2), "instructions per cycle"),
    );
  }

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  async #showTrust(signal) {
    /** @type {{trusted: boolean, traces: number, warnings: Warning[]}} */
    const { trusted, traces, warnings } = await ask("check", { run: this.run }, signal);
    const care = warnings.length > 0 ? "Can be trusted, with care" : "No problem found";
    fill(this.verdict, icon(trusted ? "check" : "alert"), trusted ? care : "Some numbers cannot be trusted");
    this.verdict.classList.add(trusted ? "good" : "poor");
    const lines = warnings.map((warning) => {
      const evidence = evidenceOfDoubt(warning.kind, this.metrics, this.hasTrace);
      return warningLine(warning, ...(evidence ? [". ", element("a", { href: evidence.href }, evidence.words)] : []));
    });
    const scope = traces > 0 ? "Files, messages, clocks, nesting, counters and overhead were looked at." : "There is no trace, so only times, visits and counters were looked at.";
    fill(this.trust.body, ...lines, (traces === 0 || lines.length === 0) && element("p", { class: "faint" }, scope));
  }

  /**
   * @param {boolean} predict
   * @returns {void}
   */
  showFindings(predict) {
    this.findings.load(predict, async (signal) => {
      /** @type {{focus: string, html: string, no_gains: string | null, short_names: [string, string][], run: Found}} */
      const { focus, html, no_gains: noGains, short_names: names, run } = await ask("findings", { run: this.run, predict }, signal);
      const [outside, untimed] = [run.outside?.findings ?? [], run.untimed_findings ?? []];
      const context = { hasTrace: this.hasTrace, shortNames: new Map(names) };
      this.focus.textContent = this.focus.title = `in ${focus}`;
      const canPredict = this.hasTrace && !predict && run.findings.length > 0;
      const title = "Replay the trace without each fault";
      const table = () => [
        ["kind", "title", "in_focus", "time_at_stake", "share", "share_of_run", "predicted_gain", "path"],
        ...[...run.findings, ...outside].map((it) => {
          return [it.kind, it.title, String(!outside.includes(it)), it.time_at_stake, it.share, it.share_of_run, it.predicted_gain, it.places[0]?.path];
        }),
        ...untimed.map((it) => [it.kind, it.title, "true", null, null, null, null, null]),
      ];
      fill(
        this.tools,
        canPredict && element("button", { type: "button", title, onclick: () => go({ predict: 1 }) }, "Predict the gains"),
        saveMenu("findings", { table }),
      );
      const losses = documentOf(html, this.session, { name: "losses" });
      losses.classList.add("padded");
      fill(
        this.findings.body,
        noGains && element("p", { class: "padded faint" }, `No gains are predicted: ${noGains}`),
        ...run.findings.map((finding, place) => findingCard(finding, String(place + 1), context)),
        ...untimed.map((finding) => untimedCard(finding, evidenceOfMetric(finding.metric, this.metrics))),
        losses,
        outside.length > 0 && element("h3", { class: "divider" }, "Outside the focus"),
        ...outside.map((finding) => findingCard(finding, "·", context)),
      );
    });
  }
}
