/* global app */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { browserFor, launchOptions } from "../browser/browser.js";
import { temporaryFolder } from "../processes.js";
import { framework, inApp, run } from "./consumer.js";

const open = await framework("langgraph.js");

for (const [host, config] of [
  ["a browser", "vitest.config.js"],
  ["Node", "node.config.js"],
])
  test(`LangGraph's own validation passes in ${host}, with nothing skipped`, async (t) => {
    const env = { LAUNCH_OPTIONS: JSON.stringify(launchOptions), STORES: temporaryFolder(t) };
    const reporters = [
      "--reporter=dot",
      "--reporter=json",
      `--outputFile.json=${inApp("out/vitest.json")}`,
    ];
    await run("vitest", ["run", "--config", config, ...reporters], {
      cwd: inApp("langgraph"),
      env,
    });
    const { numTotalTests, numPassedTests } = JSON.parse(readFileSync(inApp("out/vitest.json")));
    assert.deepEqual([numTotalTests, numPassedTests], [718 + 8, 718 + 8]);
  });

test("an interrupted graph resumes after a reload, and runs no node twice", async (t) => {
  const browser = await browserFor(t);
  const page = await open(browser);
  const step = async (isFirst) => {
    const graph = app.graphOn(app.saver, { interruptBefore: ["act"] });
    const config = { configurable: { thread_id: "ann@example.com/Thread 1" } };
    const input = isFirst ? { messages: [["human", "go"]], file: new Uint8Array([1, 2]) } : null;
    const { messages, file } = await graph.invoke(input, config);
    const said = messages.map((message) => `${message.getType()} ${message.content}`);
    return [app.ran, said, [...file], (await graph.getState(config)).next];
  };
  assert.deepEqual(await page.evaluate(step, true), [
    ["plan"],
    ["human go", "ai plan"],
    [1, 2],
    ["act"],
  ]);
  await open(browser, page);
  assert.deepEqual(await page.evaluate(step, false), [
    ["act"],
    ["human go", "ai plan", "ai act"],
    [1, 2],
    [],
  ]);
});

test("branches of a thread keep their own values, as in LangGraph's own saver", async (t) => {
  const page = await open(await browserFor(t));
  const [ours, theirs] = await page.evaluate(async () => {
    const history = async (saver) => {
      const [graph, config] = [app.graphOn(saver), { configurable: { thread_id: "1" } }];
      await graph.invoke({ messages: [["human", "go"]], file: "first" }, config);
      const states = await Array.fromAsync(graph.getStateHistory(config));
      const branchPoint = states.find(({ next }) => next[0] === "act").config;
      for (const file of ["left", "right"])
        await graph.invoke(null, await graph.updateState(branchPoint, { file }));
      await graph.invoke(null, await graph.updateState(branchPoint, undefined, "__copy__"));
      const all = await Array.fromAsync(graph.getStateHistory(config));
      return all.map(({ values, next }) => [
        values.file,
        values.messages.map(({ content }) => content),
        next,
      ]);
    };
    return [await history(app.saver), await history(new app.MemorySaver())];
  });
  assert.deepEqual(ours, theirs);
  assert.ok(ours.length >= 10);
});

test("getting the latest checkpoint reads a small part of a long thread", async (t) => {
  const browser = await browserFor(t);
  const page = await open(browser);
  const size = await page.evaluate(async () => {
    let config = { configurable: { thread_id: "long" } };
    for (let step = 1; step <= 1000; step++) {
      const checkpoint = {
        ...app.emptyCheckpoint(),
        channel_values: { old: "from the start", text: String(step).padEnd(10_000) },
        channel_versions: { old: 1, text: step },
      };
      config = await app.saver.put(
        config,
        checkpoint,
        { step },
        { text: step, ...(step === 1 && { old: 1 }) },
      );
    }
    return (await (await app.store).sessionFromText("long").info()).bytes;
  });
  await open(browser, page);
  const [old, text, read] = await page.evaluate(async () => {
    let read = 0;
    const sizeOf = (value) =>
      Array.isArray(value)
        ? value.reduce((sum, each) => sum + sizeOf(each), 0)
        : ((value?.tail ?? value)?.byteLength ?? 0);
    for (const method of ["get", "getAll"]) {
      const original = IDBObjectStore.prototype[method];
      IDBObjectStore.prototype[method] = function (...args) {
        const request = original.apply(this, args);
        request.addEventListener("success", () => (read += sizeOf(request.result)));
        return request;
      };
    }
    const { channel_values } = await app.saver.get({ configurable: { thread_id: "long" } });
    return [channel_values.old, channel_values.text.trim(), read];
  });
  t.diagnostic(`${read} of ${size} bytes`);
  assert.deepEqual([old, text], ["from the start", "1000"]);
  assert.ok(read > 10_000 && read < size / 4, `it read ${read} of ${size} bytes`);
});

test("two tabs that write to one thread lose nothing", async (t) => {
  const browser = await browserFor(t);
  const tabs = [await open(browser), await open(browser)];
  const write = async (tab) => {
    const config = { configurable: { thread_id: "shared", checkpoint_id: "one" } };
    for (let n = 0; n < 20; n++) await app.saver.putWrites(config, [["channel", n]], `${tab}-${n}`);
    await app.saver.put(
      { configurable: { thread_id: "shared" } },
      { ...app.emptyCheckpoint(), id: "one" },
      {},
      {},
    );
  };
  await Promise.all(tabs.map((tab, index) => tab.evaluate(write, index)));
  const { pendingWrites } = await tabs[0].evaluate(() =>
    app.saver.getTuple({ configurable: { thread_id: "shared" } }),
  );
  assert.equal(pendingWrites.length, 40);
});

test("values are stored as they were at the call", async (t) => {
  const page = await open(await browserFor(t));
  const { checkpoint, pendingWrites } = await page.evaluate(async () => {
    const [list, config] = [["a"], { configurable: { thread_id: "1", checkpoint_id: "one" } }];
    const stored = { ...app.emptyCheckpoint(), id: "one", channel_values: { list } };
    void app.saver.put({ configurable: { thread_id: "1" } }, stored, {}, { list: 1 });
    void app.saver.putWrites(config, [["list", list]], "task");
    list.push("b");
    return app.saver.getTuple(config);
  });
  assert.deepEqual(
    [checkpoint.channel_values, pendingWrites],
    [{ list: ["a"] }, [["task", "list", ["a"]]]],
  );
});
