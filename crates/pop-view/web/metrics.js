// The panel with the POP metrics of the selection.

import { go, parameters, selection, shownRun } from "./address.js";
import { Pane, ask } from "./api.js";
import { commandLine, documentOf, warningLine } from "./documents.js";
import { toggleMetrics } from "./selection.js";
import { dropdown, element, fill, iconButton } from "./widgets.js";

/** @import { Session } from "./api.js" */
/** @import { Warning } from "./documents.js" */

/** Each stretch of time is an analysis of the trace, so a zoom must rest for so many milliseconds. */
const REST = 300;

export class MetricsPanel {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.pane = new Pane("The selection has no POP metrics", "scrolls");
    const models = Object.fromEntries(session.models.map((name) => [name, `${name[0].toUpperCase()}${name.slice(1)} model`]));
    this.model = dropdown("Model", { "": "Default model", ...models }, (model) => go({ model: model || null }));
    this.skipInit = element("input", { type: "checkbox", onchange: () => go({ "skip-init": this.skipInit.checked ? 1 : null }) });
    this.tools = element("span", { class: "tools" });
    const title = element("h2", {}, "POP metrics of the selection");
    this.root = element(
      "aside",
      { class: "card metrics", "aria-label": "POP metrics of the selection" },
      element("header", {}, title, element("span", { class: "spacer" }), this.tools, iconButton("close", "Close the POP metrics", toggleMetrics)),
      element("div", { class: "toolbar" }, this.model, element("label", {}, this.skipInit, "Without MPI's start-up")),
      this.pane.root,
    );
  }

  /** @returns {void} */
  update() {
    const { paths, ranks, window } = selection();
    const [model, skipInit] = [parameters().get("model"), parameters().has("skip-init")];
    this.model.value = model ?? "";
    this.skipInit.checked = skipInit;
    const question = { run: shownRun(this.session), window, regions: paths, ranks, model, skip_init: skipInit };
    this.pane.load(question, async (signal) => {
      fill(this.tools);
      if (window) await new Promise((wake) => setTimeout(wake, REST));
      /** @type {{html: string, command: string, warnings: Warning[]}} */
      const { html, command, warnings } = await ask("metrics", question, signal);
      fill(
        this.pane.body,
        commandLine(command),
        documentOf(html, this.session, { name: "selection-metrics", tools: this.tools }),
        paths.length > 0 && element("p", { class: "footnote" }, "A call path counts with all that it calls, and with any other that has the same names."),
        ranks !== null && element("p", { class: "footnote" }, "A rank counts with all its threads."),
        ...warnings.map((warning) => warningLine(warning)),
      );
    });
  }
}
