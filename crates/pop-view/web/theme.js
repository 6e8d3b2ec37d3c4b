// Light and dark, and the colours for drawing. `shell.css` defines them all.

import { go, parameters } from "./address.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const known = new Map();

/**
 * @param {string} name A variable of `shell.css`, such as `ink` or `series-3`.
 * @returns {string} As `#rrggbb`.
 */
export function color(name) {
  if (!known.has(name)) known.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  return known.get(name) ?? "";
}

/**
 * A scale whose lightness runs one way, so that its order holds for every kind of colour vision.
 * @param {number} fraction From 0 to 1.
 * @returns {string}
 */
export function ramp(fraction) {
  const place = 4 * Math.min(1, Math.max(0, fraction || 0));
  const step = Math.min(3, Math.floor(place));
  const [from, to] = [step, step + 1].map((it) => parseInt(color(`ramp-${it}`).slice(1), 16));
  const parts = [16, 8, 0].map((shift) => {
    const [a, b] = [(from >> shift) & 255, (to >> shift) & 255];
    return Math.round(a + (b - a) * (place - step)).toString(16).padStart(2, "0");
  });
  return `#${parts.join("")}`;
}

/** @returns {"light" | "dark"} That of the address, else the system's. */
export function theme() {
  return (parameters().get("theme") ?? (prefersDark.matches ? "dark" : "light")) === "dark" ? "dark" : "light";
}

/** @returns {void} */
export function toggleTheme() {
  go({ theme: theme() === "dark" ? "light" : "dark" }, { replace: true });
}

/** @returns {void} */
export function applyTheme() {
  if (document.documentElement.dataset.theme === theme()) return;
  document.documentElement.dataset.theme = theme();
  known.clear();
}

prefersDark.addEventListener("change", () => dispatchEvent(new Event("hashchange")));
