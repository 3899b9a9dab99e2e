// What released versions stored in IndexedDB, and exported. `tests/formats/whole.rs` has the same natively.

import assert from "node:assert/strict";
import { test } from "node:test";
import { restore, sample } from "../formats/stored.js";
import { browser } from "./in-page.js";

async function contents([name, namespace]) {
  const root = await logkeel.openStore(name);
  const store = namespace ? root.namespace(namespace) : root;
  const hashOf = async (text) =>
    (await store.session("any").prepareAttachment(new Blob([text]))).hash;
  const sessions = [];
  for (const info of (await store.list()).items) {
    const session = store.session(info.id);
    const recordsOn = async (branch) => {
      const { records } = await session.raw.read({ branch });
      for (const record of records)
        if (record.event.length > 1000) record.event = await hashOf(record.event);
      return records;
    };
    const [records, branches] = [await recordsOn(), await session.branches()];
    const histories = await Promise.all(branches.map(({ id }) => recordsOn(id)));
    const attachments = await session.attachments();
    for (const { hash } of attachments)
      if ((await hashOf(await session.attachment(hash))) !== hash) throw new Error("other bytes");
    const [documents, draft] = [await session.documents(), await session.draft()];
    sessions.push({ info, records, branches, histories, documents, attachments, draft });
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

async function assertFormat1Opens(page, name, hasDraft) {
  const expected = JSON.parse(sample("v1/expected.json"));
  if (!hasDraft) for (const session of expected.sessions) session.draft = null;
  assert.deepEqual(within(await page.evaluate(contents, [name]), expected), expected);
  assert.deepEqual(await page.evaluate(goOn, name), {
    first: expected.sessions.slice(0, 2).map(({ info }) => info.id),
    retry: 1,
    answer: hasDraft ? 7 : undefined,
    next: [3, 5, 5, 4],
    damaged: [],
  });
}

async function syncPhoneWithHub(name) {
  const { sync, syncHandler } = await import("/logkeel/sync.js");
  const root = await logkeel.openStore(name);
  const handle = syncHandler(() => root.namespace("hub"));
  const fetch = (url, init) => handle(new Request(url, init));
  const { conflicts } = await sync(root.namespace("phone"), { url: "/hub", fetch });
  return conflicts.map(({ kind }) => kind);
}

async function assertFormat2Opens(page, name, hasSyncState) {
  const { root, hub, phone, synced } = JSON.parse(sample("v2/expected.json"));
  const assertHas = async (namespace, expected) => {
    const { sessions } = await page.evaluate(contents, [name, namespace]);
    sessions.sort((a, b) => (a.info.id < b.info.id ? -1 : 1));
    assert.deepEqual(within(sessions, expected), expected);
  };
  await assertHas(undefined, root);
  await assertHas("hub", hub);
  await assertHas("phone", phone);
  if (!hasSyncState) return;
  assert.deepEqual(await page.evaluate(syncPhoneWithHub, name), ["records"]);
  await assertHas("hub", synced);
  await assertHas("phone", synced);
}

for (const [format, assertOpens] of [
  [1, assertFormat1Opens],
  [2, assertFormat2Opens],
]) {
  test(`IndexedDB in format ${format} opens whole`, async (t) => {
    const page = await browser.blankPage();
    await page.evaluate(restore, [t.name, sample(`v${format}/indexeddb.json`)]);
    await assertOpens(page, t.name, true);
  });

  test(`an export in format ${format} opens whole`, async (t) => {
    const page = await browser.blankPage();
    await page.evaluate(
      async ([name, archive]) => (await logkeel.openStore(name)).import(new Blob([archive])),
      [t.name, sample(`v${format}/export.jsonl`)],
    );
    await assertOpens(page, t.name, false);
  });
}
