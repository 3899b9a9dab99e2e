/* global app */

import assert from "node:assert/strict";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { eventually, framework } from "./consumer.js";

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

test("a reload in a streamed run keeps the question, the calls and the answer so far", async (t) => {
  const browser = await browserFor(t);
  const page = await open(browser);
  await page.evaluate(() => {
    const responses = [[app.functionCall("weather", {}, { callId: "1" })], app.unfinished("Sun")];
    void Array.fromAsync(app.streamed(app.sessionOf(), "Weather?", responses));
  });
  const draftOf = async () => JSON.stringify(await (await app.store).session("chat").draft());
  await eventually(async () => (await page.evaluate(draftOf)).includes("Sun"), true);
  await open(browser, page);
  const kept = ["user: Weather?", "function_call", "function_call_result", "assistant: Sun…"];
  await eventually(() => page.evaluate(() => app.linesOf(app.sessionOf())), kept);
  const input = await page.evaluate(() =>
    app.turn(app.sessionOf(), "Go on", [[app.assistantMessage("ny.")]]),
  );
  assert.deepEqual([input.length, await page.evaluate(draftOf)], [5, "null"]);
});

test("a streamed run that ends, stops or fails stores each item once, and none that a guardrail refused", async (t) => {
  const page = await open(await browserFor(t));
  const found = await page.evaluate(async () => {
    const tripped = [{ name: "block", execute: async () => ({ tripwireTriggered: true }) }];
    const [answer, stopper] = [[[app.assistantMessage("Hello")]], new AbortController()];
    const tripsLater = () =>
      new Promise((trip) => setTimeout(trip, 300, { tripwireTriggered: true }));
    const runs = {
      ends: [answer],
      left: [[app.unfinished("He")]],
      stopped: [[app.unfinished("He")], { signal: stopper.signal }],
      fails: [[app.unfinished("He", new Error("overloaded"))]],
      input: [answer, { inputGuardrails: tripped }],
      late: [[app.unfinished("He")], { inputGuardrails: [{ name: "slow", execute: tripsLater }] }],
      output: [answer, { outputGuardrails: tripped }],
    };
    const found = {};
    for (const [name, [responses, options]] of Object.entries(runs)) {
      const session = app.sessionOf(name);
      let failed = false;
      try {
        for await (const { data } of app.streamed(session, "Hi", responses, options)) {
          if (data?.delta && ["left", "late"].includes(name)) break;
          if (data?.delta && name === "stopped") stopper.abort();
        }
      } catch {
        failed = true;
      }
      const draft = await (await app.store).session(name).draft();
      found[name] = [failed, draft, ...(await app.linesOf(session))];
    }
    return found;
  });
  const partial = ["user: Hi", "assistant: He…"];
  assert.deepEqual(found, {
    ends: [false, null, "user: Hi", "assistant: Hello"],
    left: [false, null, ...partial],
    stopped: [false, null, ...partial],
    fails: [true, null, ...partial],
    input: [true, null],
    late: [false, null],
    output: [true, null, "user: Hi"],
  });
});

test("a run that goes on from its state after a failure stores no item twice", async (t) => {
  const page = await open(await browserFor(t));
  const lines = await page.evaluate(async () => {
    const [session, call] = [app.sessionOf(), app.functionCall("weather", {}, { callId: "1" })];
    const events = app.streamed(session, "Hi", [
      [app.assistantMessage("Looking"), call],
      app.unfinished("It is", new Error("overloaded")),
      [app.assistantMessage("Sunny")],
    ]);
    await Array.fromAsync(events).catch(String);
    await Array.fromAsync(events.resume());
    return app.linesOf(session);
  });
  const calls = ["function_call", "function_call_result"];
  const said = [
    "user: Hi",
    "assistant: It is…",
    "assistant: Looking",
    ...calls,
    "assistant: Sunny",
  ];
  assert.deepEqual(lines, said);
});

test("an app's own draft in the session is left alone", async (t) => {
  const page = await open(await browserFor(t));
  const found = await page.evaluate(async () => {
    const session = (await app.store).session("chat");
    const draft = await session.startDraft();
    await draft.release();
    await app.sessionOf().getItems();
    const resumed = await session.resumeDraft();
    resumed.write("Hel");
    await resumed.release();
    return [await app.sessionOf().getItems(), (await session.draft()).chunks];
  });
  assert.deepEqual(found, [[], ["Hel"]]);
});

test("two devices that parted go on from the hub's history", async (t) => {
  const page = await open(await browserFor(t));
  const found = await page.evaluate(async () => {
    const [hub, phone] = [await app.openStore("hub"), await app.store];
    const handle = app.syncHandler(() => hub);
    const sync = () =>
      app.sync(phone, { url: "/", fetch: (url, init) => handle(new Request(url, init)) });
    const [onHub, onPhone] = [new app.LogkeelSession(hub, "chat"), app.sessionOf()];
    const say = (session, text) => app.turn(session, text, [[app.assistantMessage("Yes")]]);
    await say(onPhone, "shared");
    await sync();
    await say(onHub, "hub");
    await say(onPhone, "phone");
    await sync();
    await say(onPhone, "later");
    await sync();
    return app.linesOf(onHub);
  });
  const turnOf = (text) => [`user: ${text}`, "assistant: Yes"];
  assert.deepEqual(found, ["shared", "hub", "later"].flatMap(turnOf));
});
