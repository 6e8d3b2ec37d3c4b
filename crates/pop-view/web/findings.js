// The findings of a run, each with links to its evidence.

import { toRanges } from "./address.js";
import { meter, sentence } from "./documents.js";
import { afresh } from "./evidence.js";
import { percent, seconds, shorten } from "./format.js";
import { element, icon } from "./widgets.js";

/**
 * As in `pop-cli findings --format json`.
 * @typedef {{name: string, path: string, time_at_stake: number}} Place
 * @typedef {{kind: string, title: string, explanation: string, evidence: string[], remedies: string[]}} Words
 * @typedef {Words & {metric: string}} Untimed A finding without a time at stake.
 * @typedef {Words & Stake} Finding
 * @typedef {object} Stake
 * @property {Place[]} places
 * @property {number[]} ranks
 * @property {number} time_at_stake
 * @property {number} share
 * @property {number | null} share_of_run
 * @property {number | null} predicted_gain
 *
 * @typedef {{hasTrace: boolean, shortNames: Map<string, string>}} Context
 */

/**
 * @param {Finding} finding
 * @param {string} number
 * @param {Context} context
 * @returns {HTMLElement}
 */
export function findingCard(finding, number, context) {
  const share = finding.share_of_run ?? finding.share;
  const stake = element(
    "div",
    { class: "stake", title: "The part of the measured runtime that is lost to it" },
    element("strong", { "data-value": finding.time_at_stake }, seconds(finding.time_at_stake)),
    meter(share),
    element("span", {}, `${percent(share)} of the ${finding.share_of_run === null ? "focus" : "run"}`),
    finding.predicted_gain !== null && element("span", { class: "gain" }, `a fix gains ${seconds(finding.predicted_gain)}`),
  );
  return card(finding, number, links(finding, context), stake);
}

/**
 * @param {Untimed} finding
 * @param {string} href Of its evidence.
 * @returns {HTMLElement}
 */
export function untimedCard(finding, href) {
  return card(finding, "·", [element("a", { class: "button", href }, "Trees", icon("arrow"))], element("div", { class: "stake" }, "no time at stake"));
}

/**
 * @param {Words} finding
 * @param {string} number
 * @param {HTMLElement[]} buttons
 * @param {HTMLElement} stake
 * @returns {HTMLElement}
 */
function card(finding, number, buttons, stake) {
  /** @type {(title: string, items: string[]) => HTMLElement[]} */
  const list = (title, items) => {
    const lines = items.map((item) => element("li", {}, ...sentence(item)));
    return lines.length > 0 ? [element("h4", {}, title), element("ul", {}, ...lines)] : [];
  };
  const more = [...list("Seen", finding.evidence), ...list("Try", finding.remedies)];
  return element(
    "article",
    { class: "finding" },
    element("span", { class: "number" }, number),
    element(
      "div",
      {},
      element("h3", {}, ...sentence(finding.title)),
      element("p", { class: "faint" }, ...sentence(finding.explanation)),
      element("div", { class: "links" }, ...buttons),
      more.length > 0 && element("details", {}, element("summary", {}, icon("chevron"), "Evidence and what to try"), ...more),
    ),
    stake,
  );
}

/**
 * @param {Finding} finding
 * @param {Context} context
 * @returns {HTMLElement[]}
 */
function links({ places, ranks }, { hasTrace, shortNames }) {
  const path = places.slice(0, 1).map((place) => `/${place.path}`);
  /** @type {(changes: import("./address.js").Changes, title: string, ...words: (string | Node)[]) => HTMLElement} */
  const button = (changes, title, ...words) => element("a", { class: "button", href: afresh(changes), title }, ...words, icon("arrow"));
  const inTrees = places.slice(0, 3).map((place) => {
    const name = element("code", {}, shortNames.get(place.name));
    return button({ view: "trees", path: `/${place.path}` }, `${seconds(place.time_at_stake)} at stake in ${place.path}`, name);
  });
  const list = toRanges(ranks);
  return [
    ...(inTrees.length > 0 ? inTrees : [button({ view: "trees" }, "The whole run in the trees", "Trees")]),
    ...(list ? [button({ view: "trees", path, ranks: list }, "The ranks that the others wait for", `Rank ${shorten(list, 20)}`)] : []),
    ...(hasTrace ? [button({ view: "timeline", path }, "The same place in the timeline", "Timeline")] : []),
  ];
}
