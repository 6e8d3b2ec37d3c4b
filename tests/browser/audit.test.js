// The audit's page, which shares the viewer's drawing code.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { assertClose, example, open, printed, temporaryFolder } from "./harness.js";

const file = path.join(temporaryFolder(), "audit.html");
printed("audit", example("scorep_heat_2x2_preset_pop_c2"), example("scorep_heat_4x2_preset_pop_c2"), "-o", file);
const address = pathToFileURL(file).href;

async function save(page, figure, format) {
  const [download] = await Promise.all([page.waitForEvent("download"), figure.getByRole("button", { name: format }).click()]);
  return readFileSync(await download.path());
}

test("in a narrow window no button covers a figure, and no text is tiny", async (t) => {
  const page = await open(t, address, { viewport: { width: 375, height: 700 } });
  const figures = await page.locator("figure:visible").evaluateAll((all) => {
    return all.map((figure) => {
      const [tools, next, picture] = [".tools", ".tools + *", "svg"].map((it) => figure.querySelector(it)?.getBoundingClientRect());
      return { name: figure.dataset.name, gap: next.top - tools.bottom, size: picture && (12 * picture.width) / figure.querySelector("svg").viewBox.baseVal.width };
    });
  });
  assert.ok(figures.filter((it) => it.size).length > 5);
  assert.deepEqual(figures.filter(({ gap, size }) => gap < 0 || size < 10.95), []);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test("keys read the values of a chart and of the timeline", async (t) => {
  const page = await open(t, address);
  const speedup = page.locator("[data-name=speedup]");
  const last = String(await save(page, speedup, "CSV")).trim().split("\n").at(-1).split(",").at(-1);
  await speedup.locator("svg").press("End");
  assert.ok((await page.locator(".tooltip").innerText()).includes(Number(last).toPrecision(3).slice(0, -1)), last);
  assert.equal(String((await save(page, speedup, "PNG")).subarray(1, 4)), "PNG");

  await page.locator("[data-name=timeline] svg").first().focus();
  for (const key of ["ArrowDown", "ArrowDown", ...Array(16).fill("ArrowRight")]) await page.keyboard.press(key);
  assert.match(await page.locator(".tooltip").innerText(), /^Rank 1.* to .*\n.*: \d+%/);
});

test("the CSV of a zoomed timeline holds that stretch", async (t) => {
  const page = await open(t, address);
  const timeline = page.locator("figure[data-name=timeline]");
  const table = async () => {
    const [header, ...rows] = String(await save(page, timeline, "CSV")).trim().split("\n").map((line) => line.match(/"[^"]*"|[^,]+/g));
    return rows.filter((row) => row[0] === rows[0][0]).map((row) => Object.fromEntries(header.map((title, place) => [title, Number(row[place])])));
  };
  const whole = await table();
  await timeline.getByRole("button", { name: "Zoom in" }).click();
  const zoomed = await table();
  assert.deepEqual([whole.length, zoomed.length], [32, 32]);
  const [start, end] = [whole[0]["From (s)"], whole[31]["To (s)"]];
  const [from, to] = [0.25, 0.75].map((share) => start + share * (end - start));
  assertClose(zoomed[0]["From (s)"], from, "its start");
  assertClose(zoomed[31]["To (s)"], to, "its end");
  // The exact shares of the same stretch. Each of a share's two edges is drawn to the nearest twentieth.
  const inside = (row) => Math.max(0, Math.min(row["To (s)"], to) - Math.max(row["From (s)"], from));
  const share = (rows, name) => rows.reduce((sum, row) => sum + (row[name] ?? 0) * inside(row), 0) / (to - from);
  const activities = Object.keys(whole[0]).slice(3);
  assert.ok(activities.filter((name) => share(whole, name) > 0.05).length > 1);
  activities.forEach((name) => assert.ok(Math.abs(share(zoomed, name) - share(whole, name)) <= 0.05, name));
});
