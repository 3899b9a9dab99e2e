// The manual's recipe for moving chats over, run as it stands on a real Dexie database and on localStorage.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { fromRoot } from "../root.js";
import { browser } from "./in-page.js";

const manual = readFileSync(fromRoot("docs/javascript.md"), "utf8");
const [, recipe] = /## Moving chats.*?```ts\n(.*?)```/s.exec(manual);
const { code } = transformSync(recipe.replace('"logkeel"', `"${browser.url}/logkeel/index.js"`), {
  loader: "ts",
});

test("chats move whole, also if the first try fails halfway", async () => {
  const page = await browser.blankPage();
  await page.addScriptTag({ path: fromRoot("node_modules/dexie/dist/dexie.js") });
  const seen = await page.evaluate(async (code) => {
    const db = (window.db = new window.Dexie("old"));
    db.version(1).stores({ chats: "id", messages: "++id, chatId" });
    await db.chats.bulkAdd(
      ["a/1", "b"].map((id, n) => ({ id, title: `Of ${id}`, updatedAt: 1000 + n })),
    );
    await db.messages.bulkAdd([
      { chatId: "a/1", createdAt: 2, text: "second" },
      { chatId: "a/1", createdAt: 1, text: "first" },
      { chatId: "b", createdAt: 1, text: new Blob() },
    ]);
    localStorage.chats = JSON.stringify([
      { id: "c", title: "Of c", updatedAt: 5000, messages: [{ text: "hi" }] },
    ]);

    const store = (window.store = await logkeel.openStore("moved"));
    const run = () =>
      codeOf(() => import(URL.createObjectURL(new Blob([code], { type: "text/javascript" }))));
    const tries = [await run(), await db.messages.update(3, { text: "mended" }).then(run)];
    const chats = [];
    for (const { id, title } of (await store.list()).items)
      chats.push([
        title,
        ...(await store.session(id).read()).records.map(({ event }) => event.text),
      ]);
    return [tries, chats, await window.Dexie.exists("old"), localStorage.length];
  }, code);
  assert.deepEqual(seen, [
    ["InvalidEvent", "no error"],
    [
      ["Of c", "hi"],
      ["Of b", "mended"],
      ["Of a/1", "first", "second"],
    ],
    false,
    0,
  ]);
});
