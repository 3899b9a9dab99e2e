// What the TypeScript API adds to the core: its names, its queue, and what it refuses.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("append, read, tail, list and delete", async (t) => {
  const seen = await withStore(t, async ({ store, chat }) => {
    const first = await chat.append({ text: "hi" }, { ts: 1.5 });
    const batch = await chat.appendAll([2, [3], "key \uD83D"], { expect: first.cursor, ts: 2 });
    const tail = await chat.tail({ limit: 2 });
    return {
      first,
      batch,
      older: await chat.tail({ limit: 30, before: tail.records[0].cursor }),
      tail: tail.records.map(({ event }) => JSON.stringify(event)),
      page: await chat.read({ after: first.cursor, limit: 1 }),
      list: await store.list({ limit: 50 }),
      deleted: [await chat.delete(), await chat.delete(), (await chat.read()).exists],
    };
  });
  const { first, batch, older, tail, page, list, deleted } = seen;
  assert.deepEqual(first, { seq: 1, ts: 1.5, cursor: first.cursor, setAside: null });
  assert.deepEqual(older.records[0], {
    seq: 1,
    ts: 1.5,
    cursor: first.cursor,
    event: { text: "hi" },
  });
  assert.deepEqual(tail, ["[3]", '"key \\ud83d"']);
  const second = older.records[1];
  assert.deepEqual(page, {
    records: [second],
    cursor: second.cursor,
    exists: true,
    truncated: true,
    oversizedTurn: false,
    torn: 0,
    damage: [],
  });
  const [{ id, records, lastActive, cursor, error }] = list.items;
  assert.deepEqual(
    [id, records, lastActive, cursor, error, list.next],
    ["chat", 4, 2, batch.cursor, null, null],
  );
  assert.deepEqual(deleted, [true, false, false]);
});

test("writes that nobody awaits apply in call order, and reads come after them", async (t) => {
  const seen = await withStore(t, async ({ store, chat }) => {
    const event = { n: 1 };
    chat.append("gone");
    chat.delete();
    chat.append(event);
    event.n = 2;
    store.session("chat").append(event);
    const refused = [
      codeOf(() => chat.append("no", { expect: 0 })),
      codeOf(() => chat.raw.append("{")),
    ];
    chat.raw.appendAll(["3", "4"]);
    const { records } = await chat.read();
    return [records.map(({ event }) => event), await Promise.all(refused)];
  });
  assert.deepEqual(seen, [
    [{ n: 1 }, { n: 2 }, 3, 4],
    ["Conflict", "InvalidEvent"],
  ]);
});

test("a long read comes in pages, or joined", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    await chat.appendAll(Array.from({ length: 30_000 }, (_, n) => n));
    const sizes = [];
    for await (const { records } of chat.stream({ after: 10 })) sizes.push(records.length);
    const { records, truncated, cursor } = await chat.read({ limit: 29_000 });
    return [
      sizes.length > 1,
      sizes.reduce((a, b) => a + b),
      records.length,
      records.every(({ event }, n) => event === n),
      truncated,
      cursor === records.at(-1).cursor,
    ];
  });
  assert.deepEqual(seen, [true, 29_990, 29_000, true, true, true]);
});

test("bad input gets a typed error and changes nothing", async (t) => {
  const { codes, count, error } = await withStore(t, async ({ name, store, chat }) => {
    await chat.append(1);
    const cyclic = {};
    cyclic.self = cyclic;
    const failing = new ReadableStream({
      pull: (controller) => controller.error(new Error("gone")),
    });
    const cases = {
      InvalidId: ["../x", "", 7, undefined].map((id) => () => store.session(id)),
      InvalidEvent: [
        ...[undefined, 1n, cyclic, () => 1].map((event) => () => chat.append(event)),
        ...["{", '"\uD83D"', {}].map((text) => () => chat.raw.append(text)),
        () => chat.appendAll(new Array(2)),
        () => store.session("new").import(new Blob(["1\nplain text\n"])),
      ],
      InvalidCursor: ["soon", -1, 1.5, {}].map((after) => () => chat.read({ after })),
      InvalidArgument: [
        ...[-1, 1.5, NaN, "5"].map((limit) => () => chat.tail({ limit })),
        () => chat.tail({ bytes: 2 ** 24 + 1 }),
        () => chat.append(1, { ts: Date.now() }),
        () => chat.appendAll("text"),
        () => chat.import("text"),
        () => store.list({ after: "nonsense" }),
        () => logkeel.openStore(),
        () => logkeel.openStore(name, { durability: "fast" }),
      ],
      LimitExceeded: [() => chat.append("x".repeat(64 << 20))],
      StaleCursor: [() => chat.read({ after: "1-00000000" })],
      AlreadyExists: [() => chat.import(new Blob(["1\n"]))],
      Io: [() => store.session("new").import(failing)],
      ReadOnly: [
        async () => (await logkeel.openStore(name, { readOnly: true })).session("chat").append(1),
      ],
    };
    const codes = [];
    for (const [expected, works] of Object.entries(cases)) {
      for (const work of works) codes.push([await codeOf(work), expected, String(work)]);
    }
    const { name: kind, session, message } = await chat.raw.append("{").catch((error) => error);
    const count = (await store.list()).items.map(({ records }) => records);
    return { codes, count, error: { kind, session, message } };
  });
  for (const [code, expected, work] of codes) assert.equal(code, expected, work);
  assert.deepEqual(count, [1]);
  assert.deepEqual([error.kind, error.session], ["LogkeelError", "chat"]);
  assert.match(error.message, /^session chat: not valid JSON/);
});

test("every call refuses an option that it doesn't have, and writes nothing", async (t) => {
  const [codes, sessions] = await withStore(t, async ({ name, store, chat }) => {
    const [odd, file] = [{ expected: 0 }, new Blob(["{}\n"])];
    const calls = {
      openStore: () => logkeel.openStore(name, { readonly: true }),
      loadCodec: () => logkeel.loadCodec(odd),
      append: () => chat.append(1, odd),
      appendWithInfo: () => chat.append(1, { attachments: [], info: {} }),
      update: () => chat.update({ events: [1], ...odd }),
      document: () => chat.update({ documents: { a: { value: 1, ifversion: 1 } } }),
      replace: () => chat.replace([1], odd),
      import: () => chat.import(file, odd),
      fork: () => chat.fork("fork", odd),
      prepareAttachment: () => chat.prepareAttachment(file, odd),
      searchOne: () => chat.search("a", odd).next(),
      search: () => store.search("a", { limit: 1 }).next(),
      export: () =>
        store
          .export({ ids: ["chat"] })
          .getReader()
          .read(),
      importArchive: () => store.import(file, odd),
      list: () => store.list({ tag: "a" }),
      facts: () => store.agent("x").facts(odd),
    };
    for (const call of ["read", "tail", "trim", "repair"]) calls[call] = () => chat[call](odd);
    for (const call of ["follow", "followDraft"]) calls[call] = () => chat[call](odd).next();
    for (const call of ["followList", "check"]) calls[call] = () => store[call](odd).next();
    const codes = [];
    for (const [call, work] of Object.entries(calls)) codes.push([call, await codeOf(work)]);
    return [codes, (await store.list({ tag: undefined })).items];
  });
  assert.deepEqual([codes.filter(([, code]) => code !== "InvalidArgument"), sessions], [[], []]);
});

test("results of several megabytes come whole", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    const events = Array.from({ length: 40 }, (_, n) => ({ n, text: 'é"],'.repeat(20_000) }));
    const documents = { all: { value: events }, text: { value: "x".repeat(3 << 20) } };
    await chat.update({ events, documents });
    const isWhole = (values) => JSON.stringify(values) === JSON.stringify(events);
    const [{ records, cursor }, raw] = [
      await chat.tail({ limit: 40 }),
      await chat.raw.tail({ limit: 40 }),
    ];
    return [
      isWhole(records.map(({ event }) => event)) && cursor === records[39].cursor,
      isWhole(raw.records.map(({ event }) => JSON.parse(event))),
      isWhole((await chat.document("all")).value),
      isWhole((await chat.documents())[0].value),
      (await chat.document("text")).value === documents.text.value,
    ];
  });
  assert.deepEqual(seen, Array(5).fill(true));
});
