// Asking the server, and showing how that goes.

import { element, icon } from "./widgets.js";

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";
/** An answer that comes sooner than so many milliseconds needs no progress bar. */
const PATIENCE = 250;

/**
 * @typedef {{input: string, label: string | null, has_trace: boolean, is_baseline: boolean}} Run
 * @typedef {{title: string, meaning: string, is_efficiency: boolean}} Key
 * @typedef {{runs: Run[], has_source: boolean, keys: Record<string, Key>, models: string[]}} Session
 */

/**
 * @param {string} route
 * @param {object} [question]
 * @param {AbortSignal} [signal] Aborting also stops the server's work on a trace.
 * @returns {Promise<Response>} It fails with the server's reason.
 */
export async function request(route, question = {}, signal = undefined) {
  const address = `api/${route}?token=${encodeURIComponent(TOKEN)}`;
  const response = await fetch(address, { method: "POST", body: JSON.stringify(question), signal }).catch((cause) => {
    signal?.throwIfAborted();
    throw new Error("The server does not answer. Has pop-cli view ended?", { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * As `request`, for an answer in JSON.
 * @param {string} route
 * @param {object} [question]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function ask(route, question = {}, signal = undefined) {
  const answer = await (await request(route, question, signal)).json();
  signal?.throwIfAborted();
  return answer;
}

/**
 * @param {"empty" | "failed"} kind
 * @param {string} title
 * @param {string} [why]
 * @returns {HTMLElement} What stands in place of a view that has nothing to show.
 */
export function notice(kind, title, why = "") {
  const role = kind === "failed" ? "alert" : "status";
  const lines = [element("strong", {}, title), why && element("p", {}, why)];
  return element("div", { class: `notice ${kind}`, role }, icon(kind === "failed" ? "alert" : "info"), ...lines);
}

/** A part of the page that shows answers of the server: their progress, then them or why there are none. */
export class Pane {
  /** @type {AbortController | undefined} */
  #latest;
  /** @type {string | undefined} */
  #question;
  #work = Promise.resolve();

  /**
   * @param {string} failure The title of an error, such as "The call tree cannot be shown".
   * @param {string} [className] Of `body`.
   */
  constructor(failure, className = "") {
    this.failure = failure;
    /** The owner fills this. It is hidden while there is a notice. */
    this.body = element("div", { class: `pane-body ${className}` });
    this.status = element("div", { class: "pane-status" });
    this.root = element("div", { class: "pane" }, this.body, this.status);
  }

  /**
   * Runs `work`, unless `question` is that of the last call. Work that is still under way is aborted.
   * @param {unknown} question All that the result depends on.
   * @param {(signal: AbortSignal) => Promise<void>} work It fills `body`, or calls `empty`, or throws.
   * @returns {Promise<void>} It never fails.
   */
  load(question, work) {
    const text = JSON.stringify(question);
    if (text !== this.#question) {
      this.#question = text;
      this.#work = this.#run(work);
    }
    return this.#work;
  }

  /**
   * @param {(signal: AbortSignal) => Promise<void>} work
   * @returns {Promise<void>}
   */
  async #run(work) {
    this.#latest?.abort();
    const { signal } = (this.#latest = new AbortController());
    const waiting = new AbortController();
    this.#showProgress(AbortSignal.any([signal, waiting.signal]));
    this.root.setAttribute("aria-busy", "true");
    this.#show(null);
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) this.#show(notice("failed", this.failure, /** @type {Error} */ (error).message));
    }
    waiting.abort();
    if (!signal.aborted) this.root.removeAttribute("aria-busy");
  }

  /**
   * @param {string} title
   * @param {string} [why]
   * @param {...HTMLElement} remedies
   * @returns {void}
   */
  empty(title, why, ...remedies) {
    const message = notice("empty", title, why);
    message.append(...remedies);
    this.#show(message);
  }

  /**
   * @param {HTMLElement | null} message
   * @returns {void}
   */
  #show(message) {
    this.body.hidden = message !== null;
    this.status.replaceChildren(message ?? "");
  }

  /**
   * @param {AbortSignal} done
   * @returns {Promise<void>}
   */
  async #showProgress(done) {
    const [bar, words] = [element("progress", { "aria-label": "Progress" }), element("span", {}, "Working")];
    const box = element("div", { class: "progress", role: "status" }, words, bar);
    done.addEventListener("abort", () => box.remove());
    for (;;) {
      await new Promise((wake) => setTimeout(wake, PATIENCE));
      if (done.aborted) return;
      if (!box.isConnected) this.status.append(box);
      /** @type {{name: string, share: number | null} | null} */
      const stage = await ask("progress").catch(() => null);
      words.textContent = stage?.name ?? "Working";
      if (typeof stage?.share === "number") bar.value = stage.share;
      else bar.removeAttribute("value");
    }
  }
}
