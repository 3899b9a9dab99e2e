// What each common operation asks of IndexedDB, in transactions, requests, rows and bytes.

/* global costOf, fill */

import assert from "node:assert/strict";
import { test } from "node:test";
import { restore, sample } from "../formats/stored.js";
import { browser } from "./in-page.js";

/** Gives the page `costOf(work)`, and `fill(store, count)` to add sessions of other actors. */
function instrument() {
  let cost = {};
  const add = (name, count) => (cost[name] += count);
  const bytesIn = (row) => (row?.value ?? row)?.tail?.length ?? row?.byteLength ?? 0;
  const wrap = (type, name, note) => {
    const original = type.prototype[name];
    if (!original) return;
    type.prototype[name] = function (...args) {
      const result = original.apply(this, args);
      note(result, ...args);
      return result;
    };
  };
  wrap(IDBDatabase, "transaction", () => add("transactions", 1));
  wrap(IDBObjectStore, "put", (_, row) => [add("requests", 1), add("written", bytesIn(row))]);
  for (const type of [IDBObjectStore, IDBIndex])
    for (const name of ["get", "getKey", "getAll", "getAllKeys", "getAllRecords", "openCursor"])
      wrap(type, name, (request) => {
        add("requests", 1);
        request.addEventListener("success", () => {
          const rows = [request.result ?? []].flat();
          add("rows", rows.length);
          for (const row of rows) add("read", bytesIn(row));
        });
      });
  window.costOf = async (work) => {
    cost = { transactions: 0, requests: 0, rows: 0, read: 0, written: 0 };
    await work();
    return { ...cost };
  };
  window.fill = (store, count) =>
    Promise.all(
      Array.from({ length: count }, (_, n) =>
        store.session(`s${n}`).update({
          events: Array(10).fill("x".repeat(1000)),
          ts: 4e9 + n,
          info: { title: `Chat ${n}`, agent: "baker", actor: `user${n}`, ttl: 1e6 },
        }),
      ),
    );
}

async function measure(t, work, prepare) {
  const page = await browser.blankPage();
  await prepare?.(page);
  await page.evaluate(instrument);
  const costs = await page.evaluate(work, t.name);
  t.diagnostic(JSON.stringify(costs));
  await page.close();
  return costs;
}

function assertAtMost(cost, most) {
  for (const [name, limit] of Object.entries(most))
    assert.ok(cost[name] <= limit, `${name} in ${JSON.stringify(cost)}`);
}

test("sessions that are written at once share transactions, and a page of them is one request", async (t) => {
  const [writing, listing] = await measure(t, async (name) => {
    const store = await logkeel.openStore(name, { durability: "relaxed" });
    const writing = await costOf(() => fill(store, 300));
    await store.list({ limit: 1 });
    return [writing, await costOf(() => store.list({ limit: 50 }))];
  });
  assertAtMost(writing, { transactions: 30 });
  assertAtMost(listing, { transactions: 1, requests: 1, rows: 60, read: 0 });
});

test("writes that share a transaction each get their own result", async (t) => {
  const [results, cost, stored] = await measure(t, async (name) => {
    const store = await logkeel.openStore(name);
    const chats = ["a", "stale", "refused", "b"].map((id) => store.session(id));
    await Promise.all(chats.map((chat) => chat.append(1)));
    await (await logkeel.openStore(name)).session("stale").append(2);
    const { put } = IDBObjectStore.prototype;
    const cost = await costOf(() => Promise.all([chats[0].append(2), chats[3].append(2)]));
    IDBObjectStore.prototype.put = function (row, key) {
      if (String(key).includes("refused")) throw new DOMException("", "QuotaExceededError");
      return put.call(this, row, key);
    };
    const expects = [2, 1, 1, 2];
    const results = await Promise.all(
      chats.map((chat, at) => codeOf(() => chat.append(3, { expect: expects[at] }))),
    );
    return [
      results,
      cost,
      await Promise.all(chats.map(async (chat) => (await chat.read()).records.length)),
    ];
  });
  assertAtMost(cost, { transactions: 1 });
  assert.deepEqual(results, ["no error", "Conflict", "StorageFull", "no error"]);
  assert.deepEqual(stored, [3, 2, 1, 3]);
});

test("appends write each byte a few times, and reads fetch it once", async (t) => {
  const [appending, reading, tailing] = await measure(t, async (name) => {
    const open = async () =>
      (await logkeel.openStore(name, { durability: "relaxed" })).session("chat");
    const [chat, event] = [await open(), "x".repeat(950)];
    await chat.appendAll(Array(2000).fill(event));
    const appending = await costOf(async () => {
      for (let n = 0; n < 100; n++) await chat.append(event);
    });
    const [reader, tailer] = [await open(), await open()];
    return [
      appending,
      await costOf(() => reader.read()),
      await costOf(() => tailer.tail({ limit: 50 })),
    ];
  });
  assertAtMost(appending, { transactions: 101, requests: 230, written: 450_000 });
  assertAtMost(reading, { transactions: 7, read: 2_300_000 });
  assertAtMost(tailing, { transactions: 2, read: 130_000 });
});

test("one actor's list, their erasure, and expiry cost the same among 50 sessions and 300", async (t) => {
  const [few, many] = await measure(t, async (name) => {
    const costs = [];
    await logkeel.preload();
    for (const count of [50, 300]) {
      const store = await logkeel.openStore(name + count, { durability: "relaxed" });
      await fill(store, count);
      const work = async () => {
        await store.list({ actor: "user1" });
        await store.removeExpired();
        await store.eraseActor("user1");
      };
      costs.push(await costOf(work));
    }
    return costs;
  });
  assertAtMost(many, { transactions: few.transactions, requests: few.requests, rows: few.rows });
});

test("a database of version 1.0 lists as quickly, once it has been listed", async (t) => {
  const cost = await measure(
    t,
    async (name) => {
      await (await logkeel.openStore(name)).list();
      const store = await logkeel.openStore(name);
      return costOf(() => store.list());
    },
    (page) => page.evaluate(restore, [t.name, sample("v1/indexeddb.json")]),
  );
  assertAtMost(cost, { transactions: 1 });
});

test("a result with a few characters outside ASCII, or many, comes back the same", async (t) => {
  const isSame = await measure(t, async (name) => {
    const [store, isSame] = [await logkeel.openStore(name), []];
    for (let padding = 0; padding < 140; padding++) {
      const events = [
        "→".repeat(padding * 2),
        `${"x".repeat(padding)}é→🧁\\🧁`,
        { ключ: "x".repeat(padding % 2 ? 9000 : 1) },
      ];
      const chat = store.session(`s${padding}`);
      await chat.appendAll(events);
      const [parsed, raw] = [await chat.read(), await chat.raw.read()];
      const texts = events.map((event) => JSON.stringify(event)).join();
      isSame.push(
        parsed.records.map(({ event }) => JSON.stringify(event)).join() === texts &&
          raw.records.map(({ event }) => event).join() === texts,
      );
    }
    return isSame.every(Boolean);
  });
  assert.ok(isSame);
});
