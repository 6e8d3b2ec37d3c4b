// The timeline.

import { Pane } from "../api.js";

/**
 * @param {HTMLElement} root
 * @returns {{update: () => void}}
 */
export function mount(root) {
  const pane = new Pane("The timeline cannot be shown");
  root.append(pane.root);
  return { update: () => pane.empty("There is no timeline") };
}
