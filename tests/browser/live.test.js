// Live conversations across real pages, reloads and workers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fromRoot } from "../root.js";
import { browser, inPage } from "./in-page.js";

/** A page with `store` and its session `chat`. */
async function tab(t, page) {
  page = await browser.blankPage(page);
  t.after(() => page.close());
  await page.evaluate(async (name) => {
    window.store = await logkeel.openStore(name);
    window.chat = store.session("chat");
  }, t.name);
  return page;
}

/** Streams numbers for ever, awaiting none. */
async function answer() {
  await chat.append("asked");
  const draft = await chat.startDraft();
  let n = 0;
  setInterval(() => draft.write(n++), 1);
}

const counting = (length) => Array.from({ length }, (_, n) => n);

test("a tab is closed in mid-answer while a second one watches", async (t) => {
  const [writer, watcher] = [await tab(t), await tab(t)];
  await watcher.evaluate(() => {
    window.seen = { states: [], added: [] };
    void (async () => {
      for await (const draft of chat.followDraft()) {
        const state = draft?.state ?? "none";
        if (seen.states.at(-1) !== state) seen.states.push(state);
        seen.added.push(...(draft?.added ?? []));
        seen.chunks = draft?.chunks;
      }
    })();
  });
  await watcher.waitForFunction(() => seen.states.length > 0);
  await writer.evaluate(answer);
  await watcher.waitForFunction(() => seen.added.length >= 100);
  assert.equal(await watcher.evaluate(() => codeOf(() => chat.startDraft())), "Busy");

  await writer.close();
  await watcher.waitForFunction(() => seen.states.includes("interrupted"));
  const { states, added, chunks } = await watcher.evaluate(() => seen);
  assert.deepEqual(states, ["none", "running", "interrupted"]);
  assert.deepEqual([added, chunks], [counting(added.length), counting(added.length)]);

  const events = await watcher.evaluate(async () => {
    await (await chat.resumeDraft()).commit([seen.chunks.length]);
    return (await chat.read()).records.map(({ event }) => event);
  });
  assert.deepEqual(events, ["asked", added.length]);
  await watcher.waitForFunction(() => seen.states.at(-1) === "none");
});

test("a reload in mid-answer keeps the answer, and it goes on", async (t) => {
  const page = await tab(t);
  await page.evaluate(answer);
  const before = await page.evaluate(async () => {
    for await (const draft of chat.followDraft()) if (draft.chunks.length >= 100) return draft;
  });
  await tab(t, page);
  const { left, code, resumed, events, after } = await page.evaluate(async () => {
    const [left, code] = [await chat.draft(), await codeOf(() => chat.startDraft())];
    const draft = await chat.resumeDraft();
    await draft.write(left.chunks.length);
    const resumed = await chat.draft();
    await draft.commit(["answered"], { info: { title: "Bread" } });
    const events = (await chat.read()).records.map(({ event }) => event);
    return { left, code, resumed, events, after: await chat.draft() };
  });
  assert.deepEqual([left.state, left.id, code], ["interrupted", before.id, "Interrupted"]);
  assert.ok(left.chunks.length >= before.chunks.length);
  assert.deepEqual([resumed.state, resumed.chunks], ["running", counting(left.chunks.length + 1)]);
  assert.deepEqual([events, after], [["asked", "answered"], null]);
});

for (const hints of ["with", "without"]) {
  test(`a worker writes while a page follows, ${hints} hints`, async (t) => {
    const page = await tab(t);
    const { events, titles } = await page.evaluate(
      async ([name, hasHints]) => {
        const source = `
          import { openStore } from "${location.origin}/logkeel/index.js";
          if (!${hasHints}) BroadcastChannel.prototype.postMessage = () => {};
          const chat = (await openStore(${JSON.stringify(name)})).session("chat");
          for (let n = 0; n < 200; n++) await chat.append(n);
          await chat.update({ info: { title: "done" } });`;
        // Without ticks, only hints can bring the news. Without hints, only ticks can.
        const { setInterval } = window;
        window.setInterval = hasHints ? () => 0 : (tick) => setInterval(tick, 20);
        const [events, titles] = [[], []];
        const follow = async () => {
          for await (const { event } of chat.follow({ limit: 200 })) events.push(event);
        };
        const followList = async () => {
          for await (const { items } of store.followList()) {
            if (titles.push(items[0]?.title) === 1)
              new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), {
                type: "module",
              });
            if (titles.at(-1) === "done") return;
          }
        };
        await Promise.all([follow(), followList()]);
        return { events, titles };
      },
      [t.name, hints === "with"],
    );
    assert.deepEqual([events, titles[0], titles.at(-1)], [counting(200), undefined, "done"]);
  });
}

test("a session with an image goes to the command line, grows there, and comes back", async (t) => {
  const page = await tab(t);
  const { first, image, archive } = await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(900, 700);
    const pixels = new ImageData(900, 700);
    pixels.data.forEach((_, at) => (pixels.data[at] = Math.random() * 256));
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    const image = await chat.prepareAttachment(await canvas.convertToBlob());
    const first = await chat.append(
      { text: "what is this?", image },
      { attachments: [image], turn: true },
    );
    return { first, image, archive: await new Response(store.export()).text() };
  });
  assert.ok(image.size > 1 << 20 && image.mediaType === "image/png" && first.seq === 1);

  const root = join(browser.folder, "store");
  const command = (args, input) =>
    execFileSync(fromRoot("target/debug/logkeel"), ["--store", root, ...args], {
      input,
      encoding: "utf8",
      maxBuffer: Infinity,
    });
  command(["import", "-"], archive);
  assert.ok(
    command(["export"]) === archive,
    "the archive is the same from a browser and from disk",
  );
  assert.equal(
    readFileSync(join(root, "sessions/chat/attachments", image.hash), "latin1").slice(1, 4),
    "PNG",
  );
  command(["append", "chat"], '{"text":"noise"}\n');

  const results = await page.evaluate(
    async ([whole, delta, first, hash]) => {
      const results = [];
      // Into a store that has nothing, and onto the session that it came from.
      for (const [into, archive] of [
        [await logkeel.openStore("another"), whole],
        [store, delta],
        [store, whole],
      ]) {
        const { sessions } = await into.import(new Blob([archive]));
        const { records } = await into.session("chat").read({ after: first.cursor });
        const blob = await into.session("chat").attachment(hash);
        const { width } = await createImageBitmap(blob);
        results.push([
          sessions[0].outcome,
          records.map(({ event }) => event.text),
          blob.type,
          width,
        ]);
      }
      return results;
    },
    [
      command(["export", "chat"]),
      command(["export", "chat", "--after", first.cursor]),
      first,
      image.hash,
    ],
  );
  assert.deepEqual(
    results,
    ["created", "updated", "unchanged"].map((outcome) => [outcome, ["noise"], "image/png", 900]),
  );
});

test("a follower ends on abort or close, and fails when its history goes", async (t) => {
  const results = await inPage(t, async ({ store, chat }) => {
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
  const results = await inPage(t, async ({ store, chat }) => {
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

test("a chunk that fails to be stored reaches a caller who awaited none", async (t) => {
  const results = await inPage(t, async ({ chat }) => {
    const draft = await chat.raw.startDraft();
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("injected", "QuotaExceededError");
    };
    draft.write("1.0");
    const codes = [
      await codeOf(() => draft.commit(['"answer"'])),
      await codeOf(() => draft.write("2")),
    ];
    IDBObjectStore.prototype.put = put;
    codes.push(await codeOf(() => draft.write("{")), await codeOf(() => draft.commit()));
    await draft.release();
    const { chunks } = await chat.raw.draft();
    await (await chat.resumeDraft()).discard();
    return [...codes, chunks, await chat.draft(), await codeOf(() => draft.write("3"))];
  });
  assert.deepEqual(results, [
    "StorageFull",
    "StorageFull",
    "InvalidEvent",
    "InvalidArgument",
    ["1.0", "2"],
    null,
    "DraftEnded",
  ]);
});

test("keys, turns, forks, search and attachments take their options", async (t) => {
  const results = await inPage(t, async ({ store, chat }) => {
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
