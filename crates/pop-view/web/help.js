// The list of keys.

import { element, iconButton } from "./widgets.js";

const KEYS = {
  Everywhere: [
    ["1 to 5", "Go to a view"],
    ["m", "POP metrics of the selection"],
    ["t", "Light or dark"],
    ["Alt ←", "Undo the last step, as Back does"],
  ],
  "In a tree": [
    ["↑ ↓ Home End", "Select another row"],
    ["→ ←", "Expand, or collapse"],
    ["*", "Expand all below"],
    ["Shift ↑ ↓", "Select several rows"],
    ["Ctrl ↑ ↓ Space", "Move on, and add a row to the selection"],
    ["Esc", "Select nothing"],
    ["/", "Search"],
  ],
  "In the timeline": [
    ["+ - 0", "Zoom in, out, and to the whole run"],
    ["← →", "Move in time"],
    ["↑ ↓", "Pick another thread, or depth of the stack"],
    [", .", "Pick the call before, or after"],
    ["Enter Esc", "Zoom to the picked call, or drop it"],
    ["[ ]", "Thinner rows, or taller"],
    ["c", "Critical path"],
  ],
  "In a chart": [
    ["← → ↑ ↓", "Read each value"],
    ["Enter", "Select its threads"],
  ],
};

/** @returns {void} */
export function showHelp() {
  const groups = Object.entries(KEYS).flatMap(([place, keys]) => [
    element("h3", {}, place),
    element("dl", {}, ...keys.flatMap(([key, effect]) => [element("dt", {}, element("kbd", {}, key)), element("dd", {}, effect)])),
  ]);
  const close = iconButton("close", "Close", () => dialog.close());
  const header = element("header", {}, element("h2", {}, "Keys"), close);
  const dialog = element("dialog", { class: "help", "aria-label": "Keys", closedby: "any", onclose: () => dialog.remove() }, header, ...groups);
  document.body.append(dialog);
  dialog.showModal();
}
