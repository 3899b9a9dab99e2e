// Values and options that JavaScript would alter without a word.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("a value that JSON would empty is refused wherever it is stored, with its path", async (t) => {
  const [messages, records] = await withStore(t, async ({ store, chat }) => {
    const [draft, ana] = [await store.session("other").startDraft(), store.agent("a").actor("ana")];
    const writes = [
      (value) => chat.append(value),
      (value) => chat.update({ events: [value] }),
      (value) => chat.update({ documents: { d: { value } } }),
      (value) => chat.update({ info: { custom: value } }),
      (value) => draft.write(value),
      (value) => ana.mergeFacts([{ id: "f", ...value }]),
      (value) => ana.setRelationship(value),
    ];
    const values = [new Blob(["a"]), new Map([[1, 2]]), new Set([1]), new TypeError("late")];
    const messages = [];
    for (const lost of [...values, new Uint8Array(2), new ArrayBuffer(2)])
      for (const write of writes)
        messages.push(
          await (async () => write({ tool: [{ lost }] }))().then(() => "stored", String),
        );
    return [messages, (await chat.read()).records];
  });
  for (const message of messages)
    assert.match(message, /tool\.0\.lost \(\w+\) would be lost.*; store \w/);
  assert.deepEqual([messages.length, records], [42, []]);
});

test("a Date, toJSON, undefined, NaN and a class's own members are stored as JSON has them", async (t) => {
  const event = await withStore(t, async ({ chat }) => {
    const told = Object.assign(new Map(), { toJSON: () => "told" });
    const point = new (class Point {
      x = 1;
    })();
    await chat.append({
      date: new Date(0),
      told,
      point,
      gone: undefined,
      nan: NaN,
      bare: Object.create(null),
    });
    return (await chat.read()).records[0].event;
  });
  const date = "1970-01-01T00:00:00.000Z";
  assert.deepEqual(event, { date, told: "told", point: { x: 1 }, nan: null, bare: {} });
});

test("a NaN doesn't remove a member of custom", async (t) => {
  const [message, custom] = await withStore(t, async ({ chat }) => {
    await chat.update({ info: { custom: { cost: 3 } } });
    return [
      await chat.update({ info: { custom: { cost: NaN } } }).catch(String),
      (await chat.info()).custom,
    ];
  });
  assert.match(message, /custom\.cost/);
  assert.deepEqual(custom, { cost: 3 });
});

test("a flag must be a boolean, or be left out", async (t) => {
  const outcomes = await withStore(t, async ({ name, store, chat }) => {
    await chat.append(1);
    const archive = await new Response(store.export()).blob();
    const calls = (flag) => [
      () => store.export({ secrets: flag }).getReader().read(),
      () => store.import(archive, { replace: flag }),
      () =>
        store
          .session(`new-${flag}`)
          .import(new Blob(["1\n"]), { replace: flag, skipBadLines: flag }),
      () => chat.read({ salvage: flag }),
      () => chat.tail({ salvage: flag }),
      () => chat.repair({ dryRun: flag }),
      () => chat.append(2, { turn: flag }),
      () => chat.update({ events: [3], turn: flag }),
      () => logkeel.openStore(name, { readOnly: flag }),
    ];
    const outcomes = [];
    for (const flag of ["false", 1, undefined, null]) {
      const codes = new Set();
      for (const call of calls(flag)) codes.add(await codeOf(call));
      outcomes.push([...codes].join());
    }
    return outcomes;
  });
  assert.deepEqual(outcomes, ["InvalidArgument", "InvalidArgument", "no error", "no error"]);
});

test("options of any other wrong type are refused too", async (t) => {
  const codes = await withStore(t, ({ name, store, chat }) =>
    Promise.all(
      [
        () => chat.tail(50),
        () => chat.tail({ limit: "50" }),
        () => chat.update({ detach: "hash" }),
        () => chat.update({ documents: new Map([["d", { value: 1 }]]) }),
        () => chat.repair({ accept: 7 }),
        () => chat.follow({ signal: true }).next(),
        () => store.list("chat"),
        () => logkeel.openStore(name, { timeout: "5" }),
        () => logkeel.openStore(name, { timeout: 0 }),
      ].map(codeOf),
    ),
  );
  assert.deepEqual(new Set(codes), new Set(["InvalidArgument"]));
});

test("an error has the details that a program needs to recover", async (t) => {
  const [cursor, details] = await withStore(t, async ({ store, chat }) => {
    const { cursor } = await chat.update({ events: [1], documents: { d: { value: 1 } } });
    const refusing = await logkeel.openStore("none", { backend: "refuse" });
    const failures = [
      chat.append(2, { expect: 0 }),
      chat.update({ documents: { d: { value: 2, ifVersion: 0 } } }),
      store.session("new").import(new Blob(["1\noops\n"])),
      refusing.session("chat").append(1),
    ];
    return [
      cursor,
      await Promise.all(failures.map((failure) => failure.catch(({ details }) => details))),
    ];
  });
  assert.deepEqual(details, [{ cursor }, { version: 1 }, { line: 2 }, { capability: "events" }]);
});

test("options that a class's getters give are heeded", async (t) => {
  const code = await withStore(t, async ({ chat }) => {
    class Options {
      get expect() {
        return 7;
      }
    }
    return codeOf(() => chat.append(1, new Options()));
  });
  assert.equal(code, "Conflict");
});
