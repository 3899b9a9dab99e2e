// What only the package for Node has: locations, loading the addon, and other programs' stores.

import assert from "node:assert/strict";
import { cpSync, createReadStream, existsSync, readdirSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { openStore, PACKAGE, scan } from "./places.js";

const require = createRequire(import.meta.url);
const addonFile = readdirSync(dirname(PACKAGE)).find((name) => name.endsWith(".node"));

test("a location is a path or a URL, and anything else is refused with no password shown", async (t) => {
  const folder = join(temporaryFolder(t), "a store");
  const store = await openStore(pathToFileURL(folder));
  assert.ok(!existsSync(folder), "opening creates nothing");
  await store.session("chat").append(1);
  const { bytes } = await (await openStore(folder)).session("chat").info();
  assert.deepEqual(
    [await store.storage(), await store.persist()],
    [{ usage: bytes, quota: Infinity, persistent: true }, true],
  );

  for (const location of [undefined, "", 7, "file://host/a", "mysql://me:secret@127.0.0.1/db"])
    await assert.rejects(
      openStore(location),
      ({ code, message }) => code === "InvalidArgument" && !message.includes("secret"),
    );
  await assert.rejects(openStore(folder, { backend: "memory" }), { code: "InvalidArgument" });
});

test("a backup goes to a file and comes back through Node's own streams", async (t) => {
  const folder = temporaryFolder(t);
  const [store, backup] = [await openStore(join(folder, "store")), join(folder, "backup.jsonl")];
  await store.namespace("ana").session("chat").append("hi");
  await writeFile(backup, store.namespace("ana").export());
  await store.import(createReadStream(backup));
  assert.equal((await store.session("chat").read()).records[0].event, "hi");

  await assert.rejects(store.import(createReadStream(`${backup}.typo`)), {
    code: "Io",
    message: /ENOENT/,
  });
  await assert.rejects(store.import(createReadStream(backup, "utf8")), { code: "InvalidArgument" });
  await assert.rejects(openStore(backup), {
    code: "Io",
    message: /is a file, not a folder.*sqlite:/,
  });
});

test("closing a store on SQLite closes its file", async (t) => {
  const folder = temporaryFolder(t);
  const store = await openStore(`sqlite://${folder}/a.db`);
  await store.session("chat").append(1);
  await store.close();
  assert.deepEqual(readdirSync(folder), ["a.db"]);
  assert.equal((await store.session("chat").append(2)).seq, 2);
});

test("a panic is an error, and the addon goes on", async (t) => {
  // Only a bug could call an operation on the wrong kind of handle, so this goes past the package.
  const inspector = { kindOf() {}, bytesOf() {}, elementsOf() {}, namesOf() {} };
  const { error } = require(join(dirname(PACKAGE), addonFile))
    .host()
    .call("info", undefined, false, inspector);
  assert.match(JSON.parse(error).message, /^a bug in logkeel made it panic: /);
  assert.equal((await (await openStore(temporaryFolder(t))).session("chat").append(1)).seq, 1);
});

test("the addon may be in its platform's package, and without one the error says how to build it", async (t) => {
  const load = (files) => {
    const folder = temporaryFolder(t);
    cpSync(PACKAGE, join(folder, "index.cjs"));
    files(folder);
    return require(join(folder, "index.cjs")).openStore(folder);
  };
  const advice = "run `scripts/build --npm` in a checkout";
  await assert.rejects(
    load(() => undefined),
    { code: "Unavailable", message: new RegExp(`not built for ${process.platform}.*${advice}`) },
  );
  await assert.rejects(
    load((folder) => writeFileSync(join(folder, addonFile), "no library")),
    { code: "Unavailable", message: new RegExp(`can't load its addon.*${advice}`) },
  );
  const store = await load((folder) => {
    const platform = addonFile.split(".")[1];
    const installed = join(folder, `node_modules/logkeel-node-${platform}`);
    cpSync(fromRoot(`bindings/node/npm/${platform}`), installed, { recursive: true });
    cpSync(join(dirname(PACKAGE), addonFile), join(installed, addonFile));
  });
  assert.deepEqual((await store.list()).items, []);
});

test("other programs' stores are found and imported, as the command does it", async (t) => {
  const [folder, root] = [temporaryFolder(t), await openStore(temporaryFolder(t))];
  for (const program of ["claude-code", "pi"])
    cpSync(fromRoot(`tests/fixtures/${program}`), join(folder, program), { recursive: true });
  const [store, sources] = [
    root.namespace("ana"),
    (await scan(folder)).filter(({ kind }) => kind === "source"),
  ];
  assert.deepEqual([...new Set(sources.map(({ format }) => format))], ["claude-code", "pi"]);
  for (const source of sources) {
    const { id, outcome, records, added } = await source.import(store);
    assert.deepEqual(
      [outcome, added, (await store.session(id).info()).records],
      ["created", records, records],
    );
    assert.equal((await source.import(store)).outcome, "unchanged");
  }
  assert.deepEqual((await root.list()).items, []);

  writeFileSync(join(folder, "plain.jsonl"), '{"a":1}\noops\n{"a":2}\n');
  const [plain] = await scan(join(folder, "plain.jsonl"));
  await assert.rejects(plain.import(store), { code: "InvalidEvent", details: { line: 2 } });
  const { id, records, warnings } = await plain.import(store, { id: "mine", skipBadLines: true });
  assert.deepEqual([id, records, warnings.length], ["mine", 2, 1]);
  for (const args of [[store, { replace: "false" }], [store, { ids: "a" }], [{}], []])
    await assert.rejects(plain.import(...args), { code: "InvalidArgument" });
  await assert.rejects(scan(join(folder, "absent")), { code: "Io" });
});
