// Namespaces, and what else a server asks of a store.

import assert from "node:assert/strict";
import { test } from "node:test";
import { withStore } from "./host.js";

test("namespaces keep the same IDs apart, whatever their names", async (t) => {
  const seen = await withStore(t, async ({ store, chat }) => {
    const names = ["", "..", "A", "a", "a/b", "ab"];
    for (const name of names)
      store
        .namespace(name)
        .session("chat")
        .raw.append(JSON.stringify(`of <${name}>`));
    await chat.append("of the root");
    const found = [];
    for (const each of [
      ...(await store.namespaces()).map((name) => store.namespace(name)),
      store,
    ]) {
      const hits = [];
      for await (const { snippet } of each.search("of")) hits.push(snippet);
      found.push([...hits, (await each.list({ limit: 9 })).items.length]);
    }
    const refused = [
      () => store.namespace(),
      () => store.namespace("\uD83D"),
      () => store.removeNamespace(7),
      () => store.namespace("a").namespace("b"),
      () => store.namespace("a").removeNamespace("b"),
    ];
    return [
      found,
      [...new Set(await Promise.all(refused.map(codeOf)))],
      await codeOf(() => store.namespace("a").session("/")),
    ];
  });
  const texts = ["of <>", "of <..>", "of <A>", "of <a>", "of <a/b>", "of <ab>", "of the root"];
  assert.deepEqual(seen, [texts.map((text) => [text, 1]), ["InvalidArgument"], "InvalidId"]);
});

test("writes to a namespace keep their order across its handles, and around its removal", async (t) => {
  const seen = await withStore(t, async ({ store }) => {
    const chat = () => store.namespace("ana").session("chat");
    const events = async () => (await chat().read()).records.map(({ event }) => event);
    for (const n of [1, 2, 3]) chat().append(n);
    const [before, old] = [await events(), store.namespace("ana")];
    await old.list();
    chat().append(4);
    const removed = store.removeNamespace("ana");
    chat().append("anew");
    return [
      before,
      await removed,
      await events(),
      await codeOf(() => old.session("late").append(1)),
      await store.removeNamespace("bo"),
    ];
  });
  assert.deepEqual(seen, [[1, 2, 3], true, ["anew"], "Deleted", false]);
});

test("a namespace has drafts, attachments and forks, and the root's export and check cover it", async (t) => {
  const seen = await withStore(t, async ({ name, store }) => {
    const chat = store.namespace("ana").session("chat");
    const file = await chat.prepareAttachment(new Blob(["abc"]));
    const draft = await chat.startDraft();
    draft.write("Hel");
    await draft.commit(["Hello"], { attachments: [file] });
    chat.fork("fork");
    const copy = await logkeel.openStore(`${name} again`);
    const { sessions } = await copy.import(store.export());
    const checked = [];
    for await (const { namespace, session, sound } of copy.check())
      checked.push([namespace, session, sound]);
    const attached = await copy.namespace("ana").session("fork").attachment(file.hash);
    return [
      sessions.map(({ namespace, id }) => `${namespace}/${id}`),
      checked,
      await attached.text(),
    ];
  });
  assert.deepEqual(seen, [
    ["ana/chat", "ana/fork"],
    [
      ["ana", "chat", true],
      ["ana", "fork", true],
    ],
    "abc",
  ]);
});

test("closing a namespace ends only its own followers, and closing the root ends them all", async (t) => {
  const seen = await withStore(t, async ({ store }) => {
    const [mine, theirs] = [store.namespace("ana"), store.namespace("ana")];
    const [first, second] = [mine, theirs].map((each) => each.session("chat").follow());
    const waiting = [first.next(), second.next()];
    (await theirs.session("chat").startDraft()).write("kept");
    await mine.close();
    await mine.session("chat").append("later");
    const results = (await Promise.all(waiting)).map(({ value }) => value?.event);
    const last = second.next();
    await store.close();
    const { state, chunks } = await mine.session("chat").draft();
    return [results, (await last).done, state, chunks];
  });
  assert.deepEqual(seen, [[undefined, "later"], true, "interrupted", ["kept"]]);
});

test("the list filters by custom, parent and activity, and an actor is erased under every agent", async (t) => {
  const seen = await withStore(t, async ({ store }) => {
    const save = (id, ts, info) => store.session(id).update({ events: ["hi"], ts, info });
    save("a", 1, { agent: "x", actor: "ana", custom: { plan: "pro", seats: { n: 2, of: 3 } } });
    save("b", 2, { agent: "y", actor: "ana", custom: { plan: "free" } });
    save("c", 3, { agent: "y", actor: "bo" });
    await store.session("c").fork("d");
    const ids = async (filter) => (await store.list(filter)).items.map(({ id }) => id).join("");
    const filters = [
      { custom: { plan: "pro", seats: { of: 3, n: 2 } } },
      { custom: { plan: null } },
      { parent: "c" },
      { activeAfter: 2, activeBefore: 3, limit: 5 },
    ];
    return [
      await Promise.all(filters.map(ids)),
      (await store.search("hi", { custom: { plan: "free" } }).next()).value.session,
      await codeOf(() => store.list({ custom: "pro" })),
      await codeOf(() => store.list({ custom: { plan: undefined } })),
      (await store.eraseActor("ana")).sessions,
      await ids(),
    ];
  });
  assert.deepEqual(seen, [
    ["a", "dc", "d", "cb"],
    "b",
    "InvalidArgument",
    "InvalidArgument",
    ["a", "b"],
    "dc",
  ]);
});
