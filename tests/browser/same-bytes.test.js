// One session through the command line and through the browser. Set LOGKEEL_SESSION to a compact
// JSON Lines file to run this on it too.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fromRoot } from "../root.js";
import { browserFor } from "./browser.js";

const TS = 1766630000.123;

function madeUpSession() {
  const kinds = [
    (n) => `{"type":"assistant_text","delta":"é🧁\u2028${"x".repeat(n % 300)}"}`,
    (n) => `{"z":1.0,"big":${n}12345678901234567890,"key \\uD83D":"\\u00e9"}`,
    (n) => `{"seq":${n},"ts":"x"}`,
    (n) => `["${"y".repeat(n % 100 === 3 ? 70_000 : 1)}"]`,
  ];
  return Array.from({ length: 1000 }, (_, n) => `${kinds[n % kinds.length](n)}\n`).join("");
}

/** Reads a log straight from IndexedDB, as docs/format.md lays it out. */
async function storedLog(key) {
  const result = (request) =>
    new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("logkeel:test"));
  const read = (name) => database.transaction(name).objectStore(name);
  const head = await result(read("heads").get(key));
  const chunks = await result(
    read("chunks").getAll(IDBKeyRange.bound([head.id, 0], [head.id, Infinity])),
  );
  return {
    text: await new Blob([...chunks, head.tail]).text(),
    sizes: chunks.map((chunk) => chunk.buffer.byteLength),
  };
}

const sessions = { "a made-up session": madeUpSession() };
const { LOGKEEL_SESSION } = process.env;
if (LOGKEEL_SESSION) sessions.LOGKEEL_SESSION = readFileSync(LOGKEEL_SESSION, "utf8");

for (const [name, text] of Object.entries(sessions)) {
  const lines = text.split("\n").slice(0, -1);

  test(`${name} (${lines.length} records) is the same on files and in a restarted browser`, async (t) => {
    const browser = await browserFor(t);
    const [store, file] = [join(browser.folder, "store"), join(browser.folder, "session.jsonl")];
    const command = (args, input) =>
      execFileSync(fromRoot("target/debug/logkeel"), ["--store", store, ...args], {
        input,
        encoding: "utf8",
        maxBuffer: Infinity,
      });
    writeFileSync(file, text);
    command(["import", file, "--id", "imported"]);
    command(["append", "appended", "--ts", `${TS}`], text);
    for (const id of ["imported", "appended"])
      assert.ok(command(["read", id, "--events"]) === text);

    let page = await browser.blankPage();
    await page.evaluate(
      async ([text, lines, ts]) => {
        const store = await logkeel.openStore("test");
        await store.session("imported").import(new Blob([text]));
        const chat = store.session("appended").raw;
        // Sharing commits or not must make no difference to the bytes.
        for (const line of lines.slice(0, 300)) await chat.append(line, { ts });
        await Promise.all(lines.slice(300).map((line) => chat.append(line, { ts })));
      },
      [text, lines, TS],
    );
    await browser.restart();

    page = await browser.blankPage();
    const read = (id, options) =>
      page.evaluate(
        async ([id, options]) => (await logkeel.openStore("test")).session(id).raw.read(options),
        [id, options],
      );
    for (const id of ["imported", "appended"]) {
      assert.ok((await read(id)).records.map(({ event }) => `${event}\n`).join("") === text);
    }

    const stored = await page.evaluate(storedLog, "sessions/appended/events.jsonl");
    assert.ok(stored.text === readFileSync(join(store, "sessions/appended/events.jsonl"), "utf8"));
    assert.deepEqual(
      new Set(stored.sizes.slice(0, -1)),
      new Set([60 * 1024]),
      "small appends are merged",
    );

    const { cursor } = JSON.parse(command(["read", "appended", "--after", "499", "--limit", "1"]));
    assert.equal(
      (await read("appended", { after: cursor, limit: 1 })).records[0].event,
      lines[500],
    );
  });
}
