// Starts the viewer and Chromium for the tests. POP_CLI names the program, and POP_CORPUS the measurements.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const repository = fileURLToPath(new URL("../..", import.meta.url));
export const program = path.resolve(repository, process.env.POP_CLI ?? "target/debug/pop-cli-under-test");

export const example = (name) => path.join(repository, "examples", name);

export function corpus(name) {
  assert.ok(process.env.POP_CORPUS, "POP_CORPUS names the folder with the measurements");
  return path.resolve(process.env.POP_CORPUS, name);
}

/** What the command line prints, also where it says by exit code 1 that a check has failed. */
export function printed(...words) {
  const { status, stdout, stderr } = spawnSync(program, [...words, "--quiet"], { encoding: "utf8", maxBuffer: 1 << 28 });
  assert.ok(status === 0 || status === 1, stderr);
  return stdout;
}

export const printedJson = (...words) => JSON.parse(printed(...words, "--format", "json"));

/** What is undone at the end of a file of tests, the last first. */
const undoing = [];
after(async () => {
  for (const undo of undoing.reverse()) await undo();
});

export function temporaryFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), "pop-view-"));
  undoing.push(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs `pop-cli view` with these words until the file of tests ends. `lines` gives the rest of its output. */
export async function serve(words, { env = {}, cwd, open = false } = {}) {
  const server = spawn(program, ["view", ...words, ...(open ? [] : ["--no-open"])], {
    cwd,
    env: { ...process.env, SSH_CONNECTION: undefined, ...env },
  });
  undoing.push(() => server.kill());
  let errors = "";
  server.stderr.on("data", (text) => (errors += text));
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const { value: address } = await lines.next();
  if (!address) await once(server, "close").then(() => assert.fail(errors));
  return { address, lines, process: server, errors: () => errors };
}

let browser;

function launch() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "chromium is on PATH, or CHROMIUM names it");
  undoing.push(async () => (await browser).close());
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Opens `address` for one test, which fails if the page throws, breaks its content policy, opens a
 * dialog or asks another server. `options` are those of Playwright's `newContext`.
 */
export async function open(test, address, options = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({ viewport: { width: 1280, height: 720 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  // Chromium logs each refusal of the server, which the page shows as a notice.
  page.on("console", (it) => it.type() === "error" && !it.text().includes("status of 422") && faults.push(it.text()));
  page.on("request", (it) => new URL(it.url()).origin !== new URL(address).origin && faults.push(it.url()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/** Opens the viewer, and waits for its first view. */
export async function visit(test, address, options) {
  const page = await open(test, address, options);
  await settled(page);
  return page;
}

/** Waits until the page has its answers and has drawn them. */
export function settled(page) {
  return page.evaluate(async () => {
    const isBusy = () => !document.querySelector("main") || document.querySelector("[aria-busy]");
    for (let calm = 0; calm < 3; calm = isBusy() ? 0 : calm + 1) await new Promise(requestAnimationFrame);
  });
}

/** The bytes that the menu of the button `Save NAME` gives as SVG, PNG or CSV. */
export async function saved(page, name, format) {
  await page.getByRole("button", { name: `Save ${name}`, exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: `Save as ${format}` }).click()]);
  return readFileSync(await download.path());
}

/** Sums in another order differ in their last digits. */
export function assertClose(found, expected, what) {
  assert.ok(Math.abs(found - expected) <= 1e-9 * Math.abs(expected) + 1e-12, `${what}: ${found}, not ${expected}`);
}

/** The rows of a table of metrics below `locator`, each with every digit and the text for each run. */
export function shownMetrics(locator) {
  return locator.locator("tr:has([data-key])").evaluateAll((rows) => {
    return rows.map((row) => {
      const cells = [...row.querySelectorAll("[data-key]")];
      const values = cells.map(({ dataset }) => (dataset.value === "" ? null : Number(dataset.value)));
      return { key: cells[0].dataset.key, title: row.cells[0].textContent, values, texts: cells.map((it) => it.textContent) };
    });
  });
}

/** The rows of a tree that are in the page. */
export function shownRows(page, tree) {
  return page.getByRole("tree", { name: tree }).getByRole("treeitem").evaluateAll((rows) => {
    return rows.map((row) => ({
      id: Number(row.dataset.id),
      name: row.querySelector(".name").textContent,
      isOpen: row.ariaExpanded === "true",
      isSelected: row.ariaSelected === "true",
      values: [...row.querySelectorAll(".value")].map(({ dataset }) => (dataset.value ? Number(dataset.value) : null)),
      text: row.querySelector(".value").textContent,
    }));
  });
}
