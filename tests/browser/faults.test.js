// What browsers and their users do to a store. LOGKEEL_SOAK makes the counts the full ones.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fromRoot } from "../root.js";
import { browserFor } from "./browser.js";

const KILLS = process.env.LOGKEEL_SOAK ? 100 : 4;

test(`the browser is killed in mid-stream, ${KILLS} times`, async (t) => {
  const browser = await browserFor(t);
  let acknowledged = { steps: 0, chunks: 0 };
  for (let round = 0; round <= KILLS; round++) {
    const page = await browser.blankPage();
    const found = await page.evaluate(
      async (durability) => {
        window.chat = (await logkeel.openStore("test", { durability })).session("chat");
        const { records } = await chat.read();
        const [draft, snapshot] = [await chat.draft(), await chat.document("snapshot")];
        const sound = records.length === 0 || (await chat.check()).sound;
        return {
          steps: records.map(({ event }) => event[0]),
          draft,
          snapshot: snapshot?.value,
          sound,
        };
      },
      round % 2 ? "relaxed" : "strict",
    );
    // Each step streams a draft, and then commits two events with a snapshot.
    const steps = found.steps.length / 2;
    assert.deepEqual(
      found.steps,
      Array.from({ length: 2 * steps }, (_, at) => Math.floor(at / 2)),
    );
    assert.ok(found.sound && steps >= acknowledged.steps && (found.snapshot ?? -1) === steps - 1);
    const chunks = found.draft?.chunks ?? [];
    assert.deepEqual(
      chunks,
      chunks.map((_, at) => [steps, at]),
    );
    assert.ok(steps > acknowledged.steps || chunks.length >= acknowledged.chunks);
    assert.notEqual(found.draft?.state, "running");
    if (round === KILLS) break;

    await page.exposeFunction("acknowledge", (news) => (acknowledged = news));
    await page.evaluate(
      async ([step, chunk]) => {
        const answer = async () => {
          const draft = (await chat.resumeDraft()) ?? (await chat.startDraft());
          while (chunk < 12) {
            await draft.write([step, chunk++]);
            void window.acknowledge({ steps: step, chunks: chunk });
          }
          const events = [[step, "x".repeat(step % 8 ? 9 : 70_000)], [step]];
          await draft.commit(events, { documents: { snapshot: { value: step } } });
          [step, chunk] = [step + 1, 0];
          await window.acknowledge({ steps: step, chunks: 0 });
        };
        await answer();
        void (async () => {
          for (;;) await answer();
        })();
      },
      [steps, chunks.length],
    );
    await sleep((round * 37) % 150);
    await browser.killAndRestart();
  }
  t.diagnostic(`${acknowledged.steps} answers were acknowledged`);
});

test("site data is cleared while the page is open", async (t) => {
  const browser = await browserFor(t);
  const page = await browser.blankPage();
  await page.evaluate(async () => {
    window.store = await logkeel.openStore("test");
    window.chat = store.session("chat");
    await chat.append("old");
    const records = chat.follow();
    await records.next();
    window.seen = { following: codeOf(() => records.next()), draft: await chat.startDraft() };
  });
  const devtools = await browser.context.newCDPSession(page);
  await devtools.send("Storage.clearDataForOrigin", { origin: browser.url, storageTypes: "all" });
  const results = await page.evaluate(async () => [
    await codeOf(() => chat.append("late")),
    await codeOf(() => chat.read()),
    await codeOf(() => seen.draft.write("late")),
    await seen.following,
    (await store.list()).items,
    (await store.session("chat").append("new")).seq,
  ]);
  assert.deepEqual(results, ["Deleted", "Deleted", "Deleted", "Deleted", [], 1]);
});

test("a follower goes on after back and forward navigation", async (t) => {
  const browser = await browserFor(t);
  // The pages steer themselves and report to another, since a restored one is lost to the driver.
  browser.serve(
    "/follower",
    `<script type="module">
      import { openStore } from "/logkeel/index.js";
      const chat = (await openStore("test")).session("chat");
      const report = (event) => chat.update({ info: { title: JSON.stringify([...seen, event]) } });
      const seen = [];
      addEventListener("pageshow", ({ persisted }) => persisted && seen.push("restored"));
      for await (const { event } of chat.follow()) {
        await report(event);
        seen.push(event);
        if (event === 1 && !sessionStorage.left) location.href = sessionStorage.left = "/away";
        if (event === 3 && !sessionStorage.again) history.forward(sessionStorage.again = true);
      }
    </script>`,
  );
  browser.serve(
    "/away",
    `<script type="module">
      import { openStore } from "/logkeel/index.js";
      const chat = (await openStore("test")).session("chat");
      const visit = async () => {
        const { seq } = (await chat.tail({ limit: 1 })).records[0];
        await chat.appendAll([seq + 1, seq + 2]);
        history.back();
      };
      addEventListener("pageshow", ({ persisted }) => persisted && visit());
      await visit();
    </script>`,
  );
  const observer = await browser.blankPage();
  await (await browser.context.newPage()).goto(`${browser.url}/follower`);
  const seen = await observer.evaluate(async () => {
    const store = await logkeel.openStore("test");
    await store.session("chat").append(1);
    for await (const { items } of store.followList())
      if (items[0].title?.endsWith("5]")) return JSON.parse(items[0].title);
  });
  assert.deepEqual(
    seen.filter((event) => event !== "restored"),
    [1, 2, 3, 4, 5],
  );
  t.diagnostic(
    `the page came back ${seen.includes("restored") ? "from the cache" : "by loading again"}`,
  );
});

test("a lost connection is made again, and nothing is stored twice", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const results = await page.evaluate(async () => {
    const lost = () =>
      new DOMException("Connection to Indexed Database server lost", "UnknownError");
    const [{ open }, { commit }, connections] = [
      IDBFactory.prototype,
      IDBTransaction.prototype,
      [],
    ];
    let failingOpens = 0;
    IDBFactory.prototype.open = function (...args) {
      if (failingOpens-- > 0) throw lost();
      const request = open.apply(this, args);
      request.addEventListener("success", () => connections.push(request.result));
      return request;
    };
    const loseNextCommit = (isApplied) => {
      IDBTransaction.prototype.commit = function () {
        IDBTransaction.prototype.commit = commit;
        Object.defineProperty(this, "error", { value: lost() });
        this.oncomplete = this.onabort;
        if (isApplied) this.commit();
        else this.abort();
      };
    };
    const chat = (await logkeel.openStore("test")).session("chat");
    const seqs = [(await chat.append("a")).seq];
    connections.at(-1).close();
    failingOpens = 2;
    seqs.push((await chat.append("b")).seq);
    for (const isApplied of [true, false]) {
      loseNextCommit(isApplied);
      seqs.push((await chat.append(isApplied)).seq);
    }
    connections.at(-1).close();
    failingOpens = 100;
    const code = await codeOf(() => chat.append("never"));
    const tries = 100 - failingOpens;
    failingOpens = 0;
    return [seqs, code, tries, (await chat.read()).records.map(({ event }) => event)];
  });
  assert.deepEqual(results, [[1, 2, 3, 4], "Unavailable", 5, ["a", "b", true, false]]);
});

test("an old connection that won't give way gives Blocked, not a hang", async (t) => {
  const browser = await browserFor(t);
  const [stubborn, page] = [await browser.blankPage(), await browser.blankPage()];
  await page.evaluate(async () => {
    window.chat = (await logkeel.openStore("test")).session("chat");
    await chat.append(1);
  });
  await stubborn.evaluate(async () => {
    const request = indexedDB.open("logkeel:test");
    window.seen = await new Promise(
      (resolve) => (request.onsuccess = () => resolve(request.result)),
    );
    await new Promise((resolve) => (indexedDB.deleteDatabase("logkeel:test").onblocked = resolve));
  });
  const codes = () =>
    Promise.all([codeOf(() => chat.read()), codeOf(() => logkeel.openStore("test"))]);
  assert.deepEqual(await page.evaluate(codes), ["Blocked", "Blocked"]);
  await stubborn.close();
  assert.deepEqual(await page.evaluate(codes), ["Deleted", "no error"]);
});

test("the import is harmless on a server, and a CSP needs only wasm-unsafe-eval", async (t) => {
  const { openStore } = await import("../../bindings/web/dist/index.js");
  const wasm = (file) => readFileSync(fromRoot(`bindings/web/dist/${file}`));
  await assert.rejects(openStore("test", { wasm }), { code: "Unavailable", message: /IndexedDB/ });

  const browser = await browserFor(t);
  browser.serve(
    "/use.js",
    `import { openStore } from "/logkeel/index.js";
     const use = async () => (await (await openStore("test")).session("chat").append(1)).seq;
     document.title = await use().catch((error) => error.code + ": " + error.message);`,
    { "content-type": "text/javascript" },
  );
  for (const [allowed, expected] of [
    ["'wasm-unsafe-eval'", /^1$/],
    ["", /^Unavailable: .*wasm-unsafe-eval/],
  ]) {
    const policy = { "content-security-policy": `script-src 'self' ${allowed}` };
    browser.serve("/strict", '<script type="module" src="/use.js"></script>', policy);
    const page = await browser.context.newPage();
    await page.goto(`${browser.url}/strict`);
    while (!(await page.title())) await sleep(20);
    assert.match(await page.title(), expected);
  }
});

test("half an emoji in an event and a title travels to the command line", async (t) => {
  const browser = await browserFor(t);
  const archive = await (
    await browser.blankPage()
  ).evaluate(async () => {
    const store = await logkeel.openStore("test");
    await store
      .session("chat")
      .update({ events: [1, "key \uD83D", 3], info: { title: "key \uD83D" } });
    return new Response(store.export()).text();
  });
  const command = (args, input) =>
    execFileSync(
      fromRoot("target/debug/logkeel"),
      ["--store", join(browser.folder, "store"), ...args],
      { input, encoding: "utf8" },
    );
  command(["import", "-"], archive);
  assert.equal(command(["read", "chat", "--events"]), '1\n"key \\ud83d"\n3\n');
  assert.equal(JSON.parse(command(["ls"])).title, "key \uFFFD");
});

test("input past a limit is refused before the wasm grows, and the store goes on", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const { codes, seq, mebibytes } = await page.evaluate(async () => {
    let memory;
    WebAssembly.instantiate = async (module, imports) => {
      const instance = new WebAssembly.Instance(module, imports);
      memory ??= instance.exports.memory;
      return instance;
    };
    const chat = (await logkeel.openStore("test")).session("chat");
    const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);
    const piece = new Uint8Array(1 << 20).fill(120);
    const codes = [
      await codeOf(() => chat.append("x".repeat(300 << 20))),
      await codeOf(() => chat.update({ documents: { big: { value: "é".repeat(33 << 20) } } })),
      await codeOf(() => chat.append(nested(121))),
      await codeOf(() => chat.append(nested(200_000))),
      await codeOf(() => chat.raw.append("[".repeat(1e6) + "]".repeat(1e6))),
      await codeOf(() => chat.prepareAttachment(new Blob(Array(1025).fill(new Blob([piece]))))),
      await codeOf(() =>
        chat.import(new ReadableStream({ pull: (stream) => stream.enqueue(piece) })),
      ),
    ];
    return { codes, seq: (await chat.append(1)).seq, mebibytes: memory.buffer.byteLength >> 20 };
  });
  assert.deepEqual([new Set(codes), seq], [new Set(["LimitExceeded"]), 1]);
  assert.ok(mebibytes < 512, `${mebibytes} MiB`);
  t.diagnostic(`the wasm grew to ${mebibytes} MiB`);
});

test("a store checks, repairs, imports saved files and tells of its storage", async (t) => {
  const page = await (await browserFor(t)).blankPage();
  const results = await page.evaluate(async () => {
    const store = await logkeel.openStore("test");
    const chat = store.session("chat");
    const saved = Uint16Array.from('\ufeff[\r\n{"n":1},\r\noops,\r\n{"n":2},{"n":3}]', (c) =>
      c.charCodeAt(0),
    );
    const refusal = await chat.import(saved).catch(({ message }) => message);
    const { skipped } = await chat.import(saved, { skipBadLines: true });

    const result = (request) =>
      new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("logkeel:test"));
    const [heads, key] = [
      database.transaction("heads", "readwrite").objectStore("heads"),
      "sessions/chat/events.jsonl",
    ];
    const head = await result(heads.get(key));
    head.tail[new TextDecoder().decode(head.tail).indexOf('"n":2') + 4]++;
    await result(heads.put({ ...head, generation: 1 }, key));

    const { value: found } = await store.check().next();
    const { lost } = await chat.repair({ dryRun: true, accept: [2] });
    const repaired = await chat.repair();
    const { usage, quota, persistent } = await store.storage();
    return {
      refusal: refusal.slice(0, 36),
      skipped: skipped.count,
      found: [found.sound, found.damage[0].line],
      lost: [lost, repaired.lost],
      records: (await chat.read()).records.map(({ seq, gap }) => [seq, gap]),
      storage: [usage > 0 && quota > usage, persistent, await store.persist()],
    };
  });
  assert.deepEqual(results, {
    refusal: "session chat: line 3: not valid JSON",
    skipped: 1,
    found: [false, 2],
    lost: [[], [{ first: 2, last: 2 }]],
    records: [
      [1, undefined],
      [3, 1],
    ],
    storage: [true, false, false],
  });
});
