// Sync between real browsers, the command and a hub.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { placesOn } from "../node/places.js";
import { eventually, run, serve, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { browserFor } from "./browser.js";

const LOGKEEL = fromRoot("target/debug/logkeel");

/** A tab that keeps its store in step, and has `store`, `chat` and the latest `synced` status. */
async function syncingTab(browser, url) {
  const page = await browser.blankPage();
  await page.evaluate(async (url) => {
    const { keepSynced } = await import("/logkeel/sync.js");
    window.store = await logkeel.openStore("test");
    window.chat = store.session("chat");
    const statuses = keepSynced(store, { url, headers: { authorization: "Bearer ana" } });
    void (async () => {
      for await (const status of statuses) window.synced = status;
    })();
  }, url);
  return page;
}

const statusOf = (page) => page.evaluate(() => `${window.synced?.state} ${window.synced?.leader}`);

/** The events of the chat's live log, and then of each branch. */
const historiesIn = (page) =>
  page.evaluate(async () => {
    const pages = [await chat.read()];
    for (const { id } of await chat.branches())
      pages.push(await chat.read({ branch: id }).catch(() => pages[0]));
    return pages.map(({ records }) => records.map(({ event }) => event));
  });

test("two profiles and the command end up equal on a hub on PostgreSQL that is killed on the way", async (t) => {
  const location = (await placesOn("postgres", t))("hub");
  const startHub = (port) => serve(t, "node", [fromRoot("tests/node/hub.js"), location, port]);
  let hub = await startHub(0);
  const [{ url }, folder] = [hub, join(temporaryFolder(t), "store")];
  const command = (...args) => run(LOGKEEL, ["--store", folder, ...args]);
  const syncCommand = () => command("sync", url, "--token", "ana");
  const pages = [
    await syncingTab(await browserFor(t), url),
    await syncingTab(await browserFor(t), url),
  ];
  const [phone, laptop] = pages;

  await phone.evaluate(() => chat.update({ events: ["asked", "rye"], info: { actor: "ann" } }));
  await eventually(() => historiesIn(laptop), [["asked", "rye"]]);
  await laptop.evaluate(() => chat.rewind(1, { events: ["spelt"], keep: true }));
  await eventually(
    () => historiesIn(phone),
    [
      ["asked", "spelt"],
      ["asked", "rye"],
    ],
  );

  // All three write to the same chat, while the hub is killed three times.
  const writing = pages.map((page, n) =>
    page.evaluate(async (n) => {
      const acknowledged = [];
      while (!window.isOver) {
        const event = `${n}:${acknowledged.length}`;
        await chat.append(event);
        acknowledged.push(event);
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      return acknowledged;
    }, n),
  );
  const acknowledged = ["asked", "rye", "spelt"];
  for (let kill = 0; kill < 3; kill++) {
    await syncCommand();
    execFileSync(LOGKEEL, ["--store", folder, "append", "chat"], { input: `"command:${kill}"\n` });
    acknowledged.push(`command:${kill}`);
    const cutOff = syncCommand().catch((error) => assert.match(error.message, /no answer/));
    await new Promise((resolve) => setTimeout(resolve, 30 * kill));
    await hub.stop();
    await cutOff;
    await eventually(() => statusOf(phone), "offline true");
    hub = await startHub(new URL(url).port);
  }
  await Promise.all(pages.map((page) => page.evaluate(() => (window.isOver = true))));
  acknowledged.push(...(await Promise.all(writing)).flat());

  const lines = async (...args) =>
    (await command(...args))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const inCommand = async () => {
    const reads = [[], ...(await lines("branch", "ls", "chat")).map(({ id }) => ["--branch", id])];
    return Promise.all(
      reads.map(async (args) => (await lines("read", "chat", ...args)).map(({ event }) => event)),
    );
  };
  await eventually(async () => {
    await syncCommand();
    const all = await Promise.all([inCommand(), ...pages.map(historiesIn)]);
    return [
      new Set(all.map((one) => JSON.stringify(one))).size,
      [...new Set(all[0].flat())].sort(),
    ];
  }, [1, acknowledged.sort()]);
  t.diagnostic(`${acknowledged.length} records, on ${(await inCommand()).length} histories`);
  await command("check");
  await run(LOGKEEL, ["--store", location, "check"]);

  await phone.evaluate(() => store.eraseActor("ann"));
  await eventually(() => laptop.evaluate(async () => (await store.list()).items), []);
  await syncCommand();
  assert.equal(await command("ls"), "");
});

test("one tab syncs with the command's server, and another takes over and goes through an offline spell", async (t) => {
  const [browser, folder] = [await browserFor(t), join(temporaryFolder(t), "hub")];
  const args = [
    "--store",
    folder,
    "serve",
    "--listen",
    "127.0.0.1:0",
    "--token",
    "ana",
    "--origin",
    browser.url,
  ];
  const { url } = await serve(t, LOGKEEL, args);
  const onHub = () =>
    run(LOGKEEL, ["--store", folder, "ls"]).then((text) => text && JSON.parse(text).records);
  const first = await syncingTab(browser, url);
  await eventually(() => statusOf(first), "synced true");
  const second = await syncingTab(browser, url);
  await second.evaluate(() => chat.append(1));
  await eventually(onHub, 1);
  await eventually(() => statusOf(second), "synced false");

  await first.close();
  await eventually(() => statusOf(second), "synced true");
  await browser.context.setOffline(true);
  await second.evaluate(() => chat.append(2));
  await eventually(() => statusOf(second), "offline true");
  await browser.context.setOffline(false);
  await eventually(onHub, 2);
  execFileSync(LOGKEEL, ["--store", folder, "append", "chat"], { input: "3\n" });
  await eventually(() => historiesIn(second), [[1, 2, 3]]);

  // A page's base module has no code for the markers that these must leave.
  await second.evaluate(() => chat.rewind(1));
  await eventually(onHub, 1);
  await second.evaluate(() => chat.delete());
  await eventually(onHub, "");
});
