// logkeel/sync on the addon. The rules of merging are tested in the core.

import assert from "node:assert/strict";
import { test } from "node:test";
import { keepSynced, sync, syncHandler } from "../../bindings/web/dist/sync.js";
import { openStore as openInWasm } from "../../bindings/web/dist/index.js";
import { eventually, serve } from "../processes.js";
import { fromRoot } from "../root.js";
import { openStore, placesOn } from "./places.js";

const placeOf = await placesOn("files");

async function storesFor(t, ...names) {
  const stores = await Promise.all(names.map((name) => openStore(placeOf(`${t.name} ${name}`))));
  t.after(() => Promise.all(stores.map((store) => store.close())));
  return stores;
}

/** Options that reach a handler with no network. */
const through = (handle) => ({
  url: "http://hub/",
  fetch: (url, init) => handle(new Request(url, init)),
});
const eventsIn = async (store) =>
  (await store.session("chat").read()).records.map(({ event }) => event);
const startHub = (t, location, port = 0) =>
  serve(t, "node", [fromRoot("tests/node/hub.js"), location, port]);

/** Keeps a store in step until the test ends, and gives its statuses so far. */
function keep(t, store, options) {
  const [statuses, loop] = [[], keepSynced(store, options)];
  const ended = (async () => {
    for await (const status of loop) statuses.push(status);
  })();
  const stop = () => Promise.all([loop.return(), ended]);
  t.after(stop);
  return { statuses, stop, state: () => statuses.at(-1)?.state };
}

test("a round sends the writes that were not awaited, and reports a conflict", async (t) => {
  const [hub, phone] = await storesFor(t, "hub", "phone");
  const memory = await openInWasm("memory", { backend: "memory" });
  const options = through(syncHandler(() => hub));
  phone.session("chat").update({ events: ["hi"], info: { title: "phone" } });
  assert.equal((await sync(phone, { ...options, dryRun: true })).sent, 1);
  assert.deepEqual([await eventsIn(hub), (await sync(phone, options)).recordsSent], [[], 1]);
  await memory.session("chat").update({ info: { title: "memory" } });
  const { conflicts, problems } = await sync(memory, options);
  const lost = {
    session: "chat",
    actor: null,
    kind: "info",
    name: "title",
    value: "memory",
    copy: null,
    branch: null,
  };
  assert.deepEqual([conflicts, problems, await eventsIn(memory)], [[lost], [], ["hi"]]);
});

test("each way for a round to fail has its code", async (t) => {
  const [hub, phone] = await storesFor(t, "hub", "phone");
  const as = (user) => through(syncHandler(() => user && hub.namespace(user)));
  const answering = (fetch) => ({ url: "http://hub/", fetch });
  await sync(phone, as("ana"));
  for (const [options, code] of [
    [as(null), "Unauthorized"],
    [as("ben"), "WrongAccount"],
    [answering(() => Promise.reject(new TypeError("fetch failed"))), "Unreachable"],
    [answering(async () => new Response("Bad Gateway", { status: 502 })), "Unreachable"],
    [{ ...answering(() => new Promise(() => undefined)), timeout: 0.05 }, "Unreachable"],
    [answering(async () => new Response("<!doctype html>")), "InvalidMessage"],
    [{}, "InvalidArgument"],
    [{ ...as("ana"), newset: 5 }, "InvalidArgument"],
  ])
    await assert.rejects(sync(phone, options), { code });
  await assert.rejects(sync(phone, { ...as("ana"), signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
  await hub.removeNamespace("ana");
  await assert.rejects(sync(phone, as("ana")), { code: "Deleted" });
  assert.deepEqual(await hub.namespaces(), []);
});

test("a hub refuses a bad request with a 4xx, and stops reading one that is too large", async (t) => {
  const [hub] = await storesFor(t, "hub");
  const handle = syncHandler(() => hub.namespace("ana"));
  const endless = new ReadableStream({
    pull: (controller) => controller.enqueue(new Uint8Array(65_536)),
  });
  const broken = new ReadableStream({ pull: (controller) => controller.error(new Error("cut")) });
  const answers = [];
  for (const init of [
    { method: "GET" },
    {
      headers: { origin: "https://elsewhere.example", "content-type": "text/plain" },
      body: "form",
    },
    { body: "junk" },
    { body: broken },
    { body: endless },
  ]) {
    const response = await handle(
      new Request("http://hub/", { method: "POST", duplex: "half", ...init }),
    );
    answers.push(`${response.status} ${(await response.json()).code}`);
  }
  const invalid = [405, 415, 400, 400].map((status) => `${status} InvalidMessage`);
  assert.deepEqual([answers, await hub.namespaces()], [[...invalid, "413 LimitExceeded"], []]);
});

test("devices stay in step through two processes on one PostgreSQL, without polling, and past a kill", async (t) => {
  const [location, [phone, laptop]] = [
    (await placesOn("postgres", t))("hub"),
    await storesFor(t, "phone", "laptop"),
  ];
  const hubs = [await startHub(t, location), await startHub(t, location)];
  let requests = 0;
  const optionsFor = ({ url }) => ({
    url,
    headers: async () => ({ authorization: "Bearer ana" }),
    fetch: (url, init) => (requests++, fetch(url, init)),
  });
  const keepers = [keep(t, phone, optionsFor(hubs[0])), keep(t, laptop, optionsFor(hubs[1]))];
  await phone.session("chat").append(1);
  await eventually(() => eventsIn(laptop), [1]);
  const requestsInASecond = async () => {
    const before = requests;
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return requests - before;
  };
  await eventually(requestsInASecond, 0);
  assert.deepEqual(
    [await requestsInASecond(), ...keepers.map(({ state }) => state())],
    [0, "synced", "synced"],
  );

  await hubs[0].stop();
  await phone.session("chat").append(2);
  await eventually(keepers[0].state, "offline");
  const { error, retryAt } = keepers[0].statuses.at(-1);
  assert.deepEqual([error.code, typeof retryAt], ["Unreachable", "number"]);
  await startHub(t, location, new URL(hubs[0].url).port);
  await eventually(() => eventsIn(laptop), [1, 2]);
  await laptop.session("chat").append(3);
  await eventually(() => eventsIn(phone), [1, 2, 3]);
  await Promise.all(keepers.map(({ stop }) => stop()));
});

test("of two that keep one store in step, one works, and the other takes over", async (t) => {
  const [hub, first, second] = await storesFor(t, "hub", "phone", "phone");
  let user = null;
  const options = through(syncHandler(() => user && hub));
  const leader = keep(t, first, options);
  await eventually(() => leader.statuses.at(-1)?.error?.code, "Unauthorized");
  assert.equal(leader.state(), "failed");
  user = "ana";
  await eventually(leader.state, "synced");

  const standby = keep(t, second, options);
  await second.session("chat").append(1);
  await eventually(() => eventsIn(hub), [1]);
  assert.deepEqual([...new Set(standby.statuses.map(({ leader }) => leader))], [false]);
  await first.close();
  await leader.stop();
  await hub.session("chat").append(2);
  await eventually(() => eventsIn(second), [1, 2]);
  assert.ok(standby.statuses.at(-1).leader);
});
