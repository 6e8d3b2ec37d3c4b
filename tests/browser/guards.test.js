// What keeps a measurement private on a shared machine, and a hostile measurement harmless.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { example, program, saved, serve, settled, shownRows, temporaryFolder, visit } from "./harness.js";

const HEAT = example("scorep_heat_2x2_preset_pop_c2");

/** Asks the server at `address` for `target` as it stands, which `fetch` would tidy. */
async function request(address, target, { method = "POST", headers = {}, body = '{"run": 0}' } = {}) {
  const sent = http.request({ host: "127.0.0.1", port: new URL(address).port, path: target, method, headers });
  const [response] = await once(sent.end(method === "POST" ? body : undefined), "response");
  return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") };
}

/** A profile whose call tree is one call after the other of these regions, each a name and a file. */
function profile(folder, regions) {
  const text = (it) => it.replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const name = text(regions[0][0]);
  const file = path.join(folder, "profile.cube");
  const all = (make) => regions.map(make).join("");
  fs.writeFileSync(file, `<?xml version="1.0" encoding="UTF-8"?><cube version="3.0">
    <metrics><metric id="0"><disp_name>${name}</disp_name><uniq_name>time</uniq_name><dtype>FLOAT</dtype><uom>sec</uom><descr>${name}</descr></metric></metrics>
    <program>${all(([name, file], id) => `<region id="${id}" mod="${text(file)}" begin="1" end="1"><name>${text(name)}</name></region>`)}
    ${all((_, id) => `<cnode id="${id}" calleeId="${id}">`)}${all(() => "</cnode>")}</program>
    <system><machine Id="0"><name>${name}</name><node Id="0"><name>n</name><process Id="0"><name>${name}</name><rank>0</rank>
    <thread Id="0"><name>${name}</name><rank>0</rank></thread></process></node></machine></system>
    <severity><matrix metricId="0">${all((_, id) => `<row cnodeId="${id}">1</row>`)}</matrix></severity></cube>`);
  return file;
}

test("data needs the token, a local host name and the page's own origin", async () => {
  const [{ address }, other] = [await serve([HEAT]), await serve([HEAT])];
  const { search, host, port } = new URL(address);
  assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  const status = async (target, options) => (await request(address, target, options)).status;

  assert.equal(await status(`/api/metrics${search}`, { headers: { origin: `http://${host}` } }), 200);
  assert.equal(await status(`/api/metrics${search}`, { headers: { host: "localhost:1234" } }), 200, "a tunnel from another port");
  for (const route of ["session", "progress", "metrics", "trees/outline", "timeline/outline"]) {
    for (const query of ["", "?token=", search.slice(0, -1), `${search}0`, new URL(other.address).search]) {
      assert.equal(await status(`/api/${route}${query}`), 403, route + query);
    }
  }
  assert.equal(await status("/", { method: "GET" }), 403);
  for (const headers of [{ host: `evil.example:${port}` }, { host: "127.0.0.1.example" }, { origin: "http://evil.example" }, { origin: "null" }, { origin: new URL(other.address).origin }]) {
    assert.equal(await status(`/api/metrics${search}`, { headers }), 403, JSON.stringify(headers));
    assert.equal(await status(`/${search}`, { method: "GET", headers }), 403, JSON.stringify(headers));
  }

  const { headers } = await request(address, `/${search}`, { method: "GET" });
  assert.match(headers["content-security-policy"], /default-src 'none'; script-src 'self';/);
  assert.deepEqual([headers["referrer-policy"], headers["cache-control"], headers["access-control-allow-origin"]], ["no-referrer", "no-store", undefined]);
  for (const body of ["", "[", '{"run": 7}', '{"run": 0, "metrics": [[9999, "inclusive"]]}', '{"run": 0, "metrics": [[0, "inclusive"]], "call_paths": [[9999, "inclusive"]]}']) {
    assert.ok([400, 422].includes(await status(`/api/trees/system${search}`, { body })), body);
  }
});

test("it listens on loopback alone, and Ctrl-C leaves nothing behind", { skip: process.platform !== "linux" }, async (t) => {
  const folder = temporaryFolder();
  const server = await serve([HEAT], { cwd: folder, env: { TMPDIR: folder, HOME: folder } });
  const port = Number(new URL(server.address).port).toString(16).toUpperCase().padStart(4, "0");
  const listening = () => {
    const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(fs.existsSync).map((table) => fs.readFileSync(table, "utf8"));
    return tables.join("").match(new RegExp(`\\w+(?=:${port} \\S+ 0A)`, "g"));
  };
  assert.deepEqual(listening(), ["0100007F"]);
  const page = await visit(t, `${server.address}#timeline`);
  await page.getByRole("link", { name: "Overview" }).click();
  await settled(page);
  assert.deepEqual(fs.readdirSync(folder), []);
  server.process.kill("SIGINT");
  await once(server.process, "exit");
  assert.deepEqual([fs.readdirSync(folder), listening()], [[], null]);
});

test("the browser's command line holds a ticket that works once, and not the token", async () => {
  const folder = temporaryFolder();
  const [opener, note] = ["browser", "opened"].map((name) => path.join(folder, name));
  fs.writeFileSync(opener, `#!/bin/sh\necho "$@" > ${note}.part && mv ${note}.part ${note}\n`, { mode: 0o755 });
  const server = await serve([HEAT], { open: true, env: { BROWSER: opener } });
  for (let tries = 0; tries < 600 && !fs.existsSync(note); tries++) await setTimeout(50);
  const [opened, { search }] = [new URL(fs.readFileSync(note, "utf8")), new URL(server.address)];
  const token = search.split("=")[1];
  assert.ok(!opened.href.includes(token) && !server.errors().includes(token));
  assert.equal((await request(server.address, `/api/session${opened.search}`)).status, 403);
  const redeem = () => request(server.address, `/${opened.search}`, { method: "GET" });
  assert.equal((await redeem()).headers.location, `/${search}`);
  assert.equal((await redeem()).status, 403);
});

test("over SSH it prints the line for a tunnel", async () => {
  const { address, lines } = await serve([HEAT], { env: { SSH_CONNECTION: "192.0.2.1 50000 192.0.2.7 2222", USER: "ada" } });
  const { port } = new URL(address);
  await lines.next();
  assert.equal((await lines.next()).value, `ssh -L ${port}:127.0.0.1:${port} -p 2222 ada@192.0.2.7`);
});

test("no file is served but those under --source", async () => {
  const top = temporaryFolder();
  const [sources, secret] = [path.join(top, "sources"), path.join(top, "secret.c")];
  fs.mkdirSync(sources);
  fs.writeFileSync(secret, "the secret");
  fs.writeFileSync(path.join(sources, "main.c"), "the program");
  fs.symlinkSync(secret, path.join(sources, "link.c"));
  fs.symlinkSync(top, path.join(sources, "up"));
  const files = ["/built/elsewhere/main.c", "../secret.c", secret, "link.c", "up/secret.c"];
  const input = profile(top, files.map((file, place) => [`f${place}`, file]));
  const source = async ({ address }, region) => {
    return (await request(address, `/api/trees/source${new URL(address).search}`, { body: JSON.stringify({ run: 0, region }) })).text;
  };

  const server = await serve([input, "--source", sources], { cwd: top });
  assert.match(await source(server, 0), /the program/);
  for (const region of [1, 2, 3, 4]) assert.match(await source(server, region), /^{"unavailable":/, files[region]);
  assert.match(await source(await serve([input], { cwd: sources }), 0), /no folder of sources/);
  for (const target of ["/secret.c", "/main.c", "/../secret.c", "/%2e%2e/secret.c", `/${secret}`, "/trees/../../secret.c", "/profile.cube"]) {
    assert.equal((await request(server.address, target + new URL(server.address).search, { method: "GET" })).status, 404, target);
  }
});

test("names from a measurement stay text", async (t) => {
  const folder = temporaryFolder();
  const names = ['<img src=x onerror="alert(1)">', "=cmd|' /C calc'!A0", "</td><script>alert(2)</script>`&amp;#?"];
  fs.writeFileSync(path.join(folder, "a.c"), names[0]);
  const input = profile(folder, names.map((name) => [name, "a.c"]));
  const page = await visit(t, (await serve([input, input, "--label", names[0], "--label", names[2], "--source", folder])).address);
  await page.getByRole("link", { name: "Trees", exact: true }).first().click();
  await page.getByRole("tree", { name: "Call tree" }).getByText(names[2]).click();
  await page.keyboard.press("m");
  await settled(page);
  const rows = await shownRows(page, "Call tree");
  assert.deepEqual(rows.map((it) => [it.name, it.isSelected]), names.map((name, place) => [name, place === 2]));
  assert.ok((await page.getByRole("complementary").innerText()).includes(`Focus: /${names.join("/")}`));
  assert.equal(await page.locator(".listing mark").innerText(), `${names[0]}\n`);
  assert.match(String(await saved(page, "call tree", "CSV")), /,'=cmd/);
  await page.getByRole("button", { name: "Heat map" }).click();
  assert.doesNotMatch(String(await saved(page, "system", "SVG")), /<img|<script/);
  for (const view of ["Scaling", "Difference"]) {
    await page.getByRole("link", { name: view, exact: true }).click();
    await settled(page);
    assert.ok((await page.locator("main").innerText()).includes(names[0]), view);
  }
  assert.equal(await page.locator("main img, body script").count(), 0);
});

test("what is no measurement, no folder or no free port is refused before any address", async () => {
  const { port } = new URL((await serve([HEAT])).address);
  for (const [words, cause] of [
    [[example("absent")], /absent/],
    [[temporaryFolder()], /no measurement|holds no/],
    [[HEAT, "--source", example("absent")], /absent/],
    [[HEAT, "--port", port], /cannot listen on port/],
  ]) {
    const { status, stdout, stderr } = spawnSync(program, ["view", "--no-open", ...words], { encoding: "utf8", timeout: 30_000 });
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, cause);
  }
});
