// The timeline, against the numbers of the command line.

import assert from "node:assert/strict";
import { readdirSync, readlinkSync, statSync } from "node:fs";
import { test } from "node:test";

import { assertClose, corpus, example, printedJson, saved, serve, settled, temporaryFolder, visit } from "./harness.js";

const HEAT = example("scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c1/traces.otf2");
const EPOCH = corpus("public/epoch-mpi/epoch_2proc.prv.gz");
const FAMILIES = [
  { family: "Score-P", input: HEAT, ...(await serve([HEAT])) },
  { family: "Extrae", input: EPOCH, ...(await serve([EPOCH])) },
];
const [heat, epoch] = FAMILIES;

const rowsOf = (page) => page.getByRole("application", { name: /^Timeline/ });
const parameter = (page, name) => new URLSearchParams(page.url().split("#")[1].split("?")[1]).get(name);
const stretchOf = (page) => parameter(page, "window").split("..").map(Number);
const sum = (values) => values.reduce((sum, it) => sum + it, 0);

/** The rows of a saved table. None of those that the tests read has a quoted cell before its last. */
async function table(page, name) {
  const [header, ...lines] = String(await saved(page, name, "CSV")).trimEnd().split("\n").map((line) => line.split(","));
  return lines.map((cells) => Object.fromEntries(header.map((key, place) => [key, Number.isNaN(Number(cells[place])) ? cells[place] : Number(cells[place])])));
}

const facts = async (page) => Object.fromEntries(await page.locator(".told dt").evaluateAll((all) => all.map((it) => [it.textContent, it.nextSibling.textContent])));
const dumped = (input, metric, ...options) => printedJson("dump", input, "--metric", metric, ...options);

async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}

async function click(page, locator, options) {
  await locator.click(options);
  await settled(page);
}

/** For each variable of the style, the share of the rows' coloured pixels that have just that colour. */
function painted(page, names) {
  return rowsOf(page).evaluate((canvas, names) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const counts = new Map();
    for (let at = 0; at < data.length; at += 4) {
      const hex = `#${((1 << 24) | (data[at] << 16) | (data[at + 1] << 8) | data[at + 2]).toString(16).slice(1)}`;
      if (data[at + 3] === 255) counts.set(hex, (counts.get(hex) ?? 0) + 1);
    }
    const all = [...counts.values()].reduce((sum, it) => sum + it);
    return names.map((name) => (counts.get(getComputedStyle(canvas).getPropertyValue(`--${name}`).trim()) ?? 0) / all);
  }, names);
}

for (const { family, input, address } of FAMILIES) {
  test(`the sums of a stretch of a run of ${family} are those of the command line`, async (t) => {
    const page = await visit(t, `${address}#timeline`);
    const { x, y, width } = await rowsOf(page).boundingBox();
    await page.mouse.move(x + 0.45 * width, y + 40);
    await page.mouse.down();
    await page.mouse.move(x + 0.75 * width, y + 40, { steps: 3 });
    await page.mouse.up();
    await settled(page);
    const window = ["--window", parameter(page, "window")];

    const activities = Object.fromEntries((await table(page, "timeline")).map((it) => [it.activity, it.seconds]));
    const calls = dumped(input, "time", ...window).filter((it) => /\/MPI_[^/]*$/.test(it.callpath));
    assertClose(activities.MPI + activities["Waiting in MPI"], sum(calls.map((it) => it.value)), "the time in MPI");
    const { pairs, waiting } = printedJson("pairs", input, "--top", "0", ...window);
    assert.ok(Math.abs(activities["Waiting in MPI"] / waiting - 1) < 1e-3, `${activities["Waiting in MPI"]} s of waiting, not ${waiting}`);

    const expected = pairs.filter((it) => it.messages > 0).map(({ from, to, messages, bytes }) => ({ from, to, messages, bytes }));
    assert.ok(expected.length > 1);
    assert.deepEqual(await table(page, "communication matrix"), expected.sort((a, b) => a.from - b.from || a.to - b.to));

    await page.goBack();
    await settled(page);
    assert.equal(parameter(page, "window"), null);
    const [lengths, [run]] = [await table(page, "computation lengths"), printedJson("phases", input).runs];
    assert.equal(sum(lengths.map((it) => it.computations)), run.useful.bursts);
    assertClose(sum(lengths.map((it) => it.seconds)), run.useful.time, "the time of the computations");

    await click(page, page.getByRole("button", { name: "Phase", exact: true }));
    const phases = String(await saved(page, "timeline", "CSV")).split("\n").filter((line) => /^"?Phase /.test(line));
    assert.equal(phases.length, run.clusters.length);
    run.clusters.forEach(({ time }, place) => assertClose(Number(phases[place].split(",").at(-2)), time, `phase ${place + 1}`));
  });

  test(`a wait state of a run of ${family} leads to its worst instances, and they back to the tree`, async (t) => {
    const cells = dumped(input, "mpi_latesender");
    const { callpath } = cells.reduce((a, b) => (a.value > b.value ? a : b));
    const page = await visit(t, `${address}#trees?metric=mpi_latesender&path=${encodeURIComponent(`/${callpath}`)}`);
    await click(page, page.getByRole("link", { name: "Worst waits" }));
    const [waits, own] = [await table(page, "details"), cells.filter((it) => it.callpath === callpath)];
    assert.ok(waits.length > 1 && waits.every((it, place) => it.metric === "mpi_latesender" && it.seconds <= (waits[place - 1] ?? it).seconds));
    const late = sum(["mpi_cls_count", "mpi_sls_count"].flatMap((it) => dumped(input, it)).filter((it) => it.callpath === callpath).map((it) => it.value));
    assert.match(await page.locator(".picked .toolbar span").textContent(), new RegExp(`^${late.toLocaleString("en-US")} waits, `));

    // In a window around the worst one, the command line finds that wait and the same cause.
    const [{ start, seconds, rank, late_rank: lateRank }] = waits;
    const around = printedJson("pairs", input, "--top", "0", "--window", `${start}..${start + 1.001 * seconds}`, "--region", `/${callpath}`).pairs;
    const found = around.find((it) => it.to === rank && it.from === lateRank);
    assert.ok(Math.abs(found.waiting / seconds - 1) < 2e-3 && seconds <= own.find((it) => it.rank === rank).value, JSON.stringify(around));

    await click(page, page.getByRole("list", { name: "Worst waits" }).getByRole("link").first());
    const [from, to] = stretchOf(page);
    assert.ok(from < start && start + seconds < to && to - from < 3 * seconds);
    await click(page, page.getByRole("button", { name: "Picked call" }));
    const told = await facts(page);
    assert.equal(await page.locator(".details h3").textContent(), callpath.split("/").pop());
    assert.match(told.Thread, new RegExp(`^rank ${rank}\\b`));
    assert.match(told["Caused by"], new RegExp(`^rank ${lateRank}\\b`));
    assert.match(told.Receives, /^[\d.]+ (Ki)?B from rank \d$/);
    assert.ok("Late sender" in told);

    await click(page, page.locator(".actions").getByRole("link", { name: "In the call tree" }));
    assert.equal(await page.getByRole("tree", { name: "Call tree" }).getByRole("treeitem", { selected: true }).locator(".name").textContent(), callpath.split("/").pop());
  });
}

test("the rows have the colours of the legend's shares, in light and dark", async (t) => {
  const page = await visit(t, `${heat.address}#timeline?messages=0`);
  const shares = Object.fromEntries((await table(page, "timeline")).map((it) => [it.activity, it.share]));
  for (const theme of ["light", "dark"]) {
    assert.equal(await page.locator("html").getAttribute("data-theme"), theme);
    const [computation, waiting] = await painted(page, ["computation", "waiting"]);
    // Names, edges and mixed pixels take a part.
    assert.ok(computation > 0.7 * shares.Computation && computation < 1.02 * shares.Computation, `${computation} for ${shares.Computation}`);
    assert.ok(waiting > 0.4 * shares["Waiting in MPI"] && waiting < 1.02 * shares["Waiting in MPI"], `${waiting} for ${shares["Waiting in MPI"]}`);
    await press(page, "t");
  }
});

test("lengths of the histogram and the critical path stand out", async (t) => {
  const page = await visit(t, `${heat.address}#timeline?messages=0`);
  const [[whole], lengths] = [await painted(page, ["computation"]), await table(page, "computation lengths")];
  const histogram = page.getByRole("img", { name: /computations of each length/ });
  const longest = lengths.at(-1);
  await histogram.focus();
  await press(page, "Home", "End");
  while (/: 0 computations/.test(await page.locator(".tooltip").textContent())) await page.keyboard.press("ArrowLeft");
  await press(page, "Enter");
  parameter(page, "lengths").split("..").forEach((it, end) => assertClose(Number(it), [longest.from_seconds, longest.to_seconds][end], "the lengths"));
  const [[marked], share] = [await painted(page, ["computation"]), longest.seconds / sum(lengths.map((it) => it.seconds))];
  assert.ok(Math.abs(marked / whole - share) < 0.1 * share + 0.01, `${marked / whole} stands out, not ${share}`);

  const [answer] = await Promise.all([page.waitForResponse(/critical-path/), click(page, page.getByRole("button", { name: "Critical path" }))]);
  const [{ stretches }, cells] = [await answer.json(), dumped(HEAT, "critical_path")];
  for (let location = 0; location < 8; location++) {
    const found = sum(stretches.filter((it) => it[2] === location).map(([from, to]) => to - from));
    const expected = sum(cells.filter((it) => it.location === location).map((it) => it.value));
    assert.ok(Math.abs(found - expected) <= 1e-3 * expected, `location ${location} has ${found} s of the path, not ${expected}`);
  }
  const [[onPath], useful] = [await painted(page, ["computation"]), sum(lengths.map((it) => it.seconds))];
  assert.ok(onPath > 0 && onPath / whole < sum(cells.map((it) => it.value)) / useful);
});

test("the keys zoom, move and step through the calls, and the address keeps it all", async (t) => {
  const page = await visit(t, `${heat.address}#timeline`);
  await rowsOf(page).focus();
  await press(page, "+", "+");
  const [from, to] = stretchOf(page);
  await press(page, "ArrowRight");
  assert.ok(Math.abs((stretchOf(page)[0] - from) / (to - from) - 0.2) < 0.01);
  await press(page, "ArrowDown", "ArrowDown");
  assert.equal((await facts(page)).Thread, "rank 1, thread 0");
  const name = () => page.locator(".details h3").textContent();
  for (let steps = 0; (await name()) !== "MPI_Allreduce"; steps++) {
    assert.ok(steps < 60);
    await press(page, ".");
  }
  await press(page, "Enter");
  const told = await facts(page);
  assert.ok(told.Gives && told.Gets && stretchOf(page)[1] - stretchOf(page)[0] < (to - from) / 4);

  await page.reload();
  await settled(page);
  assert.deepEqual([await name(), await facts(page)], ["MPI_Allreduce", told]);
  await page.getByRole("application", { name: /^Call stack/ }).focus();
  await press(page, "ArrowUp");
  assert.notEqual(await name(), "MPI_Allreduce");
  await press(page, "Escape", "0");
  assert.deepEqual([parameter(page, "at"), parameter(page, "window")], [null, null]);
});

test("the IPC of a computation is within that of the phases, and a trace without counters says what to measure", async (t) => {
  const page = await visit(t, `${epoch.address}#timeline?color=ipc`);
  const [run] = printedJson("phases", EPOCH).runs;
  const shown = (await table(page, "timeline")).map((it) => [Number(it.ipc.slice(4)), it.seconds]);
  const mean = sum(shown.map(([ipc, seconds]) => ipc * seconds)) / sum(shown.map((it) => it[1]));
  // Cycles go with time, but not quite.
  assert.ok(Math.abs(mean / run.useful.ipc - 1) < 0.05, `${mean}, not ${run.useful.ipc}`);

  const other = await visit(t, `${heat.address}#timeline?color=ipc`);
  assert.match(await other.getByRole("alert").textContent(), /IPC is not known.*SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC/);
  await click(other, other.getByRole("button", { name: "Activity" }));
  assert.ok((await other.getByRole("alert").count()) === 0 && (await painted(other, ["computation"]))[0] > 0.3);
});

test("figures save with their names and their legend", async (t) => {
  const page = await visit(t, `${heat.address}#timeline?color=function`);
  const svg = String(await saved(page, "timeline", "SVG"));
  assert.ok(["rank 3", "MPI_Allreduce"].every((it) => svg.includes(`>${it}`)) && svg.split("<rect").length > 100);
  assert.match(String(await saved(page, "call stack", "SVG")), />solve</);
  for (const name of ["timeline", "computation lengths", "communication matrix"]) {
    assert.equal((await saved(page, name, "PNG")).subarray(1, 4).toString(), "PNG");
  }
});

test("an index that does not fit in memory lies in a file without a name", async (t) => {
  const [input, folder] = [corpus("measured/flushes-2/run/traces.otf2"), temporaryFolder()];
  const { address, process: server } = await serve([input, "--memory", "1M"], { env: { TMPDIR: folder } });
  const page = await visit(t, `${address}#timeline`);
  const flushes = dumped(input, "time").filter((it) => it.callpath.endsWith("/TRACE BUFFER FLUSH"));
  assertClose((await table(page, "timeline")).find((it) => it.activity === "Measurement").seconds, sum(flushes.map((it) => it.value)), "the flushes");
  assert.deepEqual(readdirSync(folder), []);
  if (process.platform !== "linux") return;
  const files = readdirSync(`/proc/${server.pid}/fd`, { withFileTypes: true }).map((it) => `${it.parentPath}/${it.name}`);
  assert.ok(files.some((it) => statSync(it, { throwIfNoEntry: false })?.isFile() && readlinkSync(it).startsWith(folder)));
});

test("the kernels of a stream have their time", async (t) => {
  const input = corpus("public/jacobi-hybrid-cuda/traces.otf2");
  const page = await visit(t, `${(await serve([input])).address}#timeline?color=function`);
  const lines = printedJson("tree", input, "--threshold", "0").call_paths;
  const kernel = lines[lines.findIndex((it) => it.readable_name === "KERNELS") + 1];
  const shown = String(await saved(page, "timeline", "CSV")).split("\n").find((it) => it.includes(kernel.readable_name));
  assertClose(Number(shown.split(",").at(-2)), kernel.exclusive, kernel.readable_name);
});

test("a view with nothing to show says why", async (t) => {
  const profile = await serve([example("scorep_heat_4x2_preset_pop_c2/scorep_heat_4x2_c2")]);
  const page = await visit(t, `${profile.address}#timeline`);
  assert.match(await page.locator(".notice").textContent(), /A profile has no timeline.*SCOREP_ENABLE_TRACING/);
  const other = await visit(t, `${heat.address}#timeline?ranks=77&window=junk&thread=999&color=x&height=-1`);
  assert.match(await other.locator(".rows .notice").textContent(), /no such ranks.*0 to 3/);
});
