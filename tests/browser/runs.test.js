// Several inputs: the scaling table, and the difference of two runs.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertClose, corpus, example, printedJson, saved, serve, settled, shownMetrics, shownRows, visit } from "./harness.js";

const HEAT = ["2x2", "4x2", "8x2"].map((layout) => example(`scorep_heat_${layout}_preset_pop_c2`));
const EPOCH = [1, 2].map((ranks) => corpus(`public/epoch-mpi/epoch_${ranks}proc.prv.gz`));

for (const [family, inputs] of [["Score-P", HEAT], ["Extrae", EPOCH]]) {
  test(`several runs of ${family} give the tables of metrics and compare`, async (t) => {
    const page = await visit(t, `${(await serve(inputs)).address}#scaling`, { viewport: { width: 1280, height: 1400 } });
    const [shown, { runs }] = [await shownMetrics(page.getByRole("region", { name: "Scaling table" })), printedJson("metrics", ...inputs)];
    assert.ok(shown.some((it) => it.key === "global_efficiency"));
    shown.forEach(({ key, values }) => assert.deepEqual(values, runs.map((run) => run.metrics[key] ?? null), key));
    assert.match(String(await saved(page, "speedup", "SVG")), /^<svg.*Speedup/s);
    assert.equal(String((await saved(page, "speedup", "PNG")).subarray(1, 4)), "PNG");

    await page.getByRole("link", { name: "Difference" }).click();
    await page.getByRole("button", { name: "Include the callees in every row" }).click();
    await settled(page);
    const pair = [inputs[0], inputs.at(-1)];
    const expected = printedJson("compare", ...pair, "--rows", "call-path", "--inclusive", "--threshold", "0").rows;
    // The command leaves out what is 0 in both runs.
    const rows = (await shownRows(page, "Difference")).filter((it) => it.values.some(Boolean));
    assert.ok(rows.length > 3);
    for (const { name, values: [first, second, change] } of rows) {
      const same = expected.find((it) => it.name === name && it.values[0] === first && it.values[1] === second);
      assert.ok(same, `${name}: ${first}, ${second}`);
      assertClose(change, same.change, name);
    }
  });
}

test("a row of the difference leads to the trees of either run, and the run can be changed there", async (t) => {
  const page = await visit(t, `${(await serve([HEAT[2], "--baseline", HEAT[0]])).address}#difference?metric=mpi`);
  await page.getByText("MPI_Allreduce", { exact: true }).click();
  await page.getByRole("link", { name: /^Trees of 2x2/ }).click();
  for (const run of [HEAT[0], HEAT[2]]) {
    await settled(page);
    const [row] = (await shownRows(page, "Call tree")).filter((it) => it.isSelected);
    assertClose(row.values[0], printedJson("tree", run, "--metric", "mpi", "--region", "MPI_Allreduce").total, row.name);
    await page.getByRole("combobox", { name: "Run", exact: true }).selectOption("1");
  }
});

test("a projection stands apart from the measured runs, with the estimate of metrics and its cautions", async (t) => {
  const words = [...[27, 64, 125, 216].map((ranks) => corpus(`public/lulesh-scaling/lulesh.p${ranks}.size30.r1`)), "--project", "4096"];
  const page = await visit(t, `${(await serve(words)).address}#scaling`);
  const [{ metrics }] = printedJson("metrics", ...words).projections;
  await page.getByRole("heading", { name: "Projection: estimated, not measured" }).waitFor();
  const verdict = await page.getByText(/^On 4,096 threads/).textContent();
  assert.ok(verdict.includes(`global efficiency of about ${Math.round(100 * metrics.global_efficiency)}%`), verdict);
  const label = await page.getByText(/over 8 times the largest run/).evaluate((it) => getComputedStyle(it, "::before").content);
  assert.equal(label, '"Caution: "');
});
