/* global app */

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { eventually, framework } from "./consumer.js";

const shows = (page, id, text) => eventually(() => page.textContent(`#${id}`), text);

/** A page that renders the session `chat` under StrictMode, and another tab to write to it. */
async function tabs(t, open) {
  const browser = await browserFor(t);
  const [page, writer] = [await open(browser), await browser.blankPage()];
  const complaints = [];
  page.on(
    "console",
    (message) =>
      /error|warn/.test(message.type()) &&
      !/404/.test(message.text()) &&
      complaints.push(message.text()),
  );
  t.after(() => assert.deepEqual(complaints, []));
  await writer.evaluate(async () => {
    window.store = await logkeel.openStore("test");
    window.chat = store.session("chat");
    await chat.appendAll([1, 2, 3, 4, 5, 6, 7]);
  });
  await page.evaluate(() => app.showSession("chat"));
  await shows(page, "records", "[5,6,7]");
  return [page, writer];
}

for (const [version, alias] of [
  [18, { react: "react18", "react-dom": "react-dom18" }],
  [19, {}],
]) {
  const open = await framework("react.jsx", { alias });

  describe(`React ${version}`, () => {
    test("it is that version that renders", async (t) => {
      const page = await open(await browserFor(t));
      assert.equal(await page.evaluate(() => parseInt(app.version)), version);
    });

    test("records page backward, and follow appends, rewinds and deletions, each once", async (t) => {
      const [page, writer] = await tabs(t, open);
      await page.click("button");
      await writer.evaluate(() => chat.append(8));
      await shows(page, "records", "[2,3,4,5,6,7,8]");
      await page.click("button");
      await shows(page, "records", "[1,2,3,4,5,6,7,8]");
      assert.ok(await page.isDisabled("button"));
      await writer.evaluate(() => chat.rewind(2, { events: ["edit"] }));
      await shows(page, "records", "[1,2,edit]");
      await writer.evaluate(() => chat.delete());
      await shows(page, "records", "[]");
      await writer.evaluate(() => chat.append("anew"));
      await shows(page, "records", "[anew]");
    });

    test("the draft and the list are live", async (t) => {
      const [page, writer] = await tabs(t, open);
      await writer.evaluate(async () => {
        await chat.delete();
        await (await chat.startDraft()).write("Hel");
        for (const id of ["a", "b"]) await store.session(id).append(1, { ts: 4e9 });
      });
      await shows(page, "draft", "running Hel");
      await shows(page, "sessions", "a,b…");
      await writer.close();
      await shows(page, "draft", "interrupted Hel");
    });

    test("another ID never shows the last one's records, and a bad one is an error", async (t) => {
      const [page] = await tabs(t, open);
      await page.evaluate(() => app.showSession("other"));
      await shows(page, "records", "[]");
      assert.deepEqual(
        await page.evaluate(() => app.renders.filter(([id, events]) => id === "other" && events)),
        [],
      );
      await page.evaluate(() => app.showSession("no/such"));
      await shows(page, "records", "InvalidId");
    });

    test("nothing reads on once the component is gone", async (t) => {
      const [page, writer] = await tabs(t, open);
      await page.evaluate(() => app.hide());
      await page.waitForSelector("#records", { state: "detached" });
      // Longer than a follower goes without looking.
      const readsInAWhile = async () => {
        let reads = 0;
        const { transaction } = IDBDatabase.prototype;
        IDBDatabase.prototype.transaction = function (...args) {
          reads++;
          return transaction.apply(this, args);
        };
        await new Promise((resolve) => setTimeout(resolve, 1500));
        return reads;
      };
      await page.evaluate(readsInAWhile);
      const [reads] = await Promise.all([
        page.evaluate(readsInAWhile),
        writer.evaluate(() => chat.append(8)),
      ]);
      assert.equal(reads, 0);
    });

    test("useChat shows an answer live in a second tab, and as interrupted after a reload", async (t) => {
      const browser = await browserFor(t);
      const [page, other] = [await open(browser), await open(browser)];
      for (const tab of [page, other]) await tab.evaluate(() => app.showChat("chat"));
      await page.click("button");
      for (const tab of [page, other]) await shows(tab, "chat", "A story / Once upon");
      await open(browser, page);
      await page.evaluate(() => app.showChat("chat"));
      for (const tab of [page, other]) await shows(tab, "chat", "A story / Once upon…");
    });
  });
}
