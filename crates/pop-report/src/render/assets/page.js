// Downloads, the choice of model, and zoom and tooltips on timelines. The page reads without them.
"use strict";

/**
 * @param {Element} parent
 * @param {string} className
 * @returns {HTMLDivElement}
 */
function addBox(parent, className) {
  const box = document.createElement("div");
  box.className = className;
  parent.prepend(box);
  return box;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
function addButton(parent, text, action) {
  const button = document.createElement("button");
  button.textContent = text;
  button.addEventListener("click", action);
  parent.append(button);
  return button;
}

/**
 * @param {string} name
 * @param {string} type
 * @param {string} content
 * @returns {void}
 */
function download(name, type, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/**
 * A time with the digits that tell it from one that is `step` later.
 * @param {number} seconds
 * @param {number} step
 * @param {number} largest The time that sets the unit.
 * @returns {string}
 */
function formatTime(seconds, step, largest) {
  const [unit, size] = largest >= 1 ? ["s", 1] : largest >= 1e-3 ? ["ms", 1e-3] : ["us", 1e-6];
  const decimals = Math.min(12, Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9)));
  return `${(seconds / size).toFixed(decimals)} ${unit}`;
}

/** A timeline, whose own coordinates run from 0 to 1. */
class Timeline {
  /**
   * @param {SVGSVGElement} picture
   * @param {SVGSVGElement} rows
   * @param {Element} tools
   */
  constructor(picture, rows, tools) {
    this.picture = picture;
    this.rows = rows;
    this.start = Number(rows.dataset.from);
    this.length = Number(rows.dataset.to) - this.start;
    this.bins = Number(rows.querySelector("g")?.dataset.bins ?? 1);
    this.from = 0;
    this.width = 1;
    /** @type {number | null} Where a drag began. */
    this.anchor = null;
    this.tooltip = addBox(document.body, "tooltip");
    this.selection = addBox(document.body, "selection");
    this.tooltip.hidden = this.selection.hidden = true;

    addButton(tools, "Zoom in", () => this.scale(0.5, 0.5));
    addButton(tools, "Zoom out", () => this.scale(2, 0.5));
    addButton(tools, "Earlier", () => this.show(this.from - this.width / 2, this.width));
    addButton(tools, "Later", () => this.show(this.from + this.width / 2, this.width));
    addButton(tools, "Reset", () => this.show(0, 1));
    rows.addEventListener("dblclick", () => this.show(0, 1));
    rows.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.scale(event.deltaY < 0 ? 0.8 : 1.25, this.across(event));
      }
    }, { passive: false });
    picture.addEventListener("mousedown", (event) => {
      this.anchor = event.button === 0 && this.rowAt(event) ? this.across(event) : null;
    });
    picture.addEventListener("mousemove", (event) => this.explain(event));
    picture.addEventListener("mouseleave", () => (this.tooltip.hidden = true));
    window.addEventListener("mousemove", (event) => this.drag(event));
    window.addEventListener("mouseup", (event) => this.drop(event));
  }

  /** @returns {DOMRect} Where the rows are in the window. */
  frame() {
    const box = this.picture.getBoundingClientRect();
    const zoom = box.width / this.picture.viewBox.baseVal.width;
    const { x, y, width, height } = this.rows;
    const [left, top, across, down] = [x, y, width, height].map((it) => it.baseVal.value * zoom);
    return new DOMRect(box.left + left, box.top + top, across, down);
  }

  /**
   * @param {MouseEvent} event
   * @returns {number} The pointer's place as a share of what is shown.
   */
  across(event) {
    const frame = this.frame();
    return Math.min(1, Math.max(0, (event.clientX - frame.left) / frame.width));
  }

  /**
   * @param {MouseEvent} event
   * @returns {SVGGElement | undefined}
   */
  rowAt(event) {
    const frame = this.frame();
    const rows = this.rows.querySelectorAll("g");
    const isInside = event.clientX >= frame.left && event.clientX < frame.right;
    return isInside ? rows[Math.floor(((event.clientY - frame.top) / frame.height) * rows.length)] : undefined;
  }

  /**
   * @param {number} factor
   * @param {number} fixed The share of what is shown that stays in its place.
   * @returns {void}
   */
  scale(factor, fixed) {
    const width = Math.max(this.width * factor, 8 / this.bins);
    this.show(this.from + (this.width - width) * fixed, width);
  }

  /**
   * @param {number} from
   * @param {number} width
   * @returns {void}
   */
  show(from, width) {
    this.width = Math.min(1, Math.max(width, 8 / this.bins));
    this.from = Math.min(1 - this.width, Math.max(0, from));
    this.rows.setAttribute("viewBox", `${this.from} 0 ${this.width} ${this.rows.viewBox.baseVal.height}`);
    this.drawTicks();
  }

  /** @returns {void} */
  drawTicks() {
    const ticks = this.picture.querySelector(".ticks");
    const [first, length] = [this.start + this.from * this.length, this.width * this.length];
    const power = 10 ** Math.floor(Math.log10(length / 5));
    const step = power * ([1, 2, 5].find((it) => it * power >= length / 6.25) ?? 10);
    const bottom = this.rows.y.baseVal.value + this.rows.height.baseVal.value;
    let marks = "";
    for (let tick = Math.max(0, Math.ceil(first / step)); tick * step <= first + length; tick++) {
      const x = this.rows.x.baseVal.value + ((tick * step - first) / length) * this.rows.width.baseVal.value;
      const label = formatTime(tick * step, step, first + length);
      marks += `<path d="M${x} ${bottom}v4" stroke="#59636e"/>`;
      marks += `<text x="${x}" y="${bottom + 17}" text-anchor="middle">${label}</text>`;
    }
    if (ticks) ticks.innerHTML = marks;
  }

  /**
   * @param {MouseEvent} event
   * @returns {void}
   */
  drag(event) {
    if (this.anchor === null) return;
    const [frame, here] = [this.frame(), this.across(event)];
    this.selection.hidden = false;
    Object.assign(this.selection.style, {
      left: `${frame.left + Math.min(here, this.anchor) * frame.width}px`,
      width: `${Math.abs(here - this.anchor) * frame.width}px`,
      top: `${frame.top}px`,
      height: `${frame.height}px`,
    });
  }

  /**
   * @param {MouseEvent} event
   * @returns {void}
   */
  drop(event) {
    if (this.anchor === null) return;
    const here = this.across(event);
    const share = Math.abs(here - this.anchor);
    if (share > 0.005) this.show(this.from + Math.min(here, this.anchor) * this.width, share * this.width);
    this.anchor = null;
    this.selection.hidden = true;
  }

  /**
   * Reads the shares of the bin under the pointer back from the picture.
   * @param {MouseEvent} event
   * @returns {void}
   */
  explain(event) {
    const row = this.rowAt(event);
    this.tooltip.hidden = !row;
    if (!row) return;
    const [bins, levels] = [Number(row.dataset.bins), Number(this.rows.dataset.levels)];
    const bin = Math.min(bins - 1, Math.floor((this.from + this.across(event) * this.width) * bins));
    const step = this.length / bins;
    const times = [bin, bin + 1].map((it) => Math.max(0, this.start + it * step));
    const lines = [`${row.dataset.name}, ${times.map((it) => formatTime(it, step, times[1])).join(" to ")}`];
    let level = 0;
    for (const path of [...row.querySelectorAll("path")].reverse()) {
      const below = level;
      while (level < levels && path.isPointInFill(new DOMPoint(bin + 0.5, level + 0.5))) level++;
      if (level > below) lines.push(`${path.dataset.name}: ${Math.round(((level - below) / levels) * 100)}%`);
    }
    this.tooltip.textContent = lines.join("\n");
    const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - 260);
    Object.assign(this.tooltip.style, { left: `${left}px`, top: `${event.clientY + 14}px` });
  }
}

for (const figure of document.querySelectorAll("figure")) {
  const { name, csv = "" } = figure.dataset;
  const tools = addBox(figure, "tools");
  const picture = figure.querySelector("svg");
  const rows = picture?.querySelector("svg");
  if (picture && rows) new Timeline(picture, rows, tools);
  if (picture) {
    const source = () => new XMLSerializer().serializeToString(picture);
    addButton(tools, "SVG", () => download(`${name}.svg`, "image/svg+xml", source()));
  }
  addButton(tools, "CSV", () => download(`${name}.csv`, "text/csv", csv));
}

for (const choice of document.querySelectorAll(".choice")) {
  const options = [...choice.children];
  const box = addBox(choice, "options");
  /** @type {(chosen: number) => void} */
  const choose = (chosen) => options.forEach((option, place) => {
    option.toggleAttribute("hidden", place !== chosen);
    box.children[place].setAttribute("aria-pressed", String(place === chosen));
  });
  options.forEach((option, place) => addButton(box, option.getAttribute("data-option") ?? "", () => choose(place)));
  choose(0);
}

window.addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  folded.forEach((details) => (details.open = true));
  window.addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
