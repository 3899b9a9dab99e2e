// What finding one actor's 10 sessions, or none that has expired, costs among 20,000 sessions and among 100. It
// prints JSON Lines.

import { openStore } from "../../bindings/node/dist/index.js";
import { check, timed } from "../browser/timing.js";
import { compareBySize, eventsOf } from "./rig.js";

async function fill(store, count, actorOf) {
  const add = (n) =>
    store.session(`${actorOf(n)}-${n}`).update({
      events: eventsOf(2),
      info: { title: `Chat ${n}`, agent: "assistant", actor: actorOf(n) },
    });
  for (let first = 0; first < count; first += 10)
    await Promise.all(Array.from({ length: 10 }, (_, n) => add(first + n)));
}

async function storeWith(location, others) {
  const store = await openStore(location, { durability: "relaxed", timeout: 600 });
  await fill(store, 10, () => "ana");
  await fill(store, others, (n) => `user${n % 1000}`);
  return store;
}

const JOBS = {
  list: (store) => timed(async () => check((await store.list({ actor: "ana" })).items.length, 10)),
  erase: async (store) => {
    await fill(store, 10, () => "leaving");
    return timed(async () => check((await store.eraseActor("leaving")).sessions.length, 10));
  },
  expire: (store) => timed(async () => check(await store.removeExpired(), 0)),
};

await compareBySize(JOBS, storeWith, [100, 20_000]);
