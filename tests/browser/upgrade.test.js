// Opening a database that version 1.0 made, whatever goes wrong meanwhile.

/* global database */

import assert from "node:assert/strict";
import { test } from "node:test";
import { restore, sample } from "../formats/stored.js";
import { browserFor } from "./browser.js";

const IDS = JSON.parse(sample("v1/expected.json")).sessions.map(({ info }) => info.id);

async function pageWithOldStore(browser) {
  const page = await browser.blankPage();
  await page.evaluate(restore, ["old", sample("v1/indexeddb.json")]);
  return page;
}

/** Each query comes twice, since the first may fill in the index that the second relies on. */
async function assertListsAll(page) {
  const seen = await page.evaluate(async () => {
    const [store, seen] = [await logkeel.openStore("old"), []];
    for (const options of [{ limit: 2 }, { actor: "ann@example.com" }, {}].flatMap((one) => [
      one,
      one,
    ]))
      seen.push((await store.list(options)).items.map(({ id }) => id));
    return seen;
  });
  assert.deepEqual(
    seen,
    [IDS.slice(0, 2), ["chat", "fork"], IDS].flatMap((ids) => [ids, ids]),
  );
}

const versionIn = (page) => page.evaluate(async () => (await indexedDB.databases())[0].version);

for (const [ending, end] of Object.entries({
  "a tab that is closed": (page) => page.close(),
  "a browser that is killed": (_, browser) => browser.killAndRestart(),
})) {
  test(`${ending} during the upgrade leaves the old database whole`, async (t) => {
    const browser = await browserFor(t);
    await pageWithOldStore(browser);
    await browser.restart();
    const page = await browser.blankPage();
    await page.evaluate(
      () =>
        new Promise((resolve) => {
          const { createIndex } = IDBObjectStore.prototype;
          IDBObjectStore.prototype.createIndex = function (...args) {
            const keepOpen = () => (this.count().onsuccess = () => resolve(void keepOpen()));
            keepOpen();
            return createIndex.apply(this, args);
          };
          logkeel.openStore("old").catch(() => undefined);
        }),
    );
    await end(page, browser);
    const next = await browser.blankPage();
    await next.evaluate(
      () =>
        new Promise((resolve, reject) => {
          const request = indexedDB.open("logkeel:old", 1);
          request.onsuccess = () => resolve(request.result.close());
          request.onerror = () => reject(request.error);
        }),
    );
    await assertListsAll(next);
    assert.equal(await versionIn(next), 2);
  });
}

test("a write that an open 1.0 tab has begun is kept, and the upgrade waits for that tab", async (t) => {
  const browser = await browserFor(t);
  const old = await pageWithOldStore(browser);
  await old.evaluate(async () => {
    const request = indexedDB.open("logkeel:old", 1);
    await new Promise((resolve) => (request.onsuccess = resolve));
    window.database = request.result;
  });
  const page = await browser.blankPage();
  const opening = await page.evaluate(() =>
    codeOf(() => logkeel.openStore("old", { timeout: 0.2 })),
  );
  assert.equal(opening, "Blocked");

  // Version 1.0 closes its connection like this as soon as it hears of the upgrade.
  await old.evaluate(() => {
    const heads = database.transaction("heads", "readwrite").objectStore("heads");
    const key = "sessions/no-log/info.json";
    heads.get(key).onsuccess = ({ target: { result } }) => {
      const text = new TextDecoder().decode(result.tail).replace("Nothing yet", "Changed now");
      heads.put({ ...result, generation: 1, tail: new TextEncoder().encode(text) }, key);
    };
    database.close();
  });
  await assertListsAll(page);
  const { items } = await page.evaluate(async () => (await logkeel.openStore("old")).list());
  assert.equal(items.find(({ id }) => id === "no-log").title, "Changed now");
});

test("an old database whose quota is full opens, lists and deletes", async (t) => {
  const browser = await browserFor(t);
  await pageWithOldStore(browser);
  await browser.restart();
  const page = await browser.blankPage();
  const devtools = await browser.context.newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: browser.url, quotaSize: 1 });
  await assertListsAll(page);
  const seen = await page.evaluate(async () => {
    const chat = (await logkeel.openStore("old")).session("trimmed");
    return [await codeOf(() => chat.append(1)), await chat.delete()];
  });
  assert.deepEqual(seen, ["StorageFull", true]);
});
