// Numbers as the command line rounds them.

/**
 * @param {number} value
 * @param {number} most
 * @returns {string} With four significant digits, if `most` decimals allow.
 */
function fourDigits(value, most) {
  return value.toFixed(Math.min(most, Math.max(0, 3 - Math.floor(Math.log10(Math.abs(value))))));
}

/**
 * @param {number} value
 * @returns {string} Such as `1.235 s` or `12.35 ms`.
 */
export function seconds(value) {
  const size = Math.abs(value);
  const [unit, factor] = size >= 0.1 ? ["s", 1] : size >= 1e-4 ? ["ms", 1e3] : ["us", 1e6];
  return value === 0 ? "0 s" : `${fourDigits(value * factor, 4)} ${unit}`;
}

/**
 * @param {number} fraction
 * @returns {string} Such as `61.5%`.
 */
export function percent(fraction) {
  return `${(fraction * 100).toFixed(1).replace(/^-(?=0\.0$)/, "")}%`;
}

/**
 * @param {number} value
 * @returns {string} Such as `1,234,567`.
 */
export function count(value) {
  return (Math.round(value) + 0).toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {string} noun
 * @returns {string} Such as `1 rank` or `1,024 ranks`.
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @returns {string} Such as `1.5 KiB`.
 */
export function bytes(value) {
  const power = Math.min(6, Math.floor(Math.log2(Math.abs(value)) / 10));
  return power > 0 ? `${(value / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB` : `${Math.round(value)} B`;
}

/**
 * @param {number | null | undefined} value
 * @param {string} unit As in a Cube file.
 * @returns {string}
 */
export function quantity(value, unit) {
  if (typeof value !== "number" || !Number.isFinite(value)) return "n/a";
  if (unit === "sec") return seconds(value);
  if (unit === "bytes") return bytes(value);
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(3).replace("e+", "e");
  return Number.isInteger(value) || size >= 1000 ? count(value) : fourDigits(value, 7);
}

/**
 * @param {string} text
 * @param {number} limit
 * @returns {string} Without its middle, if it has more characters than that.
 */
export function shorten(text, limit) {
  const half = Math.floor((limit - 1) / 2);
  return text.length > limit ? `${text.slice(0, half)}…${text.slice(text.length - half)}` : text;
}
