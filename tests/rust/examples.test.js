// The examples, which scripts/examples has built.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { eventually, run, serve, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";

const example = (name) => fromRoot(`target/debug/examples/${name}`);
const logkeel = (store, args, input) =>
  execFileSync(fromRoot("target/debug/logkeel"), ["--store", store, ...args], { input });

test("crash and resume", async () => {
  assert.match(
    await run(example("resume"), []),
    /^Feed\nthe\nstarter\ntwice\n-- killed: .*Interrupted.*water\.\n$/s,
  );
});

test("sync over TCP", async () => {
  assert.match(
    await run(example("sync"), []),
    /2 new records\n(.*laptop" is live, and .*phone" is a branch\n){2}$/,
  );
});

test("the decoder alone tells records from a torn tail and from damage", (t) => {
  const store = temporaryFolder(t);
  logkeel(store, ["append", "chat"], '"one"\n');
  logkeel(store, ["append", "chat"], '"two"\n');
  const log = readFileSync(`${store}/sessions/chat/events.jsonl`, "utf8");
  const decode = (input) => {
    const { stdout, stderr, status } = spawnSync(example("decode"), { input, encoding: "utf8" });
    return [stdout, stderr !== "", status];
  };
  assert.deepEqual(decode(log), ['1 "one"\n2 "two"\n', false, 0]);
  assert.deepEqual(decode(log.slice(0, -9)), ['1 "one"\n', true, 0]);
  assert.deepEqual(decode(log.replace("one", "One")), ['2 "two"\n', true, 1]);
});

test("server-sent events resume by Last-Event-ID after the server is killed", async (t) => {
  const store = temporaryFolder(t);
  logkeel(store, ["append", "chat"], "1\n2\n");
  const { url, stop } = await serve(t, example("sse"), [store, "0"]);
  const page = await (await browserFor(t)).context.newPage();
  // Its refusal of this ID is a page of the server's origin.
  assert.equal((await page.goto(`${url}/sessions/no.such`)).status(), 400);
  await page.evaluate(() => {
    window.seen = [];
    const events = new EventSource("/sessions/chat");
    for (const type of ["message", "reset"])
      events.addEventListener(type, ({ data }) => seen.push(data));
  });
  const sees = (...all) => eventually(() => page.evaluate(() => seen), all);
  logkeel(store, ["append", "chat"], "3\n");
  await sees("1", "2", "3");

  await stop();
  logkeel(store, ["append", "chat"], "4\n");
  await serve(t, example("sse"), [store, new URL(url).port]);
  await sees("1", "2", "3", "4");

  logkeel(store, ["rm", "chat"]);
  logkeel(store, ["append", "chat"], "5\n");
  await eventually(() => page.evaluate(() => seen.slice(5)), ["5"]);
});

test("an agent in Rust finishes its answer after a reload", async (t) => {
  const browser = await browserFor(t, { root: fromRoot("examples/browser-agent") });
  const page = await browser.context.newPage();
  await page.goto(browser.url);
  await page.fill("input", "hi");
  await page.click("button");
  await page.getByText("This scripted").waitFor();
  await page.reload();
  await page.getByText("assistant:").waitFor();
  assert.match(await page.textContent("pre"), /assistant: You said/);
  const answer = "You said hi. This scripted answer comes slowly, to leave you time for a reload.";
  await eventually(() => page.textContent("pre"), `user: hi\nassistant: ${answer}`);
});
