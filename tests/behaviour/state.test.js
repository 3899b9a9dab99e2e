// Info, documents and actors.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("events, info and a snapshot are one commit, and resuming reads on from it", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    const missing = [await chat.info(), await chat.document("snapshot")];
    const { version, cursor } = await chat.update({
      events: [1, 2],
      turn: true,
      info: {
        title: "key \uD83D",
        tags: ["a"],
        agent: "x",
        actor: "ana",
        actors: ["bo"],
        team: "red",
        custom: { a: 1, b: 2 },
      },
      documents: {
        snapshot: { value: { sum: 3 }, at: "end", ifVersion: 0 },
        gone: { value: null },
      },
      ts: 5,
    });
    chat.append(3, { ts: 6 });
    chat.raw.update({
      info: { team: null, ttl: 60, custom: { a: null } },
      documents: { big: { value: "1.0" }, gone: { remove: true } },
      ts: 7,
    });
    const snapshot = await chat.document("snapshot");
    const { bytes, cursor: end, ...info } = await chat.info();
    return {
      missing,
      snapshot,
      expected: { name: "snapshot", version, ts: 5, cursor, value: { sum: 3 } },
      info: { ...info, isAtEnd: bytes > 0 && end.startsWith("3-") },
      after: (await chat.read({ after: snapshot.cursor })).records.map(({ event }) => event),
      turns: (await chat.read()).records.map(({ turn }) => turn),
      raw: (await chat.raw.documents()).map(({ name, value }) => [name, value]),
    };
  });
  assert.deepEqual(seen.missing, [null, null]);
  assert.deepEqual(seen.snapshot, seen.expected);
  assert.deepEqual(seen.info, {
    ...{
      id: "chat",
      title: "key \uFFFD",
      tags: ["a"],
      agent: "x",
      actor: "ana",
      actors: ["bo"],
      team: null,
    },
    ...{
      custom: { b: 2 },
      source: null,
      parent: null,
      ttl: 60,
      cap: null,
      created: 5,
      lastActive: 7,
      records: 3,
    },
    ...{ document: null, error: null, isAtEnd: true },
  });
  assert.deepEqual([seen.after, seen.turns], [[3], [true, undefined, undefined]]);
  assert.deepEqual(seen.raw, [
    ["big", "1.0"],
    ["snapshot", '{"sum":3}'],
  ]);
});

test("a refused update or replacement changes nothing, and a good one makes cursors stale", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    const { cursor } = await chat.update({ events: [1], documents: { doc: { value: 1 } } });
    const codes = [];
    for (const change of [
      { documents: { doc: { value: 2, ifVersion: 0 } } },
      { expect: 0 },
      { info: { colour: "red" } },
      { info: { ttl: NaN } },
      { documents: { doc: { sum: 3 } } },
      { documents: { doc: null } },
      { documents: { doc: { value: 1, at: "start" } } },
    ]) {
      codes.push(await codeOf(() => chat.update({ events: [2], ...change })));
    }
    codes.push(await codeOf(() => chat.replace()));
    await chat.replace(["summary"], { expect: cursor });
    codes.push(await codeOf(() => chat.read({ after: cursor })));
    await chat.import(new Blob(['"imported"']), { replace: true });
    return [
      codes,
      (await chat.read()).records.map(({ seq, event }) => [seq, event]),
      (await chat.document("doc")).value,
    ];
  });
  const invalid = "InvalidArgument";
  assert.deepEqual(seen, [
    [
      "VersionConflict",
      "Conflict",
      invalid,
      invalid,
      invalid,
      invalid,
      "InvalidCursor",
      invalid,
      "StaleCursor",
    ],
    [[3, "imported"]],
    1,
  ]);
});

test("a trim or a cap removes the oldest turns", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    const firstSeq = async () => (await chat.read()).records[0].seq;
    for (let n = 0; n < 6; n++)
      chat.appendAll(["asked", "answered"], { turn: true, ts: n < 1 ? 1 : undefined });
    const dropped = [
      await chat.trim({ age: 3600 }),
      await chat.trim({ records: 9 }),
      await chat.trim({ bytes: 1e6 }),
    ];
    const afterTrim = [await firstSeq(), await codeOf(() => chat.read({ after: 1 }))];
    await chat.update({ info: { cap: 4 } });
    await chat.append("more");
    return [dropped, afterTrim, await firstSeq(), (await chat.info()).cap];
  });
  assert.deepEqual(seen, [[2, 2, 0], [5, "Trimmed"], 9, 4]);
});

test("the list filters, and clean-up removes the expired", async (t) => {
  const seen = await withStore(t, async ({ store }) => {
    const save = (id, ts, info) =>
      store
        .session(id)
        .update({ info, ts, documents: { [id === "c" ? "other" : "spawn"]: { value: id } } });
    save("a", 1, { agent: "x", team: "red", tags: ["p", "q"], ttl: 1 });
    save("b", 2, { agent: "x", actor: "ana", tags: ["p"] });
    save("c", 3, { team: "red" });
    const ids = async (options) => (await store.list(options)).items.map(({ id }) => id).join("");
    const filters = [
      { agent: "x" },
      { actor: "ana" },
      { team: "red" },
      { tags: ["q", "p"] },
      { createdAfter: 2 },
      { createdBefore: 2 },
    ];
    const team = await store.list({ team: "red", withDocument: "spawn" });
    return [
      await Promise.all(filters.map(ids)),
      team.items.map(({ document }) => document.value),
      await store.removeExpired(),
      await ids(),
    ];
  });
  assert.deepEqual(seen, [["ba", "b", "ca", "a", "cb", "ba"], ["a"], 1, "cb"]);
});

test("facts and relationships, and an erasure that keeps its place among unawaited writes", async (t) => {
  const seen = await withStore(t, async ({ store, chat }) => {
    const agent = store.agent("baker");
    const [ana, bo] = [agent.actor("ana"), agent.actor("bo")];
    ana.mergeFacts([
      { id: "low", category: "decision", confidence: 0.9, salience: 1e-7 },
      { id: "gone" },
    ]);
    bo.mergeFacts([{ id: "high", confidence: 0.5 }]);
    ana.setRelationship({ trust: 1 });
    bo.setRelationship(1);
    const ids = async (facts) => (await facts).map(({ id }) => id).join();
    const before = [
      [
        await ana.deleteFact("gone"),
        await bo.deleteRelationship(),
        await agent.relationships(),
        await ana.relationship(),
      ],
      await Promise.all(
        [
          agent.facts(),
          ana.facts(),
          ...[
            { category: "decision" },
            { minConfidence: 0.9 },
            { minSalience: 0.5 },
            { limit: 1 },
          ].map((options) => agent.facts(options)),
        ].map(ids),
      ),
    ];

    const info = { agent: "baker", actor: "ana" };
    chat.update({ info });
    const erased = ana.erase();
    store.session("later").update({ info });
    return [
      before,
      await erased,
      await ids(agent.facts()),
      await ana.relationship(),
      (await store.list()).items.map(({ id }) => id),
    ];
  });
  assert.deepEqual(seen, [
    [
      [true, true, ["ana"], { trust: 1 }],
      ["high,low", "low", "low", "low", "high", "high"],
    ],
    { sessions: ["chat"], unreadable: [] },
    "high",
    null,
    ["later"],
  ]);
});
