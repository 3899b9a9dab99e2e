// logkeel-node beside better-sqlite3 on files, and beside pg on PostgreSQL. It prints JSON Lines.

import pg from "pg";
import { openStore } from "../../bindings/node/dist/index.js";
import { check, mean, pause, timed } from "../browser/timing.js";
import * as contenders from "./contenders.js";
import { compare, eventsOf, isWanted, report, withPath, withServer } from "./rig.js";

const forEachContender = (run) =>
  Object.fromEntries(
    Object.entries(contenders).map(([name, open]) => [name, () => run(open, name)]),
  );

const WRITES = {
  "appends, not awaited one by one": (store, events) => Promise.all(events.map(store.append)),
  "one batch": (store, events) => store.appendAll(events),
  async "appends, each awaited"(store, events) {
    for (const event of events) await store.append(event);
  },
};

async function writing() {
  for (const durability of ["relaxed", "strict"])
    for (const [row, write] of Object.entries(WRITES)) {
      const events = eventsOf(durability === "strict" && row !== "one batch" ? 1000 : 5000);
      const run = (open) =>
        withPath(async (path) => {
          const store = await open(path, durability);
          // A new store's first commits are its slowest, in both.
          await store.appendAll(eventsOf(5000));
          const time = await timed(() => write(store, events));
          check((await store.tail(1))[0].seq, 5000 + events.length);
          await store.close();
          return time;
        });
      await compare(`${row}, ${durability}`, events.length, forEachContender(run));
    }
}

async function reading(path) {
  const count = 5000;
  for (const [name, open] of Object.entries(contenders)) {
    const store = await open(path + name, "relaxed");
    await store.appendAll(eventsOf(count));
    await store.close();
  }
  const readAll = async (open, name) => {
    const store = await open(path + name);
    return timed(async () => check((await store.read()).length, count)).finally(store.close);
  };
  await compare("read all into objects", count, forEachContender(readAll));
  // Closing is not timed.
  const openAndTail = async (open, name) => {
    const opened = [];
    const time = await mean(async () => {
      opened.unshift(await open(path + name));
      check((await opened[0].tail(50)).length, 50);
    });
    for (const store of opened) await store.close();
    return time;
  };
  await compare("open and read the last 50", count, forEachContender(openAndTail));
}

/** Both have a pool of 10 connections, which is pg's default. */
async function manySessions(url) {
  const [sessions, events] = [100, eventsOf(3000)];
  const inParallel = (append) =>
    Promise.all(
      Array.from({ length: sessions }, async (_, session) => {
        for (let n = session; n < events.length; n += sessions) await append(session, events[n]);
      }),
    );
  for (const durability of ["relaxed", "strict"]) {
    const store = await openStore(`${url}?prefix=${durability}&connections=10`, { durability });
    const chats = Array.from({ length: sessions }, (_, n) => store.session(`s${n}`));
    const pool = new pg.Pool({
      connectionString: url,
      options: `-c synchronous_commit=${durability === "strict" ? "on" : "off"}`,
    });
    await pool.query(
      `CREATE TABLE ${durability} (session text, seq bigint, ts float8, event text, PRIMARY KEY (session, seq))`,
    );
    const [insert, seqs] = [
      { name: "insert", text: `INSERT INTO ${durability} VALUES ($1, $2, $3, $4)` },
      Array(sessions).fill(0),
    ];
    await compare(`PostgreSQL, ${sessions} sessions at once, ${durability}`, events.length, {
      logkeel: () => timed(() => inParallel((n, event) => chats[n].append(event))),
      pg: () =>
        timed(() =>
          inParallel((n, event) =>
            pool.query({
              ...insert,
              values: [`s${n}`, ++seqs[n], Date.now() / 1000, JSON.stringify(event)],
            }),
          ),
        ),
    });
    await Promise.all([store.close(), pool.end()]);
  }
}

/** The longest that `work` keeps the event loop from turning, with and without the garbage collector's pauses. */
async function longestStalls(work) {
  const [turns, pauses] = [[performance.now()], []];
  const observer = new PerformanceObserver((list) => pauses.push(...list.getEntries()));
  observer.observe({ type: "gc" });
  const timer = setInterval(() => turns.push(performance.now()), 1);
  await work();
  turns.push(performance.now());
  clearInterval(timer);
  // The observer hears of a pause a moment after it.
  await pause(50);
  observer.disconnect();

  let [longest, own] = [0, 0];
  for (const [index, end] of turns.slice(1).entries()) {
    const start = turns[index];
    const within = pauses.filter(({ startTime }) => start <= startTime && startTime < end);
    const collecting = within.reduce((sum, { duration }) => sum + duration, 0);
    [longest, own] = [Math.max(longest, end - start), Math.max(own, end - start - collecting)];
  }
  return { logkeel: Math.round(longest), "less garbage collection": Math.round(own) };
}

async function stalls(path) {
  const [store, copy] = [await openStore(path), await openStore(`${path}-copy`)];
  const [chat, ordinary] = [store.session("chat"), eventsOf(1000)];
  const large = { text: JSON.stringify(ordinary).repeat(30).slice(0, 900_000) };
  const drain = async (items) => {
    for await (const item of items) void item;
  };
  const jobs = {
    async appending() {
      for (let n = 0; n < 100; n++) await chat.append(large).then(() => chat.appendAll(ordinary));
    },
    "a stream": () => drain(chat.stream()),
    "a read": () => chat.read(),
    "a tail of 20,000": () => chat.tail({ limit: 20_000 }),
    "a search": () => drain(store.search("the")),
    "an export and import": () => copy.import(store.export()),
    "a fork, a trim and a check": () =>
      chat
        .fork("fork")
        .then((fork) => fork.trim({ records: 50_000 }))
        .then(() => chat.check()),
  };
  for (const [job, work] of Object.entries(jobs))
    report({
      row: `longest stall in ${job}, ms`,
      values: await longestStalls(work),
    });
}

await writing();
await withPath(reading);
if (isWanted("PostgreSQL")) await withServer("postgres", manySessions);
if (isWanted("longest stall")) await withPath(stalls);
