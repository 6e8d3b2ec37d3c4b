// The picked call.

import { go, link } from "../address.js";
import { Pane } from "../api.js";
import { formatTime } from "../drawing.js";
import { bytes, counted, seconds, shorten } from "../format.js";
import { element, fill, icon } from "../widgets.js";

/** @import { Rows } from "../drawing.js" */
/** @import { Child } from "../widgets.js" */
/** @import { State, Stretch, Trace } from "./state.js" */

/**
 * @typedef {{metric: string, title: string, region: number, path: string, location: number, times: Stretch, seconds: number, delayer: number | null}} Wait
 * @typedef {{kind: keyof TRANSFERS | null, rank: number | null, bytes: number, times: Stretch}} Moved
 *
 * @typedef {object} Call Its lists are `null` if they would be too long.
 * @property {number} depth
 * @property {string} readable_name
 * @property {string | null} file
 * @property {number | null} line
 * @property {string} path
 * @property {[title: string, seconds: number][]} waiting
 * @property {Wait[] | null} waits
 * @property {Moved[] | null} sent
 * @property {Moved[] | null} received
 * @property {Moved[] | null} transfers
 *
 * @typedef {object} Picked
 * @property {[region: number, times: Stretch][]} stack
 * @property {Call | null} call
 * @property {Moved | null} copy
 * @property {{seconds: number, ipc: number | null, phase: number | null} | null} burst
 * @property {(number | null)[]} neighbours
 *
 * @typedef {[label: string, words: string, target?: string]} Fact
 */

const TRANSFERS = {
  collective_sent: "Gives",
  collective_received: "Gets",
  put: "Puts",
  get: "Gets",
  file_read: "Reads",
  file_write: "Writes",
  copy_to_device: "Copy to the device",
  copy_to_host: "Copy to the host",
  copy: "Copy",
};

/** So many messages of a call are listed one by one. */
const FEW = 8;

const HINTS = [
  ["Click", "a call to see what it does"],
  ["Drag", "to zoom to a stretch"],
  ["Wheel", "to zoom in and out"],
  ["Shift", "with either, to move"],
  ["?", "for the keys"],
];

/**
 * @param {Trace} trace
 * @param {Wait} wait
 * @returns {string} A link to the call in which the late thread was until it came.
 */
function causeOf(trace, { delayer, times }) {
  return link({ thread: delayer, at: trace.toMoment(Math.max(0, times[1] - trace.outline.tick)), depth: null, waits: null, rows: "all" });
}

/**
 * @param {Stretch} times
 * @returns {number[]} With some room on either side.
 */
export function around([from, to]) {
  return [from - (to - from) / 6, to + (to - from) / 6];
}

export class Details {
  pane = new Pane("The call cannot be shown", "scrolls details");
  /** @type {Fact[]} */
  #facts = [];

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
  }

  /** @returns {Rows | null} */
  table() {
    return this.#facts.length > 0 ? [["fact", "value"], ...this.#facts.map(([label, words]) => [label, words])] : null;
  }

  /**
   * Its links hold the present address, so it is filled anew at each change.
   * @param {State} state
   * @param {Picked | undefined} picked
   * @returns {void}
   */
  show({ thread }, picked) {
    const { body } = this.pane;
    this.#facts = [];
    if (!picked) return fill(body, element("dl", { class: "hints" }, ...HINTS.flatMap(([key, words]) => [element("dt", {}, element("kbd", {}, key)), element("dd", {}, words)])));

    const { stack, call, copy } = picked;
    const times = call ? stack[call.depth][1] : copy?.times;
    const name = call?.readable_name ?? (copy?.kind ? TRANSFERS[copy.kind] : "Idle");
    this.#facts = [["Thread", this.trace.name(thread)], ...(times ? this.#describe(picked, times) : [])];
    /** @type {(fact: Fact) => Child[]} */
    const fact = ([label, words, href]) => [element("dt", {}, label), element("dd", {}, href ? element("a", { href }, words) : words)];
    /** @type {(frame: Picked["stack"][number], depth: number) => Child} */
    const frame = ([region, [from, to]], depth) => {
      const [full, short] = this.trace.outline.regions[region];
      const target = { href: link({ depth }), title: shorten(full, 500), "aria-current": depth === call?.depth && "true" };
      return element("li", {}, element("a", target, element("span", { class: "name" }, short), element("span", { class: "faint" }, seconds(to - from))));
    };
    const metric = call?.waits?.[0]?.metric ?? null;
    fill(
      body,
      element("h3", { title: shorten(name, 2000) }, shorten(name, 160)),
      call?.file && element("code", { class: "faint", title: call.file }, `${call.file.split("/").pop()}${call.line ? `:${call.line}` : ""}`),
      element("dl", { class: "told" }, ...this.#facts.flatMap(fact)),
      times &&
        element(
          "div",
          { class: "actions" },
          element("button", { type: "button", onclick: () => go({ window: this.trace.toWindow(around(times)) }) }, icon("search"), "Zoom to it"),
          call && element("a", { class: "button", href: link({ view: "trees", path: [call.path], metric, window: null }) }, "In the call tree", icon("arrow")),
        ),
      stack.length > 1 && element("ol", { class: "callers", "aria-label": "Open calls" }, ...stack.map(frame).reverse()),
    );
    if (call) this.#facts.unshift(["Name", name], ["Call path", call.path]);
  }

  /**
   * @param {Picked} picked
   * @param {Stretch} times
   * @returns {Fact[]}
   */
  #describe({ call, copy, burst }, [from, to]) {
    const { trace } = this;
    /** @type {Fact[]} */
    const facts = [
      ["Start", formatTime(from, Math.max(trace.outline.tick, (to - from) / 1000), from)],
      ["Duration", seconds(to - from)],
    ];
    if (call?.waits?.length && call.waits.length <= FEW) {
      for (const wait of call.waits) {
        facts.push([wait.title, seconds(wait.seconds)]);
        if (wait.delayer !== null) facts.push(["Caused by", trace.name(wait.delayer), causeOf(trace, wait)]);
      }
    } else {
      for (const [title, time] of call?.waiting ?? []) facts.push([title, `${seconds(time)} in all`]);
    }
    if (call) facts.push(...messages("Sends", "to", call.sent), ...messages("Receives", "from", call.received));
    for (const [kind, label] of Object.entries(TRANSFERS)) {
      const own = (call?.transfers ?? (copy ? [copy] : [])).filter((it) => it.kind === kind);
      if (own.length > 0) facts.push([call ? label : "Size", bytes(own.reduce((sum, it) => sum + it.bytes, 0))]);
    }
    const root = call?.transfers?.find((it) => it.rank !== null);
    if (root) facts.push(["Root", `rank ${root.rank}`]);
    if (burst) {
      const more = [burst.ipc !== null && `IPC ${burst.ipc.toFixed(2)}`, burst.phase && `phase ${burst.phase}`];
      facts.push(["Computation", [seconds(burst.seconds), ...more].filter(Boolean).join(", ")]);
    }
    return facts;
  }
}

/**
 * @param {string} label
 * @param {string} direction
 * @param {Moved[] | null} all
 * @returns {Fact[]}
 */
function messages(label, direction, all) {
  if (!all) return [[label, "too many messages to list"]];
  if (all.length <= FEW) return all.map((it) => [label, `${bytes(it.bytes)} ${direction} rank ${it.rank}`]);
  const size = bytes(all.reduce((sum, it) => sum + it.bytes, 0));
  return [[label, `${size} in ${counted(all.length, "message")} ${direction} ${counted(new Set(all.map((it) => it.rank)).size, "rank")}`]];
}
