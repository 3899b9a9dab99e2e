// The addon and its process: exiting, threads, kills, and other programs that write at once.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { eventually, run, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { openStore, PACKAGE, placesOn, startServer } from "./places.js";

const KILLS = 200;

/** The source of a program that runs `work` on the store at `location`. */
const programOf = (location, work, options, argument) =>
  `require(${JSON.stringify(PACKAGE)}).openStore(...${JSON.stringify([location, options])})
    .then((store) => (${work})(store.session("chat"), store, ${JSON.stringify(argument)}))`;

function start(t, ...program) {
  const child = spawn(process.execPath, ["--eval", programOf(...program)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill("SIGKILL"));
  return Object.assign(child, { exit: once(child, "exit") });
}

const eventsOf = async (chat) => (await chat.read()).records.map(({ event }) => event);
const counting = (length) => Array.from({ length }, (_, n) => n);

for (const backend of ["files", "sqlite", "postgres", "redis"]) {
  const placeOf = await placesOn(backend);

  describe(`on ${backend}`, { timeout: 120_000 }, () => {
    test("a process exits without close(), once its writes and its draft's chunks have landed", async (t) => {
      const work = async (chat, store) => {
        const draft = await store.session("streamed").startDraft();
        for (let n = 0; n < 500; n++) chat.append(n);
        store.namespace("ana").session("chat").append("hers");
        await store.namespaces();
        for (let n = 0; n < 500; n++) draft.write(n);
      };
      assert.deepEqual(await start(t, placeOf(t.name), work).exit, [0, null]);
      const store = await openStore(placeOf(t.name));
      assert.deepEqual(await eventsOf(store.session("chat")), counting(500));
      assert.deepEqual((await store.session("streamed").draft()).chunks, counting(500));
      assert.deepEqual(await eventsOf(store.namespace("ana").session("chat")), ["hers"]);
    });

    test("a follower keeps its process alive until it is left", async (t) => {
      const follower = start(t, placeOf(t.name), async (chat) => {
        for await (const { event } of chat.follow())
          if ((console.log(event), event === "last")) break;
      });
      const chat = (await openStore(placeOf(t.name))).session("chat");
      const lines = createInterface(follower.stdout)[Symbol.asyncIterator]();
      for (const event of ["first", "last"]) {
        await chat.append(event);
        assert.equal((await lines.next()).value, event);
        await sleep(200);
      }
      assert.deepEqual(await follower.exit, [0, null]);
    });

    test("Node, a worker thread, a Rust program and the command write to one session at once", async (t) => {
      const [location, count] = [placeOf(t.name), 150];
      const write = async (chat, _, [who, count]) => {
        for (let n = 0; n < count; n++) await chat.append([who, n]);
      };
      const command = spawn(fromRoot("target/debug/logkeel"), [
        "--store",
        location,
        "append",
        "chat",
      ]);
      const acknowledged = createInterface(command.stdout)[Symbol.asyncIterator]();
      const feed = async () => {
        for (const n of counting(count))
          await (command.stdin.write(`["command",${n}]\n`), acknowledged.next());
        command.stdin.end();
      };
      const chat = (await openStore(location)).session("chat");
      await Promise.all([
        write(chat, undefined, ["node", count]),
        once(new Worker(programOf(location, write, {}, ["worker", count]), { eval: true }), "exit"),
        run(fromRoot("target/debug/examples/writer"), [location, String(count)]),
        feed(),
      ]);
      const events = await eventsOf(chat);
      for (const who of ["node", "worker", "rust", "command"])
        assert.deepEqual(
          events.flatMap(([by, n]) => (by === who ? n : [])),
          counting(count),
          who,
        );
    });

    test("a worker that is terminated in mid-work leaves the process and the store sound", async (t) => {
      const work = async (chat) => {
        const draft = await chat.startDraft();
        chat.follow({ after: 1e9 }).next();
        require("node:worker_threads").parentPort.postMessage("busy");
        for (;;) await Promise.all([draft.write("chunk"), chat.append(0)]);
      };
      const worker = new Worker(programOf(placeOf(t.name), work), { eval: true });
      await once(worker, "message");
      await worker.terminate();
      const chat = (await openStore(placeOf(t.name))).session("chat");
      await eventually(async () => (await chat.draft()).state, "interrupted");
      await chat.append(1);
      assert.ok((await chat.check()).sound);
    });
  });
}

test("the event loop goes on while a server hangs", async (t) => {
  const server = await startServer("postgres", t);
  const chat = (await openStore(server.url, { timeout: 60 })).session("chat");
  await chat.append(1);
  await server.tell("freeze");
  const appending = chat.append(2);
  assert.equal(await Promise.race([appending, sleep(200, "a timer fired")]), "a timer fired");
  await server.tell("thaw");
  assert.equal((await appending).seq, 2);
});

test(`${KILLS} kills of a writing process lose nothing that was acknowledged`, async (t) => {
  // Each receipt is printed with a blocking write, so the parent learns of it even if the kill comes next.
  const write = async (chat, store, round) => {
    const print = (event) => (receipt) =>
      require("node:fs").writeSync(1, `${JSON.stringify([receipt.cursor, event])}\n`);
    for (let n = 0; ; n++) {
      const event = { round, n, text: "x".repeat(n % 7 === 0 ? 70_000 : 100) };
      const writing =
        n % 5 === 0
          ? chat.appendAll([0, event])
          : n % 11 === 0
            ? chat.update({ events: [event], info: { title: `${n}` } })
            : chat.append(event);
      const printed = writing.then(print({ round, n }));
      if (n % 4 === 0) await printed;
    }
  };
  const folder = temporaryFolder(t);
  let [acknowledged, seed] = [[], 1];
  async function killRepeatedly(first) {
    for (let round = first; round < KILLS; round += 2) {
      const writer = start(
        { after() {} },
        folder,
        write,
        { durability: round % 4 < 2 ? "strict" : "relaxed" },
        round,
      );
      await once(writer.stdout, "readable");
      const output = text(writer.stdout);
      await sleep((seed = (seed * 48271) % 0x7fffffff) % 20);
      writer.kill("SIGKILL");
      assert.deepEqual(await writer.exit, [null, "SIGKILL"]);
      const lines = (await output).split("\n").slice(0, -1);
      acknowledged = acknowledged.concat(lines.map((line) => JSON.parse(line)));
    }
  }
  await Promise.all([0, 1].map(killRepeatedly));

  const [chat, stored] = [(await openStore(folder)).session("chat"), new Map()];
  for await (const { records } of chat.stream())
    for (const { cursor, event } of records) stored.set(cursor, { round: event.round, n: event.n });
  for (const [cursor, event] of acknowledged) assert.deepEqual(stored.get(cursor), event);
  assert.equal(new Set(acknowledged.map(([, { round }]) => round)).size, KILLS);
  assert.ok((await chat.check()).sound);
  t.diagnostic(`${acknowledged.length} acknowledged writes, of ${stored.size} records`);
});
