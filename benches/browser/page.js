// The rows of the benchmark in a browser.

import * as contenders from "./contenders.js";
import { compare, isWanted, longestStall, report, settings } from "./measure.js";
import { check, mean, pause, timed } from "./timing.js";

const { logkeel, Dexie, SQLite, bare } = contenders;
const CHUNK_BYTES = 60 * 1024;
let stores = 0;

const map = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

/** Runs `work` on a store of its own. */
async function using(open, { isLarge }, durability, work) {
  const store = await open(`store${stores++}`, durability, isLarge);
  try {
    return await work(store);
  } finally {
    await store.destroy();
  }
}

/** Opens a store of each kind, and fills it. */
async function filled(kinds, { isLarge }, fill) {
  const opened = {};
  for (const [name, open] of Object.entries(kinds)) {
    if (settings.without.includes(name)) continue;
    opened[name] = await open(`store${stores++}`, "relaxed", isLarge);
    await fill(opened[name]);
  }
  await pause(2000);
  return opened;
}

const destroy = (opened) => Promise.all(Object.values(opened).map((store) => store.destroy()));

function eventsOf({ events, isLarge }, count, scales = true) {
  const length = isLarge && scales ? count / 10 : count;
  return Array.from({ length }, (_, n) => events[n % events.length]);
}

/** The bytes that logkeel stores for these commits, each in chunks. */
async function encoded(commits) {
  const encoder = (await (await import("/logkeel/index.js")).loadCodec()).encoder();
  return commits.map((events) => {
    encoder.push(
      events.map((event) => JSON.stringify(event)),
      Date.now() / 1000,
    );
    const bytes = encoder.take();
    const length = Math.ceil(bytes.length / CHUNK_BYTES);
    return Array.from({ length }, (_, n) => bytes.slice(n * CHUNK_BYTES, (n + 1) * CHUNK_BYTES));
  });
}

async function inTurn(items, work) {
  for (const item of items) await work(item);
}

async function writing(workload, durability) {
  const [flood, batch, few] = [
    eventsOf(workload, 5000),
    eventsOf(workload, 50_000),
    eventsOf(workload, 500, false),
  ];
  const rows = [
    ["appends, not awaited one by one", [flood], (store) => Promise.all(flood.map(store.append))],
    ["one batch", [batch], (store) => store.appendAll(batch)],
    ["appends, each awaited", few.map((event) => [event]), (store) => inTurn(few, store.append)],
  ];
  for (const [row, commits, write] of rows) {
    const bytes = await encoded(commits);
    await compare(workload.name, `${row}, ${durability}`, commits.flat().length, {
      ...map(
        { logkeel, Dexie, SQLite },
        (open) => () =>
          using(open, workload, durability, async (store) => {
            await store.append(few[0]);
            return timed(() => write(store));
          }),
      ),
      floor: () =>
        using(bare, workload, durability, (store) => timed(() => inTurn(bytes, store.put))),
    });
  }
}

async function reading(workload) {
  const [all, last] = ["read all into objects", "last 50"];
  if (!isWanted(all) && !isWanted(last)) return;
  const events = eventsOf(workload, 50_000);
  const opened = await filled({ logkeel, Dexie, SQLite }, workload, (store) =>
    store.appendAll(events),
  );
  const text = JSON.stringify(events);
  await compare(workload.name, all, events.length, {
    ...map(
      opened,
      (store) => () => timed(async () => check((await store.read()).length, events.length)),
    ),
    floor: () => timed(() => JSON.parse(text)),
  });
  await compare(
    workload.name,
    last,
    events.length,
    map(opened, (store) => () => mean(async () => check((await store.tail(50)).length, 50))),
  );
  await destroy(opened);
}

/** Unlike in "last 50", no call finds anything that the one before left in a cache. */
async function openingChats(workload) {
  const row = "last 50 of each session in turn";
  if (!isWanted(row)) return;
  const sessions = sessionsOf(workload, 300, 100);
  const opened = await filled({ logkeel, Dexie }, workload, (store) => addAtOnce(store, sessions));
  const tailEach = (store) =>
    inTurn(sessions, async ({ id }) => check((await store.tailOf(id, 50)).length, 50));
  await compare(
    workload.name,
    row,
    sessions.length,
    map(opened, (store) => () => timed(() => tailEach(store))),
  );
  await destroy(opened);
}

async function fragmentation(workload) {
  const row = "read a session written a token at a time";
  if (!isWanted(row)) return;
  const events = eventsOf(workload, 10_000);
  const opened = {
    ...(await filled({ logkeel }, workload, (store) => inTurn(events, store.append))),
    ...(await filled({ "written in bulk": logkeel }, workload, (store) => store.appendAll(events))),
  };
  await compare(
    workload.name,
    row,
    events.length,
    map(opened, (store) => () => mean(store.read)),
  );
  await destroy(opened);
}

/** Sessions whose times are not in the order of their IDs. */
function sessionsOf({ events }, count, length = 10) {
  return Array.from({ length: count }, (_, n) => ({
    id: `chat-${n}`,
    time: 1.7e9 + ((n * 7919) % count),
    title: `Chat ${n}`,
    events: Array.from({ length }, (_, at) => events[(length * n + at) % events.length]),
  }));
}

const addAtOnce = (store, sessions) => Promise.all(sessions.map(store.addSession));

async function writingSessions(workload) {
  const sessions = sessionsOf(workload, 500);
  const writing = (open, write) => () =>
    using(open, workload, "relaxed", (store) => timed(() => write(store, sessions)));
  await compare(workload.name, "sessions of 10 events, written at once", sessions.length, {
    ...map({ logkeel, Dexie }, (open) => writing(open, addAtOnce)),
    "Dexie, all or nothing": writing(Dexie, (store) => store.addSessions(sessions)),
  });
}

async function listing(workload) {
  const row = "first 50 sessions";
  if (!isWanted(row)) return;
  const sessions = sessionsOf(workload, workload.isLarge ? 500 : 10_000);
  const opened = await filled({ logkeel, Dexie }, workload, (store) => addAtOnce(store, sessions));
  await compare(
    workload.name,
    row,
    sessions.length,
    map(opened, (store) => () => mean(async () => check((await store.list(50)).length, 50))),
  );
  await destroy(opened);
}

/** Times opening a store and `work`, in a new frame. That has no module yet, though their files are in the browser's cache. */
const inNewFrame = (kind, name, work) => async () => {
  const frame = Object.assign(document.createElement("iframe"), { src: "/frame" });
  await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
  let store;
  const millis = await timed(async () => {
    store = await frame.contentWindow.contenders[kind](name, "relaxed");
    await work?.(store);
  });
  await store.close();
  frame.remove();
  return millis;
};

async function loading(workload) {
  const kinds = { logkeel: "logkeel", Dexie: "Dexie", SQLite: "SQLite" };
  const load = (kind) => inNewFrame(kind, `loaded-${kind}`);
  await compare(workload.name, "load the module and open", 1, map(kinds, load));
}

async function firstScreen(workload) {
  const row = "first screen: load, open, 50 sessions and the last 50 of one";
  if (!isWanted(row)) return;
  const [sessions, rounds] = [sessionsOf(workload, 500), {}];
  for (const [kind, open] of Object.entries({ logkeel, Dexie })) {
    const store = await open(`screen-${kind}`, "relaxed");
    await Promise.all([addAtOnce(store, sessions), store.appendAll(workload.events)]);
    await store.close();
    rounds[kind] = inNewFrame(kind, `screen-${kind}`, async (store) => {
      for (const items of await Promise.all([store.list(50), store.tail(50)]))
        check(items.length, 50);
    });
  }
  await compare(workload.name, row, 1, rounds);
}

/** Each job finds the same 10 sessions, or none, in a small store and in a large one. */
async function filtering(workload) {
  const jobs = {
    "one actor's 10 sessions, listed": ({ store }) =>
      mean(async () => check((await store.list({ actor: "ana" })).items.length, 10)),
    "one actor's 10 sessions, erased": async (opened) => {
      const millis = await timed(async () =>
        check((await opened.store.eraseActor("ana")).sessions.length, 10),
      );
      await addAtOnce(opened, anas);
      return millis;
    },
    "expiry with nothing to remove": ({ store }) =>
      mean(async () => check(await store.removeExpired(), 0)),
  };
  if (!Object.keys(jobs).some(isWanted)) return;
  const owned = (count, actorOf) =>
    sessionsOf(workload, count).map((one, n) => ({
      ...one,
      id: `${actorOf(n)}-${n}`,
      actor: actorOf(n),
    }));
  const [anas, opened] = [owned(10, () => "ana"), {}];
  for (const [name, count] of Object.entries({ logkeel: 10_000, "beside 100": 100 })) {
    opened[name] = await logkeel(`store${stores++}`, "relaxed");
    await addAtOnce(opened[name], [...anas, ...owned(count, (n) => `user${n % 1000}`)]);
  }
  for (const [row, job] of Object.entries(jobs))
    await compare(
      workload.name,
      row,
      10_000,
      map(opened, (store) => () => job(store)),
    );
  await destroy(opened);
}

async function footprint(workload) {
  if (!isWanted("footprint")) return;
  const events = eventsOf(workload, 500_000);
  const state = (row, values) => report({ workload: workload.name, row, values });
  await using(logkeel, workload, "relaxed", async ({ store, appendAll }) => {
    for (let at = 0; at < events.length; at += 1000) await appendAll(events.slice(at, at + 1000));
    let archive;
    const jobs = {
      read: async () => {
        for await (const page of store.session("chat").stream()) check(page.exists, true);
      },
      export: async () => (archive = await new Response(store.export()).blob()),
      import: () => store.import(archive, { id: "copy" }),
      search: () => store.search("no such text").next(),
    };
    for (const [job, work] of Object.entries(jobs))
      await state(`longest stall in a large ${job}, ms`, {
        logkeel: Math.round(await longestStall(work)),
      });
    const { bytes } = await store.session("chat").info();
    await state("bytes stored for each event", { logkeel: Math.round(bytes / events.length) });
    await state("peak memory of the wasm in those jobs, MiB", {
      logkeel: Math.round(wasmBytes() / 2 ** 20),
    });
  });
}

/** A wasm memory never shrinks, so its size is its peak. This adds up logkeel's two, which it finds as they are made. */
const wasmBytes = (() => {
  const instantiate = WebAssembly.instantiate;
  const memories = [];
  WebAssembly.instantiate = async (...args) => {
    const made = await instantiate(...args);
    memories.push((made.instance ?? made).exports.memory);
    return made;
  };
  return () => memories.reduce((sum, memory) => sum + memory.buffer.byteLength, 0);
})();

try {
  const { workloads } = settings;
  // First, before a large batch has grown the memory.
  await inTurn(workloads, footprint);
  for (const workload of workloads) {
    await writing(workload, "relaxed");
    await inTurn([reading, openingChats, writingSessions, listing], (rows) => rows(workload));
  }
  const [tokens] = workloads;
  await firstScreen(workloads.at(-1));
  await inTurn([fragmentation, loading, filtering], (rows) => rows(tokens));
  await writing(tokens, "strict");
  await report({ isDone: true });
} catch (error) {
  await report({ failure: `${error}\n${error.stack}` });
}
