// Followers, drafts, and the options of a conversation's calls.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("a follower ends on abort or close, and fails when its history goes", async (t) => {
  const results = await withStore(t, async ({ store, chat }) => {
    await chat.appendAll([1, 2, 3]);
    const follow = async (onEach) => {
      const [aborter, seen] = [new AbortController(), []];
      const code = await codeOf(async () => {
        for await (const { event } of chat.follow({ signal: aborter.signal })) {
          seen.push(event);
          onEach(event, aborter);
        }
      });
      return [seen.join(""), code];
    };
    const idle = (work) => (event, aborter) => event === 3 && setTimeout(() => work(aborter), 50);
    return [
      await chat.follow({ signal: AbortSignal.abort() }).next(),
      await follow((event, aborter) => event === 2 && aborter.abort()),
      await follow(idle((aborter) => aborter.abort())),
      await follow(idle(() => store.close())),
      await follow(idle(() => chat.rewind(1, { events: [3] }))),
      await follow(idle(() => chat.delete())),
    ];
  });
  assert.deepEqual(results, [
    { done: true, value: undefined },
    ["12", "no error"],
    ["123", "no error"],
    ["123", "no error"],
    ["123", "StaleCursor"],
    ["13", "Deleted"],
  ]);
});

test("a waiting follower can be returned from, and closing lets a draft go", async (t) => {
  const results = await withStore(t, async ({ store, chat }) => {
    const ended = [];
    for (const items of [chat.follow(), chat.followDraft(), store.followList()]) {
      const waiting = [items.next(), items.next()];
      await new Promise((resolve) => setTimeout(resolve, 20));
      ended.push((await items.return()).done && (await waiting[1]).done);
    }
    (await chat.startDraft()).write("kept");
    await store.close();
    const { state, chunks } = await chat.draft();
    // It must not wait for the very write that is reading it.
    const code = await codeOf(() => store.session("lines").import(store.export()));
    return [ended, state, chunks, code];
  });
  assert.deepEqual(results, [[true, true, true], "interrupted", ["kept"], "InvalidArgument"]);
});

test("keys, turns, forks, search and attachments take their options", async (t) => {
  const results = await withStore(t, async ({ store, chat }) => {
    const all = async (items, found = []) => {
      for await (const item of items) found.push(item);
      return found;
    };
    const asked = [1, 2].map(() => chat.append("Rye?", { key: "k", turn: true }));
    const bytes = new TextEncoder().encode("abc");
    const file = await chat.prepareAttachment(bytes, { mediaType: "text/plain" });
    bytes.fill(0);
    chat.appendAll(["call", "result"], { attachments: [file] });
    chat.append("And spelt?", { turn: true });
    const fork = await chat.fork("fork", { at: 2, info: { title: "On rye", tags: ["x"] } });
    await chat.update({ detach: [file.hash] });
    return {
      seqs: (await Promise.all(asked)).map(({ seq }) => seq),
      turn: (await chat.tail({ turns: 1 })).records.map(({ event }) => event),
      oversized: (await chat.tail({ turns: 1, bytes: 9 })).oversizedTurn,
      parent: (await fork.info()).parent.id,
      hits: (await all(store.search("RYE", { tags: ["x"] }))).map(({ session, seq, snippet }) => [
        session,
        seq,
        snippet,
      ]),
      own: (await all(chat.search("spelt"))).length,
      files: [await chat.attachment(file.hash), await (await fork.attachment(file.hash)).text()],
      listed: (await fork.attachments()).map(({ size, mediaType }) => [size, mediaType]),
      none: (await store.import(store.export({ sessions: [] }))).sessions,
      codes: [
        await codeOf(() => chat.append("other", { key: "k" })),
        await codeOf(() => chat.append(0, { attachments: [{ ...file }] })),
        await codeOf(() => chat.prepareAttachment("text")),
        await codeOf(() => chat.rewind()),
        await codeOf(() => chat.fork("fork")),
        await codeOf(() => store.import(new Blob(["{}\n"]))),
        await codeOf(() =>
          store
            .export({ sessions: [{ id: "chat", after: 9 }] })
            .getReader()
            .read(),
        ),
      ],
    };
  });
  assert.deepEqual(results, {
    seqs: [1, 1],
    turn: ["And spelt?"],
    oversized: true,
    parent: "chat",
    hits: [
      ["fork", null, "On rye"],
      ["fork", 1, "Rye?"],
    ],
    own: 1,
    files: [null, "abc"],
    listed: [[3, "text/plain"]],
    none: [],
    codes: [
      "KeyReused",
      "InvalidArgument",
      "InvalidArgument",
      "InvalidCursor",
      "AlreadyExists",
      "InvalidArchive",
      "StaleCursor",
    ],
  });
});
