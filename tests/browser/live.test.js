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
