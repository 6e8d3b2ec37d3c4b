// Time axes, drawing and downloads, for the audit's page and for the viewer.

/** Helvetica's widths are the same wherever a saved picture is opened. */
export const FONT = "Helvetica, Arial, sans-serif";

/**
 * @param {number} length A stretch of an axis.
 * @param {number} most How many steps it has room for.
 * @returns {number} The shortest step of 1, 2 or 5 times a power of ten that keeps to that.
 */
export function roundStep(length, most) {
  const power = 10 ** Math.floor(Math.log10(length / most));
  return power * ([1, 2, 5].find((it) => it * power * most >= length) ?? 10);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} step
 * @returns {number[]} The multiples of `step` in that stretch.
 */
export function multiples(from, to, step) {
  const first = Math.ceil(from / step - 1e-9);
  const count = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length: count < 1e4 ? count : 0 }, (_, place) => (first + place) * step + 0);
}

/**
 * A time with the digits that tell it from one that is `step` later.
 * @param {number} seconds
 * @param {number} step
 * @param {number} largest The time that sets the unit.
 * @returns {string}
 */
export function formatTime(seconds, step, largest) {
  const [unit, size] = largest >= 1 ? ["s", 1] : largest >= 1e-3 ? ["ms", 1e-3] : ["us", 1e-6];
  const decimals = Math.min(12, Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9)));
  return `${(seconds / size).toFixed(decimals)} ${unit}`;
}

/**
 * @param {number} from Seconds.
 * @param {number} to
 * @param {number} most How many marks there is room for.
 * @returns {{time: number, share: number, label: string}[]} `share` runs from 0 to 1 along the axis.
 */
export function timeTicks(from, to, most) {
  const step = roundStep(to - from, most);
  return multiples(Math.max(0, from), to, step).map((time) => ({
    time,
    share: (time - from) / (to - from),
    label: formatTime(time, step, to),
  }));
}

/**
 * What a figure draws on, in CSS pixels. The same calls fill the screen, a PNG and an SVG.
 * @typedef {object} Surface
 * @property {(x: number, y: number, width: number, height: number, fill: string) => void} rectangle
 * @property {(points: number[], stroke: string, width?: number) => void} line Through x, y, x, y...
 * @property {(points: number[], fill: string) => void} polygon
 * @property {(x: number, y: number, text: string, style: TextStyle) => void} text `y` is its middle.
 * @property {(x: number, y: number, width: number, height: number, draw: () => void) => void} clip
 *
 * @typedef {{fill: string, size?: number, bold?: boolean, anchor?: "start" | "middle" | "end"}} TextStyle
 * @typedef {{width: number, height: number, draw: (surface: Surface) => void}} Picture
 */

/**
 * Gives `canvas` the size of `picture`, and draws that on it.
 * @param {HTMLCanvasElement} canvas
 * @param {Picture} picture
 * @param {number} [scale] The canvas's pixels for each of the picture's.
 * @returns {void}
 */
export function paint(canvas, picture, scale = devicePixelRatio) {
  canvas.width = Math.max(1, Math.round(picture.width * scale));
  canvas.height = Math.max(1, Math.round(picture.height * scale));
  Object.assign(canvas.style, { width: `${picture.width}px`, height: `${picture.height}px` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  context.textBaseline = "middle";
  /** @type {(points: number[]) => void} */
  const trace = (points) => {
    context.beginPath();
    for (let at = 0; at < points.length; at += 2) context.lineTo(points[at], points[at + 1]);
  };
  picture.draw({
    rectangle(x, y, width, height, fill) {
      context.fillStyle = fill;
      context.fillRect(x, y, width, height);
    },
    line(points, stroke, width = 1) {
      trace(points);
      context.strokeStyle = stroke;
      context.lineWidth = width;
      context.stroke();
    },
    polygon(points, fill) {
      trace(points);
      context.fillStyle = fill;
      context.fill();
    },
    text(x, y, text, { fill, size = 12, bold = false, anchor = "start" }) {
      context.font = `${bold ? "bold " : ""}${size}px ${FONT}`;
      context.textAlign = anchor === "middle" ? "center" : anchor;
      context.fillStyle = fill;
      context.fillText(text, x, y);
    },
    clip(x, y, width, height, draw) {
      context.save();
      context.beginPath();
      context.rect(x, y, width, height);
      context.clip();
      draw();
      context.restore();
    },
  });
}

/**
 * @param {Element | null} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @returns {SVGElement} A new last child of `parent`.
 */
export function addSvg(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, typeof value === "number" ? String(Number(value.toFixed(2))) : value);
  }
  parent?.append(element);
  return element;
}

/**
 * @param {Picture} picture
 * @returns {SVGElement}
 */
export function toSvg({ width, height, draw }) {
  const root = addSvg(null, "svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT });
  let parent = root;
  /** @type {(points: number[]) => string} */
  const list = (points) => points.map((it) => Number(it.toFixed(2))).join(" ");
  draw({
    rectangle: (x, y, width, height, fill) => addSvg(parent, "rect", { x, y, width, height, fill }),
    line(points, stroke, width = 1) {
      addSvg(parent, "polyline", { points: list(points), fill: "none", stroke, "stroke-width": width });
    },
    polygon: (points, fill) => addSvg(parent, "polygon", { points: list(points), fill }),
    text(x, y, text, { fill, size = 12, bold = false, anchor = "start" }) {
      const style = { fill, "font-size": size, "font-weight": bold ? "bold" : "normal", "text-anchor": anchor };
      // XML has no way to write a control character.
      addSvg(parent, "text", { x, y: y + 0.35 * size, ...style }).textContent = text.replace(/\p{Cc}/gu, " ");
    },
    clip(x, y, width, height, draw) {
      const outer = parent;
      parent = addSvg(outer, "svg", { x, y, width, height, viewBox: list([x, y, width, height]) });
      draw();
      parent = outer;
    },
  });
  return root;
}

/**
 * @param {string} name
 * @param {Blob} content
 * @returns {void}
 */
export function download(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/**
 * @param {string} name Without its extension.
 * @param {Element} svg
 * @returns {void}
 */
export function saveSvg(name, svg) {
  download(`${name}.svg`, new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
}

/**
 * Saves it with two pixels for each of the screen's.
 * @param {string} name Without its extension.
 * @param {Element | Picture} figure
 * @returns {Promise<void>}
 */
export async function savePng(name, figure) {
  const canvas = document.createElement("canvas");
  if (figure instanceof Element) {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(figure))}`;
    await image.decode();
    [canvas.width, canvas.height] = [2 * image.width, 2 * image.height];
    canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  } else {
    paint(canvas, figure, 2);
  }
  canvas.toBlob((blob) => blob && download(`${name}.png`, blob));
}

/** @typedef {(string | number | null | undefined)[][]} Rows */

/**
 * @param {string} name Without its extension.
 * @param {Rows | string} table Its header and rows, or CSV that is ready.
 * @returns {void}
 */
export function saveCsv(name, table) {
  const text = typeof table === "string" ? table : table.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
  download(`${name}.csv`, new Blob([text], { type: "text/csv" }));
}

/**
 * An apostrophe keeps a spreadsheet from running a name as a formula, also where it splits at semicolons.
 * @param {Rows[number][number]} value
 * @returns {string}
 */
function csvCell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  const text = value.replace(/(^|[;\t\n\r])(?=[\s"]*[=+\-@])/g, "$1'");
  return /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Puts a tooltip beside a point of the window, on the side where it fits.
 * @param {HTMLElement} tip
 * @param {Point} point
 * @returns {void}
 */
export function placeTooltip(tip, { clientX, clientY }) {
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) => `${Math.max(4, at + 14 + size < room ? at + 14 : at - 10 - size)}px`;
  tip.style.left = beside(clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(clientY, tip.offsetHeight, innerHeight);
}

/** @typedef {{clientX: number, clientY: number}} Point */

/**
 * Lets the arrow keys reach what pointing shows: the titles of a chart's marks, or of a table's cells.
 * @param {HTMLElement | SVGElement} figure
 * @param {(point?: Point, text?: string) => void} tell Shows a tooltip, or hides it.
 * @returns {void}
 */
export function browseValues(figure, tell) {
  const titled = [...figure.querySelectorAll("td[title], :is(rect, path):has(> title)")];
  if (titled.length === 0) return;
  let place = -1;
  /** @type {(next: number) => void} */
  const show = (next) => {
    titled[place]?.classList.remove("current");
    const mark = titled[(place = next)];
    if (!mark) return tell();
    mark.classList.add("current");
    mark.scrollIntoView({ block: "nearest", inline: "nearest" });
    const { right, bottom } = mark.getBoundingClientRect();
    tell({ clientX: right - 8, clientY: bottom - 8 }, mark.getAttribute("title") ?? mark.textContent ?? "");
  };
  figure.tabIndex = 0;
  figure.setAttribute("aria-description", "The arrow keys read its values.");
  figure.addEventListener("blur", () => show(-1));
  figure.addEventListener("keydown", (event) => {
    const { key, altKey } = /** @type {KeyboardEvent} */ (event);
    const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 16, PageUp: -16, End: Infinity, Home: -Infinity };
    const step = steps[/** @type {keyof steps} */ (key)];
    if (key === "Escape") show(-1);
    if (!step || altKey) return;
    event.preventDefault();
    show(Math.min(titled.length - 1, Math.max(0, place + step)));
  });
}
