// What one user's 50 sessions cost beside 100,000 of other users, and beside 1,000. It prints JSON Lines.

import { openStore } from "../../bindings/node/dist/index.js";
import { check, timed } from "../browser/timing.js";
import { compareBySize, eventsOf } from "./rig.js";

const SESSIONS = 50;

function fill(store, user, events) {
  const mine = store.namespace(user);
  return Promise.all(
    Array.from({ length: SESSIONS }, (_, n) => mine.session(`s${n}`).appendAll(events)),
  );
}

async function storeWith(location, others) {
  const store = await openStore(location, { durability: "relaxed", timeout: 600 });
  await fill(store, "ana", eventsOf(10));
  for (let user = 0; user < others / SESSIONS; user++) await fill(store, `user-${user}`, ["hi"]);
  return store;
}

const JOBS = {
  list: (store) =>
    timed(async () =>
      check((await store.namespace("ana").list({ limit: SESSIONS })).items.length, SESSIONS),
    ),
  search: (store) => timed(() => store.namespace("ana").search("in no event").next()),
  export: (store) => timed(() => new Response(store.namespace("ana").export()).blob()),
  remove: (store) =>
    fill(store, "leaving", eventsOf(10)).then(() => timed(() => store.removeNamespace("leaving"))),
};

await compareBySize(JOBS, storeWith, [1000, 100_000]);
