// What a page fetches, and when.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { fromRoot } from "../root.js";
import { browserFor } from "./browser.js";

const gzipped = (files) =>
  files.reduce(
    (sum, file) =>
      sum + gzipSync(readFileSync(fromRoot(`bindings/web/dist/${file}`)), { level: 9 }).length,
    0,
  );

test("each use fetches its own part, within its budget", async (t) => {
  const [browser, fetched] = [await browserFor(t), []];
  browser.context.on("request", (request) =>
    fetched.push(...(request.url().match(/(?<=\/logkeel\/).*/) ?? [])),
  );
  const page = await browser.blankPage();
  const within = async (budget, files, use) => {
    await page.evaluate(use);
    assert.deepEqual(fetched.toSorted(), files.toSorted());
    assert.ok(gzipped(fetched) <= budget, `${fetched} take ${gzipped(fetched)} bytes`);
    t.diagnostic(`${gzipped(fetched)} bytes gzipped: ${fetched}`);
  };

  await within(164_000, ["index.js", "base.wasm"], async () => {
    window.store = await logkeel.openStore("test");
    window.chat = store.session("Chat");
    await chat.appendAll([1, 2], { key: "k", expect: 0, turn: true });
    await Promise.all([
      chat.read(),
      chat.tail({ turns: 1 }),
      chat.info(),
      store.list({ limit: 1 }),
    ]);
    await chat.follow({ limit: 1 }).next();
    await chat.delete();
    const attachments = [await chat.prepareAttachment(new Blob(["a"]))];
    await (
      await chat.startDraft()
    ).commit([3], { info: { title: "t" }, documents: { d: { value: 1 } }, attachments });
    await Promise.all([chat.draft(), chat.document("d"), store.followList().next()]);
    await Promise.all([chat.rewind(0), chat.trim({ records: 1 })]);
  });

  fetched.length = 0;
  await browser.blankPage(page);
  await within(366_000, ["index.js", "tools.wasm"], async () => {
    await logkeel.preload();
    await (await logkeel.openStore("test")).search("t").next();
  });

  fetched.length = 0;
  await browser.blankPage(page);
  await within(710_000, ["index.js", "base.wasm", "sync.js", "sync.wasm"], async () => {
    const { sync, syncHandler } = await import("/logkeel/sync.js");
    const [store, hub] = [await logkeel.openStore("test"), await logkeel.openStore("hub")];
    const handle = syncHandler(() => hub);
    await sync(store, { url: "/", fetch: (url, init) => handle(new Request(url, init)) });
    await store.search("t").next();
  });
});

test("the tools' own connection disturbs no draft or follower, and heeds what a handle has seen", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const seen = await page.evaluate(async () => {
    const store = await logkeel.openStore("test");
    const [chat, filled] = [store.session("chat"), store.session("filled")];
    const [draft, follower] = [await chat.startDraft(), filled.follow()];
    draft.write("a");
    const [next] = [follower.next(), await filled.import(new Blob(["7\n"]))];
    const { event } = (await next).value;
    const [{ state }, fork] = [await chat.draft(), await chat.fork("fork")];
    await draft.commit([1]);
    for (const id of ["chat", "filled", "fork"]) await store.session(id).delete();
    const stale = [
      () => chat.import(new Blob(["1\n"])),
      () => filled.append(1),
      () => fork.append(1),
    ];
    return [event, state, ...(await Promise.all(stale.map(codeOf)))];
  });
  assert.deepEqual(seen, [7, "running", "Deleted", "Deleted", "Deleted"]);
});

test("the wasm holds no path of the machine that built it", () => {
  const files = readdirSync(fromRoot("bindings/web/dist")).filter((file) => file.endsWith(".wasm"));
  assert.ok(files.length > 0);
  for (const file of files) {
    const text = readFileSync(fromRoot(`bindings/web/dist/${file}`), "latin1");
    for (const path of [fromRoot(""), homedir(), ".cargo/registry", ".rustup"])
      assert.ok(!text.includes(path), `${file} holds ${path}`);
  }
});

test("writes keep their order while a part is fetched, and one that failed is fetched again", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const seen = await page.evaluate(async () => {
    let isOnline = false;
    const wasm = async (file) => {
      await new Promise((resolve) => setTimeout(resolve, 50));
      return isOnline || file !== "tools.wasm" ? `/logkeel/${file}` : "/absent";
    };
    const chat = (await logkeel.openStore("test", { wasm })).session("chat");
    const offline = await Promise.all([
      codeOf(() => chat.import(new Blob(["0\n"]))),
      codeOf(() => chat.append(1)),
    ]);
    isOnline = true;
    await Promise.all([
      chat.repair(),
      chat.update({ events: [2] }),
      chat.append(3),
      chat.fork("fork"),
      chat.append(4),
    ]);
    return [offline, (await chat.read()).records.map(({ event }) => event)];
  });
  assert.deepEqual(seen, [
    ["Unavailable", "no error"],
    [1, 2, 3, 4],
  ]);
});

test("a part of another build is refused, and nothing is lost", async (t) => {
  const browser = await browserFor(t);
  const part = readFileSync(fromRoot("bindings/web/dist/tools.wasm"));
  part[part.lastIndexOf("logkeel") + "logkeel".length] ^= 1;
  browser.serve("/logkeel/tools.wasm", part);
  const page = await browser.blankPage();
  const [message, seq] = await page.evaluate(async () => {
    const chat = (await logkeel.openStore("test")).session("chat");
    return [await chat.import(new Blob(["1\n"])).catch(String), (await chat.append(1)).seq];
  });
  assert.match(message, /tools.wasm \(it is of another version\)/);
  assert.equal(seq, 1);
});

test("a part that never comes holds back neither a stopped feed nor later writes", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  await page.route("**/tools.wasm", () => undefined);
  const seen = await page.evaluate(async () => {
    const store = await logkeel.openStore("test");
    const deadline = new AbortController();
    AbortSignal.timeout = () => deadline.signal;
    const [stopper, chat] = [new AbortController(), store.session("chat")];
    const writes = [codeOf(() => chat.repair()), codeOf(() => chat.append(1))];
    const [next] = await Promise.all([
      store.check({ signal: stopper.signal }).next(),
      stopper.abort(),
    ]);
    deadline.abort();
    return [next.done, ...(await Promise.all(writes))];
  });
  assert.deepEqual(seen, [true, "Unavailable", "no error"]);
});

test("after a preload, everything works offline", async (t) => {
  const browser = await browserFor(t);
  const page = await browser.blankPage();
  await page.evaluate(() => logkeel.preload());
  await browser.context.setOffline(true);
  const archive = await page.evaluate(async () => {
    const store = await logkeel.openStore("test");
    await (await store.session("chat").startDraft()).commit(["answer"]);
    return new Response(store.export()).text();
  });
  assert.match(archive, /answer/);
});

test("a long read lets the page run, even from memory", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const tasks = await page.evaluate(async () => {
    const chat = (await logkeel.openStore("test", { backend: "memory" })).session("chat");
    await chat.appendAll(Array(10_000).fill("x".repeat(1000)));
    // A clock by which every step is long, so that the count doesn't depend on the machine.
    let [now, tasks] = [0, 0];
    performance.now = () => (now += 20);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => port2.postMessage(tasks++);
    port2.postMessage(0);
    await chat.read();
    port1.close();
    return tasks;
  });
  // The count varies with the order of tasks, so the read is long enough to leave a margin.
  assert.ok(tasks >= 8, `${tasks} tasks ran`);
});
