// What released versions stored in IndexedDB, and exported. `tests/formats/whole.rs` has the same natively.

import assert from "node:assert/strict";
import { test } from "node:test";
import { restore, v1 } from "../formats/stored.js";
import { browser } from "./in-page.js";

async function contents(name) {
  const store = await logkeel.openStore(name);
  const hashOf = async (text) =>
    (await store.session("any").prepareAttachment(new Blob([text]))).hash;
  const sessions = [];
  for (const info of (await store.list()).items) {
    const session = store.session(info.id);
    const { records } = await session.raw.read();
    for (const record of records)
      if (record.event.length > 1000) record.event = await hashOf(record.event);
    const attachments = await session.attachments();
    for (const { hash } of attachments)
      if ((await hashOf(await session.attachment(hash))) !== hash) throw new Error("other bytes");
    const [documents, draft] = [await session.documents(), await session.draft()];
    sessions.push({ info, records, documents, attachments, draft });
  }
  const actor = store.agent("baker").actor("ann@example.com");
  return { sessions, facts: await actor.facts(), relationship: await actor.relationship() };
}

async function goOn(name) {
  const store = await logkeel.openStore(name);
  const chat = store.session("chat");
  // A limit goes through the index.
  const first = (await store.list({ limit: 2 })).items.map(({ id }) => id);
  const retry = await chat.append({ type: "user_message", text: "hi" }, { key: "request-1" });
  const answer = await (await chat.resumeDraft())?.commit(["Hello"]);
  const next = [];
  for (const id of ["emptied", "repaired", "replaced", "foreign"])
    next.push((await store.session(id).append("more")).seq);
  const damaged = (await Array.fromAsync(store.check())).filter(({ sound }) => !sound);
  return { first, retry: retry.seq, answer: answer && parseInt(answer.cursor), next, damaged };
}

/** `found`, less the members that later versions have added. */
function within(found, expected) {
  if (Array.isArray(found)) return found.map((item, at) => within(item, expected?.[at]));
  if (Object(found) !== found || Object(expected) !== expected) return found;
  return Object.fromEntries(
    Object.keys(expected).map((name) => [name, within(found[name], expected[name])]),
  );
}

async function assertOpensWhole(page, name, hasDraft) {
  const expected = JSON.parse(v1("expected.json"));
  if (!hasDraft) for (const session of expected.sessions) session.draft = null;
  assert.deepEqual(within(await page.evaluate(contents, name), expected), expected);
  assert.deepEqual(await page.evaluate(goOn, name), {
    first: expected.sessions.slice(0, 2).map(({ info }) => info.id),
    retry: 1,
    answer: hasDraft ? 7 : undefined,
    next: [3, 5, 5, 4],
    damaged: [],
  });
}

test("IndexedDB in format 1 opens whole", async () => {
  const page = await browser.blankPage();
  await page.evaluate(restore, ["stored", v1("indexeddb.json")]);
  await assertOpensWhole(page, "stored", true);
});

test("an export in format 1 opens whole", async () => {
  const page = await browser.blankPage();
  await page.evaluate(
    async (archive) => (await logkeel.openStore("imported")).import(new Blob([archive])),
    v1("export.jsonl"),
  );
  await assertOpensWhole(page, "imported", false);
});
