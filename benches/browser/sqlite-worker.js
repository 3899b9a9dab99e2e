// A session store on SQLite's own wasm build. Its fastest VFS, opfs-sahpool, runs only in a worker.

import initSqlite from "/sqlite/index.mjs";

let pool, database, insert, selectAll, selectLast;
let seq = 0;

function rowsOf(statement) {
  const rows = [];
  while (statement.step())
    rows.push([statement.getInt(0), statement.getFloat(1), statement.getString(2)]);
  statement.reset();
  return rows;
}

const methods = {
  async open(name, durability, isLarge) {
    pool = await (await initSqlite()).installOpfsSAHPoolVfs({ name });
    database = new pool.OpfsSAHPoolDb("/a.db");
    // WAL needs the exclusive lock here. The layout is the one that SQLite advises for each size of row.
    database.exec(`
      PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
      PRAGMA synchronous = ${durability === "strict" ? "FULL" : "NORMAL"};
      CREATE TABLE IF NOT EXISTS events (session TEXT, seq INTEGER, ts REAL, event TEXT, PRIMARY KEY (session, seq))
      ${isLarge ? "" : "WITHOUT ROWID"}`);
    if (database.selectValue("PRAGMA journal_mode") !== "wal") throw new Error("there is no WAL");
    const select = "SELECT seq, ts, event FROM events WHERE session = 'chat' ORDER BY seq";
    insert = database.prepare("INSERT INTO events VALUES ('chat', ?, ?, ?)");
    selectAll = database.prepare(select);
    selectLast = database.prepare(`${select} DESC LIMIT ?`);
  },
  append(text) {
    insert.bind([++seq, Date.now() / 1000, text]).stepReset();
  },
  appendAll(texts) {
    database.transaction(() => texts.forEach(methods.append));
  },
  read: () => rowsOf(selectAll),
  tail: (limit) => rowsOf(selectLast.bind([limit])),
  close() {
    database.close();
    pool.pauseVfs();
  },
  async destroy() {
    database.close();
    await pool.removeVfs();
  },
};

onmessage = async ({ data: { id, method, args } }) => {
  try {
    postMessage({ id, value: await methods[method](...args) });
  } catch (error) {
    postMessage({ id, error: String(error) });
  }
};
