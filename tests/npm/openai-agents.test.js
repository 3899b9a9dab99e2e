/* global app */

import assert from "node:assert/strict";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { framework } from "./consumer.js";

const open = await framework("openai-agents.js");

test("the runner's history survives a reload, and equals that of the SDK's own session", async (t) => {
  const browser = await browserFor(t);
  const page = await open(browser);
  const first = (isOurs) => {
    const session = isOurs ? app.sessionOf() : (window.memory = new app.MemorySession());
    const responses = [
      [app.functionCall("weather", {}, { callId: "1" })],
      [app.assistantMessage("Sunny.")],
    ];
    return app.turn(session, "Weather?", responses);
  };
  const second = async (isOurs) => {
    const session = isOurs ? app.sessionOf() : window.memory;
    const input = await app.turn(session, "Thanks", [[app.assistantMessage("Welcome.")]], {
      stream: true,
    });
    return JSON.parse(JSON.stringify([input, await session.getItems(), await session.getItems(2)]));
  };
  await page.evaluate(first, false);
  const expected = await page.evaluate(second, false);
  await page.evaluate(first, true);
  await open(browser, page);
  assert.deepEqual(await page.evaluate(second, true), expected);
  assert.deepEqual(
    expected.map(({ length }) => length),
    [5, 6, 2],
  );
});

test("the runner uses a transaction to keep a tool's result when it blocks an answer", async (t) => {
  const page = await open(await browserFor(t));
  const [ours, theirs, documents] = await page.evaluate(async () => {
    const outputGuardrails = [
      { name: "block", execute: async () => ({ tripwireTriggered: true }) },
    ];
    const blocked = async (session) => {
      const responses = [
        [app.functionCall("weather", {}, { callId: "1" })],
        [app.assistantMessage("Secret.")],
      ];
      await app.turn(session, "Weather?", responses, { outputGuardrails }).catch(String);
      return JSON.parse(JSON.stringify(await session.getItems()));
    };
    const items = [await blocked(app.sessionOf()), await blocked(new app.MemorySession())];
    return [...items, (await (await app.store).session("chat").documents()).length];
  });
  assert.deepEqual(ours, theirs);
  assert.match(JSON.stringify(ours), /sunny/);
  assert.ok(documents > 0);
});

test("any run of calls has the results that it has on the SDK's own session", async (t) => {
  const page = await open(await browserFor(t));
  const [ours, theirs] = await page.evaluate(async () => {
    const outcomes = async (session) => {
      let seed = 1;
      const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
      const call = (name) => app.functionCall(name, {}, { callId: `call-${below(2)}` });
      const items = () =>
        Array.from({ length: below(3) }, () => (below(4) ? app.user(`${below(2)}`) : call("f")));
      const apply = (transaction) =>
        session.applyHistoryTransaction({ operationId: `op-${below(12)}`, transaction });
      const steps = [
        () => session.addItems(items()),
        () => session.addItems(items()),
        () => session.popItem(),
        () => session.getItems(below(4)),
        () => below(6) || session.clearSession(),
        () => apply({ type: "append_items", items: items() }),
        () => apply({ type: "replace_suffix", expectedSuffix: items(), replacement: items() }),
        () => {
          const replacement = call("g");
          const mutation = {
            type: "replace_function_call",
            callId: replacement.callId,
            replacement,
          };
          return session.applyHistoryMutations({ mutations: [mutation] });
        },
      ];
      const seen = [];
      for (let step = 0; step < 400; step++) {
        const result = await Promise.resolve(steps[below(steps.length)]()).catch(
          ({ name }) => name,
        );
        seen.push(JSON.stringify([result, await session.getItems()]));
      }
      return seen;
    };
    return [await outcomes(app.sessionOf()), await outcomes(new app.MemorySession())];
  });
  assert.deepEqual(ours, theirs);
  assert.ok(ours.some((outcome) => outcome.includes("UserError")));
});

test("two tabs apply a transaction once, and pop no item twice", async (t) => {
  const browser = await browserFor(t);
  const tabs = [await open(browser), await open(browser)];
  const inBoth = (work) => Promise.all(tabs.map((tab) => tab.evaluate(work)));
  await inBoth(async () => {
    for (let n = 0; n < 20; n++) {
      const transaction = { type: "append_items", items: [app.user(`${n}`)] };
      await app.sessionOf().applyHistoryTransaction({ operationId: `op-${n}`, transaction });
    }
  });
  const popped = await inBoth(() =>
    Promise.all(Array.from({ length: 15 }, () => app.sessionOf().popItem())),
  );
  const numbers = popped.flat().flatMap((item) => (item ? Number(item.content) : []));
  assert.deepEqual(
    numbers.sort((a, b) => a - b),
    [...Array(20).keys()],
  );
});

test("bytes come back as bytes, and compaction keeps the session's title", async (t) => {
  const page = await open(await browserFor(t));
  const [items, title] = await page.evaluate(async () => {
    const [session, chat] = [app.sessionOf(), (await app.store).session("chat")];
    await chat.update({ info: { title: "Kept" } });
    void session.addItems([app.user("old")]);
    const providerData = {
      image: new Uint8Array([0, 255]),
      a: { $bytes: "!" },
      b: { $$bytes: new Uint8Array(1) },
    };
    void session.replaceHistoryWithCompaction([
      { type: "compaction", providerData },
      app.user("popped"),
    ]);
    void session.popItem();
    return [await session.getItems(), (await chat.info()).title];
  });
  const providerData = {
    image: new Uint8Array([0, 255]),
    a: { $bytes: "!" },
    b: { $$bytes: new Uint8Array(1) },
  };
  assert.deepEqual([items, title], [[{ type: "compaction", providerData }], "Kept"]);
});
