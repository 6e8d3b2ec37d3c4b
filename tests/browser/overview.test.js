// The first view, and the frame of the page, on a measurement of each family.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { assertClose, corpus, example, printed, printedJson, saved, serve, settled, shownMetrics, temporaryFolder, visit } from "./harness.js";

const HEAT = example("scorep_heat_4x2_preset_pop_c2");

for (const [family, input] of [["Score-P", HEAT], ["Extrae", corpus("public/qsort-cut/qsort_beo3.prv")]]) {
  test(`the overview of a run of ${family} says what the commands say`, async (t) => {
    const page = await visit(t, (await serve([input])).address);

    const [shown, [run]] = [await shownMetrics(page.getByRole("region", { name: "Efficiencies" })), printedJson("metrics", input).runs];
    assert.ok(shown.length > 8);
    const table = printed("metrics", input);
    for (const { key, title, values: [value], texts: [text] } of shown) {
      assert.equal(value, run.metrics[key], key);
      assert.ok(table.split("\n").some((line) => line.trim().startsWith(title) && line.endsWith(text)), `${title} ${text}`);
    }
    const { texts: [efficiency] } = shown.find((it) => it.key === "parallel_efficiency");
    assert.equal(await page.locator(".tiles strong").first().innerText(), efficiency);

    const [{ findings, outside }] = printedJson("findings", input).runs;
    const expected = [...findings, ...(outside?.findings ?? [])];
    assert.ok(expected.length > 0);
    assert.deepEqual(await page.locator(".finding h3").allInnerTexts(), expected.map((it) => it.title.replaceAll("`", "")));
    const stakes = await page.locator(".stake strong").evaluateAll((all) => all.map((it) => Number(it.dataset.value)));
    stakes.forEach((stake, place) => assertClose(stake, expected[place].time_at_stake, "at stake"));

    const { trusted, warnings } = printedJson("check", input);
    assert.equal(await page.locator(".verdict.good").count(), Number(trusted));
    const doubts = await page.locator(".doubt").allInnerTexts();
    assert.equal(doubts.length, warnings.length);
    warnings.forEach(({ message }, place) => assert.ok(doubts[place].includes(message.replaceAll("`", "")), message));
  });
}

test("an efficiency, a finding and a doubt lead to their evidence, and Back returns", async (t) => {
  const page = await visit(t, (await serve([HEAT])).address);
  const selected = (tree) => page.getByRole("tree", { name: tree }).locator("[aria-selected=true] .name").allInnerTexts();
  for (const [link, metric, path] of [
    ["Amdahl efficiency", "Idle threads", []],
    ["Transfer efficiency", "MPI", []],
    ["checkpoint", "Time", ["checkpoint"]],
    ["See it in the trees", "Init/Finalize", []],
  ]) {
    await page.getByRole("link", { name: link, exact: true }).click();
    await settled(page);
    assert.deepEqual([await selected("Metric tree"), await selected("Call tree")], [[metric], path]);
    await page.goBack();
  }

  await page.getByRole("button", { name: "Predict the gains" }).click();
  await settled(page);
  const [gain] = /(?<=a replay without it gains )[^,]+/.exec(printed("findings", HEAT));
  assert.equal(await page.locator(".gain").first().innerText(), `a fix gains ${gain}`);
  const row = String(await saved(page, "efficiencies", "CSV")).split("\n").find((line) => line.startsWith("Load balance,"));
  assert.equal(Number(row.split(",")[1]), printedJson("metrics", HEAT).runs[0].metrics.load_balance);
});

test("the theme follows the system until a key changes it, and keys change the view", async (t) => {
  const page = await visit(t, (await serve([HEAT])).address, { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 64);
  assert.equal(await isDark(), true);
  await page.keyboard.press("t");
  await page.keyboard.press("2");
  await page.reload();
  await settled(page);
  assert.equal(await isDark(), false);
  assert.equal(await page.locator("[aria-current=page]").innerText(), "Trees");
  await page.keyboard.press("?");
  assert.ok(await page.getByRole("dialog", { name: "Keys" }).isVisible());
});

test("a slow answer shows its progress", async (t) => {
  const page = await visit(t, (await serve([HEAT])).address);
  const held = [];
  await page.route("**/api/trees/outline*", (route) => held.push(route));
  await page.route("**/api/progress*", (route) => route.fulfill({ json: { name: "reading events", share: 0.25 } }));
  await page.getByRole("link", { name: "Trees", exact: true }).click();
  await page.getByText("reading events").waitFor();
  assert.equal(await page.getByRole("progressbar").evaluate((bar) => bar.value), 0.25);
  await held[0].continue();
  await settled(page);
  assert.equal(await page.getByRole("progressbar").count(), 0);
});

test("what cannot be shown says why", async (t) => {
  const run = temporaryFolder();
  fs.cpSync(`${HEAT}/scorep_heat_4x2_c1`, run, { recursive: true });
  fs.truncateSync(`${run}/traces/1.evt`, fs.statSync(`${run}/traces/1.evt`).size >> 1);
  const killed = await serve([`${run}/traces.otf2`]);
  const page = await visit(t, killed.address);
  assert.match(await page.getByRole("alert").innerText(), /cannot be read.*--partial/s);
  assert.match(killed.errors(), /error: .*--partial/);

  const partial = await visit(t, (await serve([`${run}/traces.otf2`, "--partial"])).address);
  assert.equal(await partial.locator(".verdict").innerText(), "Some numbers cannot be trusted");
  assert.match(await partial.locator(".command").innerText(), / --partial$/);
});
