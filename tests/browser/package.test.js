// What only the package for browsers has: its transactions, its wasm, the codec and the stores that keep nothing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { browser, inPage } from "./in-page.js";

test("appends that arrive during a commit share the next, at the durability asked for", async (t) => {
  const seen = await inPage(t, async ({ name, chat }) => {
    await chat.append(0);
    const [writes, appends, { transaction }] = [[], [], IDBDatabase.prototype];
    IDBDatabase.prototype.transaction = function (...args) {
      const started = transaction.apply(this, args);
      if (started.mode === "readwrite" && writes.push(started.durability) === 1) {
        queueMicrotask(() =>
          appends.push(...Array.from({ length: 5000 }, (_, n) => chat.append(n))),
        );
      }
      return started;
    };
    await chat.append("first");
    const isInOrder = (await Promise.all(appends)).every(({ seq }, n) => seq === n + 3);
    await (await logkeel.openStore(name, { durability: "relaxed" })).session("chat").append(0);
    return [writes, appends.length, isInOrder];
  });
  assert.deepEqual(seen, [["strict", "strict", "relaxed"], 5000, true]);
});

test("a module that won't load names its cause, and loading can be tried again", async () => {
  const page = await browser.blankPage();
  const codes = await page.evaluate(async () => {
    const bytes = await (await fetch("/logkeel/base.wasm")).arrayBuffer();
    const codes = [];
    for (const source of ["/absent.wasm", "/blank", bytes])
      codes.push(await codeOf(() => logkeel.openStore("x", { wasm: () => source })));
    return codes;
  });
  assert.deepEqual(codes, ["Unavailable", "Unavailable", "no error"]);
});

test("the codec encodes, decodes, recovers and seeks", async (t) => {
  const seen = await inPage(t, async () => {
    const codec = await logkeel.loadCodec();
    const events = ({ records }) => records.map(({ event }) => event);
    const encoder = codec.encoder();
    const first = encoder.push(['{ "n": 1.0 }'], 1);
    encoder.push(["2", "3"], 1);
    const log = encoder.take();
    const [torn, firstLength] = [log.subarray(0, -5), log.indexOf(10) + 1];

    const decoder = codec.decoder();
    const streamed = [...log].flatMap((byte) => events(decoder.push(Uint8Array.of(byte))));
    const window = codec.decodeTail(log.subarray(3), 3);
    const end = codec.recover(torn);
    end.encoder.push(["2", "3"], 1);
    return {
      streamed: [streamed, decoder.finish().torn],
      window: [events(window), window.truncated],
      unterminated: new TextDecoder().decode(codec.decodeTail(torn, 0).unterminated).slice(0, 8),
      recovered: [
        end.cursor === first,
        end.committed === firstLength,
        `${end.encoder.take()}` === `${log.subarray(firstLength)}`,
      ],
      seek: [
        codec.seek(log, first) === firstLength,
        await codeOf(() => codec.seek(log, "1-00000000")),
      ],
      ids: [await codeOf(() => codec.validateSessionId("a:b")), codec.sessionIdFromText("abc")],
    };
  });
  assert.deepEqual(seen, {
    streamed: [['{"n":1.0}', "2", "3"], 0],
    window: [["2", "3"], true],
    unterminated: '{"seq":3',
    recovered: [true, true, true],
    seek: [true, "StaleCursor"],
    ids: ["InvalidId", "abc-ba7816bf8f01cfea414140de5dae2223"],
  });
});

test("a store can be in memory, discard, or refuse", async (t) => {
  const seen = await inPage(t, async () => {
    const seen = {};
    for (const backend of ["memory", "discard", "refuse"]) {
      const store = await logkeel.openStore("unstored", { backend });
      const chat = store.session("chat");
      const count = await chat.append(1).then(
        async () => (await chat.read()).records.length,
        (error) => error.code,
      );
      seen[backend] = [store.supports("facts"), count];
    }
    return [seen, (await indexedDB.databases()).some(({ name }) => name === "logkeel:unstored")];
  });
  assert.deepEqual(seen, [
    { memory: [true, 1], discard: [true, 0], refuse: [false, "Unsupported"] },
    false,
  ]);
});
