// Each contender's way to keep one session. Each takes objects and gives objects.

import Database from "better-sqlite3";
import { openStore } from "../../bindings/node/dist/index.js";

export async function logkeel(path, durability) {
  const store = await openStore(path, { durability });
  const chat = store.session("chat");
  return {
    append: (event) => chat.append(event),
    appendAll: (events) => chat.appendAll(events),
    read: async () => (await chat.read()).records,
    tail: async (limit) => (await chat.tail({ limit })).records,
    close: () => store.close(),
  };
}

/** WAL, prepared statements, and a transaction for a batch. Only a store that is to be written gets a durability. */
export function SQLite(path, durability) {
  const database = new Database(path);
  const parsed = (rows) => rows.map(([seq, ts, event]) => ({ seq, ts, event: JSON.parse(event) }));
  const select = (order) =>
    database
      .prepare(`SELECT seq, ts, event FROM events WHERE session = 'chat' ORDER BY ${order}`)
      .raw();
  const reader = {
    read: () => parsed(select("seq").all()),
    tail: (limit) => parsed(select("seq DESC LIMIT ?").all(limit).reverse()),
    close: () => database.close(),
  };
  if (!durability) return reader;
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${durability === "strict" ? "FULL" : "NORMAL"};
    CREATE TABLE events (session TEXT, seq INTEGER, ts REAL, event TEXT, PRIMARY KEY (session, seq))`);
  const insert = database.prepare("INSERT INTO events VALUES ('chat', ?, ?, ?)");
  let seq = 0;
  const append = (event) => insert.run(++seq, Date.now() / 1000, JSON.stringify(event));
  return { ...reader, append, appendAll: database.transaction((events) => events.forEach(append)) };
}
