// The session store for the Claude Agent SDK, on the addon.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync } from "node:fs";
import { describe, test } from "node:test";
import { placesOn } from "../node/places.js";
import { temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { storeFor, syncWith } from "./chats.js";
import { toolOfApp } from "./consumer.js";

const sdk = await toolOfApp("@anthropic-ai/claude-agent-sdk");
const { runSessionStoreConformance } = await toolOfApp("@anthropic-ai/claude-agent-sdk/testing");
const { LogkeelSessionStore } = await toolOfApp("logkeel/claude-agent");
const { LogkeelError, openStore } = await toolOfApp("logkeel-node");

const key = { projectKey: "/a project", sessionId: "Any text" };
const said = (uuid) => ({ type: "user", uuid });
const title = { type: "custom-title", customTitle: "Rye" };

// These are opened before any test is declared. Otherwise the runner could finish those so far, and stop the server.
const roots = {};
for (const backend of ["files", "postgres"])
  roots[backend] = await openStore((await placesOn(backend))("store"));

for (const [backend, root] of Object.entries(roots)) {
  const empty = () => root.namespace(randomUUID());

  describe(`on ${backend}`, () => {
    runSessionStoreConformance(() => new LogkeelSessionStore(empty()), { test });

    test("a batch that is sent twice is stored once, also from another host or cut otherwise", async () => {
      const store = empty();
      const [here, there] = [store, store].map((each) => new LogkeelSessionStore(each));
      const [first, second] = [
        [title, said("a"), title, said("b")],
        [said("c"), title],
      ];
      await Promise.all([here, there, here].map((host) => host.append(key, first)));
      await here.append(key, second);
      await there.append(key, first);
      await there.append(key, [...first.slice(2), ...second, said("d"), said("d"), title]);
      assert.deepEqual(await here.load(key), [...first, ...second, said("d"), title]);

      const tag = { type: "tag", tag: "kept" };
      for (const host of [here, there]) await host.append(key, [said("a"), tag]);
      assert.deepEqual((await here.load(key)).slice(-2), [title, tag]);
    });

    test("entries with no uuid may repeat, but not after an append whose answer was lost", async () => {
      const store = empty();
      let isLost = true;
      const sessionFromText = (text) => {
        const session = store.sessionFromText(text);
        const update = async (change) => {
          await session.update(change);
          if (isLost) throw ((isLost = false), new LogkeelError("OutcomeUnknown", "injected"));
        };
        return { ...session, update };
      };
      const sessions = new LogkeelSessionStore({ ...store, sessionFromText });
      await assert.rejects(sessions.append(key, [title]), { code: "OutcomeUnknown" });
      await sessions.append(key, [{ ...title }]);
      assert.deepEqual(await sessions.load(key), [title]);
      await sessions.append(key, [title]);
      assert.deepEqual(await sessions.load(key), [title, title]);
    });

    test("a transcript that another host deleted starts anew, and a fork is not listed", async () => {
      const store = empty();
      const [here, there] = [store, store].map((each) => new LogkeelSessionStore(each));
      await here.append(key, [said("a"), title]);
      await here.append(key, [said("b")]);
      await there.delete(key);
      await here.append(key, [said("a")]);
      await store.session((await store.list()).items[0].id).fork("fork");
      const [{ data }, ...others] = await there.listSessionSummaries(key.projectKey);
      assert.deepEqual(
        [await there.load(key), data.customTitle, others],
        [[said("a")], undefined, []],
      );
    });
  });
}

test("the SDK imports a local session twice, and then lists, reads, renames and deletes it", async (t) => {
  const home = (process.env.CLAUDE_CONFIG_DIR = temporaryFolder(t));
  cpSync(fromRoot("tests/fixtures/claude-code"), home, { recursive: true });
  const [file] = readdirSync(`${home}/projects/-home-demo-bakery`).filter((name) =>
    name.endsWith(".jsonl"),
  );
  const [id, dir, store] = [
    file.replace(".jsonl", ""),
    "/home/demo/bakery",
    await openStore(temporaryFolder(t)),
  ];
  const [ours, theirs] = [new LogkeelSessionStore(store), new sdk.InMemorySessionStore()];
  for (const sessionStore of [theirs, ours, ours])
    await sdk.importSessionToStore(id, sessionStore, { dir });

  const seenIn = async (sessionStore) => {
    await sdk.renameSession(id, "Renamed", { dir, sessionStore });
    const main = { projectKey: "-home-demo-bakery", sessionId: id };
    return [
      (await sdk.listSessions({ dir, sessionStore })).map(({ sessionId, summary }) => [
        sessionId,
        summary,
      ]),
      await sdk.getSessionMessages(id, { dir, sessionStore }),
      (await sessionStore.load(main)).length,
      await sessionStore.listSubkeys(main),
    ];
  };
  const expected = await seenIn(theirs);
  assert.deepEqual(await seenIn(ours), expected);
  assert.ok(expected[1].length > 0);
  await sdk.deleteSession(id, { dir, sessionStore: ours });
  assert.deepEqual((await store.list()).items, []);
});

test("after two hosts have parted, each loads the hub's transcript, and takes its own entries again", async (t) => {
  const [hub, laptop] = [await storeFor(t), await storeFor(t)];
  const [onHub, onLaptop] = [hub, laptop].map((store) => new LogkeelSessionStore(store));
  await onLaptop.append(key, [said("a")]);
  await syncWith(hub, laptop);
  await onHub.append(key, [said("hub")]);
  await onLaptop.append(key, [said("laptop")]);
  await syncWith(hub, laptop);
  assert.deepEqual(await onLaptop.load(key), [said("a"), said("hub")]);
  await onLaptop.append(key, [said("laptop")]);
  await syncWith(hub, laptop);
  assert.deepEqual(await onHub.load(key), [said("a"), said("hub"), said("laptop")]);
});
