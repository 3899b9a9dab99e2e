// Several tabs, and what IndexedDB can do to a store.

import assert from "node:assert/strict";
import { test } from "node:test";
import { browserFor } from "./browser.js";

test("four tabs and a worker append to one session", async (t) => {
  const EACH = process.env.LOGKEEL_SOAK ? 200 : 50;
  const browser = await browserFor(t);
  const write = async ([writer, count]) => {
    const { openStore } = await import(`${location.origin}/logkeel/index.js`);
    const chat = (await openStore("test")).session("chat");
    const seqs = [];
    for (let n = 0; n < count; n++)
      seqs.push(
        (await chat.append({ writer, n, pad: "x".repeat(n % 10 && count < 200 ? 0 : 65_536) })).seq,
      );
    return seqs;
  };
  const inWorker = (source) =>
    new Promise((resolve, reject) => {
      const worker = new Worker(
        URL.createObjectURL(new Blob([source], { type: "text/javascript" })),
        { type: "module" },
      );
      worker.onmessage = ({ data }) => (Array.isArray(data) ? resolve(data) : reject(data));
    });
  const tabs = await Promise.all([0, 1, 2, 3].map(() => browser.blankPage()));
  const acknowledged = await Promise.all([
    ...tabs.map((tab, writer) => tab.evaluate(write, [writer, EACH])),
    tabs[0].evaluate(inWorker, `(${write})([4, ${EACH}]).then(postMessage, postMessage)`),
  ]);

  const stored = await tabs[0].evaluate(async () => {
    const { records } = await (await logkeel.openStore("test")).session("chat").read();
    return records.map(({ seq, event }) => [seq, event.writer, event.n]);
  });
  const expected = acknowledged.flatMap((seqs, writer) => seqs.map((seq, n) => [seq, writer, n]));
  assert.deepEqual(
    stored,
    expected.sort(([a], [b]) => a - b),
  );
  assert.equal(stored.at(-1)[0], 5 * EACH);
  for (const seqs of acknowledged)
    assert.deepEqual(
      seqs,
      seqs.toSorted((a, b) => a - b),
    );
});

test("a transaction that aborts after its writes succeeded is no success", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const seen = await page.evaluate(async () => {
    const chat = (await logkeel.openStore("test")).session("chat");
    await chat.append("a");
    const { commit } = IDBTransaction.prototype;
    IDBTransaction.prototype.commit = function () {
      this.objectStore("heads").count().onsuccess = () => this.abort();
    };
    const code = await codeOf(() => chat.append("b"));
    IDBTransaction.prototype.commit = commit;
    await chat.append("c");
    return [code, (await chat.read()).records.map(({ event }) => event)];
  });
  assert.deepEqual(seen, ["Io", ["a", "c"]]);
});

test("a full quota is StorageFull, and what was stored still reads, exports and deletes", async (t) => {
  const browser = await browserFor(t);
  const page = await browser.blankPage();
  const devtools = await browser.context.newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", {
    origin: browser.url,
    quotaSize: 5 << 20,
  });
  const { code, acknowledged, stored, exported, deleted } = await page.evaluate(async () => {
    const store = await logkeel.openStore("test");
    const chat = store.session("chat");
    const random = () =>
      Array.from({ length: 16 }, () => crypto.getRandomValues(new Uint32Array(6000)).join(""));
    let acknowledged = 0;
    const code = await codeOf(async () => {
      while (acknowledged < 50) acknowledged = (await chat.append(random())).seq;
    });
    return {
      code,
      acknowledged,
      stored: (await chat.read()).records.length,
      exported: await (
        await logkeel.openStore("copy", { backend: "memory" })
      ).import(store.export()),
      deleted: await chat.delete(),
    };
  });
  assert.deepEqual([code, stored, deleted], ["StorageFull", acknowledged, true]);
  assert.ok(acknowledged > 0 && exported.sessions[0].added === acknowledged);
});

test("the store gives way to a deletion or an upgrade of its database", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const seen = await page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const store = await logkeel.openStore("test");
    const chat = store.session("chat");
    await chat.append(1);
    await store.close();
    const afterClose = (await chat.append(2)).seq;

    await done(indexedDB.deleteDatabase("logkeel:test"));
    const afterDeletion = [
      await codeOf(() => chat.append(3)),
      (await store.session("chat").append(1)).seq,
    ];
    (await done(indexedDB.open("logkeel:test", 3))).close();
    return [
      afterClose,
      afterDeletion,
      await codeOf(() => store.list()),
      await codeOf(() => logkeel.openStore("test")),
    ];
  });
  assert.deepEqual(seen, [2, ["Deleted", 1], "NewerFormat", "NewerFormat"]);
});
