// Branches. In a page they also cross from the base module to the one with the tools.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("a regenerated answer is kept, read, found, switched to and removed", async (t) => {
  const seen = await withStore(t, async ({ store, chat }) => {
    const events = ({ records }) => records.map(({ event }) => event).join();
    const [asked, first] = [await chat.append("asked"), await chat.append("rye")];
    const second = await chat.rewind(asked.cursor, { events: ["spelt"], keep: true });
    const [{ id, from, records, ts }] = await chat.branches();
    const hits = [];
    for (const branches of [false, true])
      for await (const hit of store.search("rye", { branches }))
        hits.push([branches, hit.branch === id]);
    const read = [
      events(await chat.read({ branch: id })),
      events(await chat.tail({ branch: id, limit: 1 })),
    ];
    const refused = [
      await codeOf(() => chat.switchTo(id, { expect: asked.cursor })),
      await codeOf(() => chat.switchTo("9-00000000")),
      await codeOf(() => chat.read({ branch: "nonsense" })),
    ];
    chat.switchTo(id, { expect: second.cursor });
    chat.append("more");
    return {
      branch: [id === first.cursor, from === asked.cursor, records, ts === first.ts],
      hits,
      read,
      refused,
      live: events(await chat.read()),
      removed: [
        await chat.removeBranch(second.cursor),
        await chat.removeBranch(second.cursor),
        await chat.branches(),
      ],
    };
  });
  assert.deepEqual(seen, {
    branch: [true, true, 1, true],
    hits: [[true, true]],
    read: ["asked,rye", "rye"],
    refused: ["Conflict", "NotFound", "InvalidCursor"],
    live: "asked,rye,more",
    removed: [true, false, []],
  });
});

test("every write that takes records out of a log minds its branches", async (t) => {
  const seen = await withStore(t, async ({ store }) => {
    const writes = {
      rewind: (chat) => chat.rewind(0),
      replace: (chat) => chat.replace([9], { keep: true }),
      trim: async (chat) => (await chat.append(4), chat.trim({ records: 1 })),
      cap: async (chat) => {
        await chat.update({ info: { cap: 2 } });
        for (let seq = 3; seq < 300; seq++)
          if ((await chat.append(seq)).seq !== seq) throw new Error("an append was repeated");
      },
      draft: async (chat) => (await chat.startDraft()).commit([4]),
      delete: async (chat) => (await chat.delete(), store.session(chat.id).append(1)),
    };
    const seen = {};
    for (const [name, write] of Object.entries(writes)) {
      const chat = store.session(name);
      await chat.appendAll([1, 2]);
      await chat.rewind(1, { events: [3], keep: true });
      await write(chat);
      const [again, histories] = [store.session(name), []];
      for (const { id } of await again.branches())
        histories.push(
          (await again.read({ branch: id })).records.map(({ event }) => event).join(""),
        );
      seen[name] = histories.sort().join();
    }
    for await (const checkup of store.check()) if (!checkup.sound) return checkup;
    return seen;
  });
  assert.deepEqual(seen, {
    rewind: "12",
    replace: "12,13",
    trim: "",
    cap: "",
    draft: "12",
    delete: "",
  });
});

test("an update or a rewind appends several turns in one commit", async (t) => {
  const seen = await withStore(t, async ({ chat }) => {
    await chat.update({ events: ["greeting"], turns: [["q1", "a1"], ["q2"]] });
    const refused = [
      await codeOf(() => chat.update({ events: ["lost"], turns: [[]] })),
      await codeOf(() => chat.update({ turns: "q" })),
      await codeOf(() => chat.update({ turns: ["q"] })),
    ];
    await chat.rewind(3, { turns: [["q3", "a3"], ["q4"]], keep: true });
    const { records } = await chat.read();
    return [refused, records.map(({ event, turn }) => (turn ? `*${event}` : event)).join(" ")];
  });
  assert.deepEqual(seen, [Array(3).fill("InvalidArgument"), "greeting *q1 a1 *q3 a3 *q4"]);
});
