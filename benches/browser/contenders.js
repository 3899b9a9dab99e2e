// The stores that are compared, behind one interface. Each peer is used as its own manual advises.
// Only logkeel joins appends that are waiting into one commit. The others do that for a batch.

const session = "chat";

export async function logkeel(name, durability) {
  const { openStore } = await import("/logkeel/index.js");
  const store = await openStore(name, { durability });
  const chat = store.session(session);
  return {
    store,
    append: (event) => chat.append(event),
    appendAll: (events) => chat.appendAll(events),
    read: async () => (await chat.read()).records,
    tail: async (limit) => (await chat.tail({ limit })).records,
    tailOf: async (id, limit) => (await store.session(id).tail({ limit })).records,
    addSession: ({ id, time, title, actor, events }) =>
      store.session(id).update({ info: { title, actor }, events, ts: time }),
    list: async (limit) => (await store.list({ limit })).items,
    close: () => store.close(),
    async destroy() {
      await store.close();
      await settled(indexedDB.deleteDatabase(`logkeel:${name}`));
    },
  };
}

export async function Dexie(name, durability) {
  const { default: Dexie } = await import("/dexie/modern/dexie.min.mjs");
  // Its cache serves live queries, and only slows these.
  const db = new Dexie(name, { chromeTransactionDurability: durability, cache: "disabled" });
  db.version(1).stores({ events: "[session+seq]", sessions: "id, time" });
  await db.open();
  let seq = 0;
  const row = (event) => ({ session, seq: ++seq, ts: Date.now() / 1000, event });
  const all = (id) => db.events.where("[session+seq]").between([id, 0], [id, Infinity]);
  const tailOf = async (id, limit) => (await all(id).reverse().limit(limit).toArray()).reverse();
  const rowsOf = ({ id, time, events }) =>
    events.map((event, at) => ({ session: id, seq: at + 1, ts: time, event }));
  const addSessions = (sessions) =>
    db.transaction("rw", db.events, db.sessions, () =>
      Promise.all([
        db.sessions.bulkAdd(sessions.map(({ id, time, title }) => ({ id, time, title }))),
        db.events.bulkAdd(sessions.flatMap(rowsOf)),
      ]),
    );
  return {
    append: (event) => db.events.add(row(event)),
    appendAll: (events) => db.events.bulkAdd(events.map(row)),
    read: () => all(session).toArray(),
    tail: (limit) => tailOf(session, limit),
    tailOf,
    addSession: (one) => addSessions([one]),
    addSessions,
    list: (limit) => db.sessions.orderBy("time").reverse().limit(limit).toArray(),
    close: () => db.close(),
    destroy: () => db.delete(),
  };
}

export async function SQLite(name, durability, isLarge) {
  const worker = new Worker("/sqlite-worker.js", { type: "module" });
  const waiting = new Map();
  let calls = 0;
  worker.onmessage = ({ data: { id, value, error } }) => {
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    if (error) reject(new Error(error));
    else resolve(value);
  };
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      waiting.set(++calls, { resolve, reject });
      worker.postMessage({ id: calls, method, args });
    });
  const parsed = (rows) => rows.map(([seq, ts, text]) => ({ seq, ts, event: JSON.parse(text) }));
  await call("open", name, durability, isLarge);
  return {
    append: (event) => call("append", JSON.stringify(event)),
    appendAll: (events) =>
      call(
        "appendAll",
        events.map((event) => JSON.stringify(event)),
      ),
    read: async () => parsed(await call("read")),
    tail: async (limit) => parsed(await call("tail", limit)).reverse(),
    close: () => call("close").then(() => worker.terminate()),
    destroy: () => call("destroy").then(() => worker.terminate()),
  };
}

/** A bare IndexedDB `put` of bytes that are ready, with no store around it. */
export async function bare(name, durability) {
  const opening = indexedDB.open(name);
  opening.onupgradeneeded = () => opening.result.createObjectStore("chunks");
  const database = await settled(opening);
  let key = 0;
  return {
    put: (chunks) =>
      new Promise((resolve, reject) => {
        const transaction = database.transaction("chunks", "readwrite", { durability });
        for (const chunk of chunks) transaction.objectStore("chunks").put(chunk, key++);
        transaction.commit();
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
      }),
    async destroy() {
      database.close();
      await settled(indexedDB.deleteDatabase(name));
    },
  };
}

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
