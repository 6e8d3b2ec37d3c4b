// The three trees, and the POP metrics of what is selected in them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { assertClose, corpus, example, printed, printedJson, program, saved, serve, settled, shownMetrics, shownRows, visit } from "./harness.js";

const HEAT = example("scorep_heat_4x2_preset_pop_c2");
const QSORT = corpus("public/qsort-cut/qsort_beo3.prv");
const TALL = { viewport: { width: 1500, height: 1400 } };
const heat = await serve([HEAT, "--source", corpus("programs")]);

const row = (page, tree, name) => page.getByRole("tree", { name: tree }).getByRole("treeitem").filter({ has: page.getByText(name, { exact: true }) }).first();

async function click(page, tree, name, options) {
  await row(page, tree, name).locator(".name").click(options);
  await settled(page);
}

async function toggle(page, tree, name) {
  await row(page, tree, name).locator(".twisty").click();
  await settled(page);
}

async function press(page, button) {
  await page.getByRole("button", { name: button, exact: true }).first().click();
  await settled(page);
}

/** Each row has the exclusive value of `pop-cli tree` if it is expanded, and else the inclusive one. */
async function assertCallTree(page, input, ...options) {
  const { call_paths: lines } = printedJson("tree", input, "--threshold", "0", ...options);
  const rows = await shownRows(page, "Call tree");
  assert.ok(rows.some((it) => it.isOpen) && rows.some((it) => !it.isOpen && it.values[0] > 0));
  for (const { id, name, isOpen, values: [value] } of rows) {
    const line = lines.find((it) => it.cnode === id);
    assert.equal(name, line.readable_name);
    assertClose(value, isOpen ? line.exclusive : line.inclusive, name);
  }
}

/** The values that `pop-cli dump` prints, added up for each thread in the order of the ranks. */
function byThread(input, metrics, ...options) {
  const sums = new Map();
  for (const { rank, thread, value } of printedJson("dump", input, ...metrics.flatMap((it) => ["--metric", it]), ...options)) {
    sums.set(`${rank}.${thread}`, (sums.get(`${rank}.${thread}`) ?? 0) + value);
  }
  return sums;
}

async function assertSystem(page, expected) {
  const threads = (await shownRows(page, "System")).filter((it) => !it.isOpen);
  assert.equal(threads.length, 8);
  threads.forEach(({ values: [value] }, place) => assertClose(value, expected.get(`${place >> 1}.${place % 2}`) ?? 0, `thread ${place}`));
}

for (const [family, input] of [["Score-P", HEAT], ["Extrae", QSORT]]) {
  test(`the trees of a run of ${family} hold the numbers of the command line`, async (t) => {
    const page = await visit(t, `${(await serve([input])).address}#trees`, TALL);
    await assertCallTree(page, input);
    await toggle(page, "Metric tree", "Time");
    await toggle(page, "Metric tree", "Execution");
    await click(page, "Metric tree", "MPI");
    await press(page, "Expand all call paths");
    await assertCallTree(page, input, "--metric", "mpi");
    const metrics = await shownRows(page, "Metric tree");
    for (const [title, name] of [["MPI", "mpi"], ["Computation", "comp"], ["Visits", "visits"]]) {
      assertClose(metrics.find((it) => it.name === title).values[0], printedJson("tree", input, "--metric", name).total, title);
    }

    await page.getByRole("textbox", { name: "Ranks" }).fill("1-2");
    await page.keyboard.press("Enter");
    await settled(page);
    await assertCallTree(page, input, "--metric", "mpi", "--ranks", "1-2");
  });
}

test("expanding, selecting several rows and narrowing to a stretch carry over to the next tree", async (t) => {
  const page = await visit(t, `${heat.address}#trees?metric=comp&path=/heat/main/solve`, TALL);
  await assertSystem(page, byThread(HEAT, ["comp"], "--region", "solve"));
  await toggle(page, "Call tree", "solve");
  const callees = ["sweep", "residual", "checkpoint", "halo_exchange", "boundary"].flatMap((it) => ["--exclude", `solve/${it}`]);
  await assertSystem(page, byThread(HEAT, ["comp"], "--region", "solve", ...callees));

  await click(page, "Call tree", "residual");
  await click(page, "Call tree", "checkpoint", { modifiers: ["Control"] });
  await click(page, "Metric tree", "MPI", { modifiers: ["Control"] });
  const both = byThread(HEAT, ["comp", "mpi"], "--region", "residual", "--region", "checkpoint");
  await assertSystem(page, both);
  await page.reload();
  await settled(page);
  await assertSystem(page, both);

  await click(page, "Metric tree", "Visits", { modifiers: ["Control"] });
  assert.match(await page.getByRole("alert").first().innerText(), /different units/);
  await click(page, "Metric tree", "Computation");
  await page.getByRole("textbox", { name: "Stretch of time" }).fill("500ms..1s");
  await page.keyboard.press("Enter");
  await settled(page);
  await assertSystem(page, byThread(HEAT, ["comp"], "--region", "residual", "--region", "checkpoint", "--window", "0.5..1"));
});

test("values show as percentages, and rows are sorted, searched and described", async (t) => {
  const page = await visit(t, `${heat.address}#trees?path=/heat/main/solve`, TALL);
  await page.getByRole("combobox", { name: "Values of the call paths" }).selectOption("% of metric");
  const { share } = printedJson("tree", HEAT).call_paths.find((it) => it.region === "solve");
  assert.equal((await shownRows(page, "Call tree")).find((it) => it.name === "solve").text, `${(100 * share).toFixed(1)}%`);

  const callees = async () => (await shownRows(page, "Call tree")).slice(2);
  const values = (await callees()).map((it) => it.values[0]);
  assert.deepEqual(values, values.toSorted((a, b) => b - a));
  await page.getByRole("combobox", { name: "Order of the call paths" }).selectOption("By name");
  assert.deepEqual((await callees()).map((it) => it.name), ["MPI_Comm_rank", "MPI_Comm_size", "MPI_Finalize", "MPI_Init_thread", "setup", "solve"]);

  await page.getByRole("searchbox", { name: "Search the call paths" }).fill("allred");
  assert.deepEqual((await shownRows(page, "Call tree")).map((it) => it.name), ["heat", "main", "solve", "residual", "MPI_Allreduce"]);
  await page.getByRole("searchbox", { name: "Search the metrics" }).fill("mpi_wait_nxn");
  await settled(page);
  await click(page, "Metric tree", "Wait at N x N");
  assert.match(await page.getByRole("region", { name: "Metric tree" }).locator("footer").innerText(), /mpi_wait_nxn\s+Waiting/);
  await page.getByRole("searchbox", { name: "Search the call paths" }).fill("nowhere");
  assert.ok(await page.getByText("No name holds “nowhere”.").isVisible());
});

test("the flat profile is that of the command line, where a task counts once", async (t) => {
  const input = corpus("measured/omp-tasks-1x4/run");
  const page = await visit(t, `${(await serve([input])).address}#trees`, TALL);
  await press(page, "Flat");
  const [rows, { regions }] = [await shownRows(page, "Call tree"), printedJson("tree", input, "--flat", "--threshold", "0")];
  assert.deepEqual(rows.map((it) => it.name), regions.map((it) => it.readable_name));
  rows.forEach(({ name, values: [value] }, place) => assertClose(value, regions[place].exclusive, name));
  const task = regions.find((it) => it.readable_name.startsWith("!$omp task "));
  await click(page, "Call tree", task.readable_name);
  assertClose((await shownRows(page, "System"))[0].values[0], task.exclusive, "the machine");
});

test("keys alone walk a tree, and Back undoes a step", async (t) => {
  const page = await visit(t, `${heat.address}#trees?path=/heat/main/solve`);
  const selected = async () => (await shownRows(page, "Call tree")).filter((it) => it.isSelected).map((it) => it.name);
  await page.getByRole("tree", { name: "Call tree" }).focus();
  for (const key of ["ArrowRight", "ArrowDown", "Shift+ArrowDown"]) await page.keyboard.press(key);
  assert.deepEqual(await selected(), ["sweep", "residual"]);
  for (const key of ["ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
  assert.deepEqual([await selected(), await row(page, "Call tree", "sweep").count()], [["solve"], 0]);
  await page.goBack();
  assert.equal(await row(page, "Call tree", "sweep").count(), 1);
});

test("the POP metrics of a selection are those of the command that the page shows", async (t) => {
  const page = await visit(t, `${heat.address}#trees`);
  await click(page, "Call tree", "!$omp parallel @heat.c:36");
  await click(page, "System", "MPI Rank 0");
  await click(page, "System", "MPI Rank 1", { modifiers: ["Shift"] });
  await page.getByRole("textbox", { name: "Stretch of time" }).fill("0.4..1.2");
  await page.keyboard.press("Enter");
  await press(page, "POP metrics of the selection");
  const panel = page.getByRole("complementary");
  const command = await panel.locator(".command code").innerText();
  assert.ok(command.endsWith("--region '/heat/main/solve/sweep/!$omp parallel @heat.c:36' --ranks 0-1 --window 0.4..1.2"), command);
  const line = `${command.replace("pop-cli", '"$0"')} --format json --quiet`;
  const [[run], shown] = [JSON.parse(execFileSync("sh", ["-c", line, program])).runs, await shownMetrics(panel)];
  assert.ok(shown.length > 8 && run.processes === 2);
  shown.forEach(({ key, values: [value] }) => assert.equal(value, run.metrics[key], key));

  await page.getByRole("textbox", { name: "Ranks" }).fill("9");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.match(await panel.getByRole("alert").innerText(), /there is no rank 9/);
  assert.ok(await page.getByText("It has no rank 9").isVisible());
});

test("the source of a call path is shown at its line", async (t) => {
  const page = await visit(t, `${heat.address}#trees?path=/heat/main/solve`);
  const source = page.getByRole("region", { name: "Source" });
  assert.match(await source.locator("mark").innerText(), /^void solve\(/);
  await click(page, "Call tree", "MPI_Init_thread");
  assert.match(await source.locator("header").innerText(), /heat.c:\d+ in its caller main/);
});

test("many threads are a heat map or a distribution, which are read by keys and saved", async (t) => {
  const input = corpus("public/lulesh-scaling/lulesh.p125.size30.r1");
  const page = await visit(t, `${(await serve([input])).address}#trees`);
  const times = byThread(input, ["time"]);
  const canvas = page.getByRole("img", { name: "Heat map" });
  await canvas.focus();
  for (const key of ["Home", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  const [, rank, value] = /Rank (\d+).*: ([\d.]+) s$/.exec(await page.locator(".tooltip").innerText());
  assert.deepEqual([rank, value], ["2", times.get("2.0").toPrecision(Math.max(4, value.length - 1))]);
  await page.keyboard.press("Enter");
  await settled(page);
  await assertCallTree(page, input, "--ranks", "2");

  assert.ok(String(await saved(page, "system", "SVG")).match(/<rect/g).length > times.size);
  assert.equal(String((await saved(page, "system", "PNG")).subarray(1, 4)), "PNG");
  const lines = String(await saved(page, "system", "CSV")).split("\n").filter((line) => line.startsWith("location,"));
  assert.equal(lines.length, times.size);
  assertClose(Number(lines.at(-1).split(",").at(-1)), [...times.values()].at(-1), "the last thread");

  await press(page, "Distribution");
  await page.getByRole("img", { name: "Distribution" }).focus();
  let counted = 0;
  for (let [key, last] = ["Home", ""]; ; key = "ArrowRight") {
    await page.keyboard.press(key);
    const words = await page.locator(".tooltip").evaluate((it) => it.textContent + it.style.left);
    if (words === last) break;
    [counted, last] = [counted + Number(/(\d+) thread/.exec(words)[1]), words];
  }
  assert.equal(counted, times.size);
});

test("of a large tree only the rows in sight are in the page", async (t) => {
  const input = corpus("public/sjeng-deep/458.sjeng.2.cubex");
  const page = await visit(t, `${(await serve([input])).address}#trees?call-order=file`);
  await press(page, "Expand all call paths");
  const lines = printed("tree", input, "--threshold", "0", "--format", "csv").trim().split("\n").length - 1;
  await page.getByRole("tree", { name: "Call tree" }).press("End");
  await settled(page);
  const rows = await shownRows(page, "Call tree");
  assert.ok(lines > 1000 && rows.length < 40, `${rows.length} of ${lines}`);
  assert.deepEqual([rows.at(-1).id, rows.at(-1).isSelected], [lines - 1, true]);
  assert.equal(String(await saved(page, "call tree", "CSV")).trim().split("\n").length - 1, lines);
});

test("a cluster of iterations has its values and its POP metrics", async (t) => {
  const input = corpus("measured/iterations-2/run");
  const page = await visit(t, `${(await serve([input])).address}#trees?metrics=1`, TALL);
  await assertCallTree(page, input);
  await click(page, "Call tree", "instance=2");
  const [[runtime], [run]] = [await shownMetrics(page.getByRole("complementary")), printedJson("metrics", input, "--region", "instance=2").runs];
  assert.deepEqual([runtime.key, runtime.values], ["runtime", [run.metrics.runtime]]);
  await toggle(page, "Metric tree", "Time");
  await click(page, "Metric tree", "Execution");
  await assertCallTree(page, input);
});
