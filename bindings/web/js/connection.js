// Opening the IndexedDB database, and opening it again when the connection is lost.
//
// wasm-bindgen copies each file of this folder by itself, so none may import another. `src/indexed_db.rs`
// creates their objects and connects them.

const SCHEMA_VERSION = 2;
/** How long to wait before each new try, after a connection is lost. */
const RETRY_MS = [0, 50, 250, 1000];

export class Connection {
  #name;
  /** @type {Promise<IDBDatabase> | undefined} */
  #opening;
  /** How many of its requests have been answered. */
  answers = 0;

  /** @param {string} name @param {number} timeoutMs How long it waits for other connections. */
  constructor(name, timeoutMs) {
    this.#name = name;
    this.timeoutMs = timeoutMs;
  }

  /**
   * Calls `use` with the database, which is opened if need be.
   * @template T @param {(database: IDBDatabase) => T | Promise<T>} use It must be safe to repeat.
   */
  async use(use) {
    const opening = this.#connect();
    const database = await opening;
    try {
      return await use(database);
    } catch {
      // The browser or another tab has closed this connection.
      if (this.#opening === opening) this.close();
      return use(await this.#connect());
    }
  }

  /** Closes the connection once its transactions end. The next call opens another. */
  close() {
    const opening = this.#opening;
    this.#opening = undefined;
    // If it never opened, its caller was told.
    opening?.then(
      (database) => {
        database.close();
      },
      () => undefined,
    );
  }

  /**
   * Repeats `work` a few times for as long as it fails with the error of a lost connection.
   * @template T @param {() => Promise<T>} work
   */
  async retrying(work) {
    for (const delay of RETRY_MS) {
      try {
        return await work();
      } catch (error) {
        if (/** @type {Error} */ (error).name !== "UnknownError") throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
    return work();
  }

  #connect() {
    return (this.#opening ??= this.retrying(() => open(this.#name, this.timeoutMs)).then(
      (database) => {
        database.addEventListener("success", () => this.answers++, true);
        return database;
      },
      (/** @type {unknown} */ thrown) => {
        this.#opening = undefined;
        const { name, message } = /** @type {Error} */ (thrown);
        if (["VersionError", "QuotaExceededError", "BlockedError"].includes(name)) throw thrown;
        throw new DOMException(`can't open IndexedDB: ${message}`, "OpenError");
      },
    ));
  }
}

/** @param {string} name @param {number} timeoutMs @returns {Promise<IDBDatabase>} */
function open(name, timeoutMs) {
  return new Promise((resolve, reject) => {
    if (typeof indexedDB === "undefined") throw new Error("it needs a browser's page or worker");
    const request = indexedDB.open(name, SCHEMA_VERSION);
    let isLate = false;
    // This needs a timer, since no event fires while the request waits behind another tab's blocked one.
    const deadline = setTimeout(() => {
      isLate = true;
      const cause = `IndexedDB didn't open in ${timeoutMs / 1000} s, since an old connection is in the way`;
      reject(new DOMException(cause, "BlockedError"));
    }, timeoutMs);
    request.onupgradeneeded = ({ oldVersion }) => {
      if (request.transaction) upgrade(request.transaction, oldVersion);
    };
    request.onsuccess = () => {
      clearTimeout(deadline);
      const database = request.result;
      // An open connection would block a tab that deletes or upgrades the database.
      database.onversionchange = () => {
        database.close();
      };
      if (isLate) database.close();
      resolve(database);
    };
    request.onerror = () => {
      clearTimeout(deadline);
      reject(request.error ?? new Error("it gave no reason"));
    };
  });
}

/**
 * Every row of version 1 is valid in version 2, so this rewrites none, and needs no free space. What it does is one
 * transaction, which a closed tab undoes whole.
 * @param {IDBTransaction} transaction @param {number} oldVersion
 */
function upgrade(transaction, oldVersion) {
  if (oldVersion === 0) {
    transaction.db.createObjectStore("heads").createIndex("time", "time");
    transaction.db.createObjectStore("chunks");
  }
  const heads = transaction.objectStore("heads");
  for (const name of ["active", "owned", "expires"]) heads.createIndex(name, name);
  if (oldVersion > 0) removeStaged(heads, transaction.objectStore("chunks"));
}

/**
 * No index would lead expiry to what version 1.0 had staged, and its writer can no longer publish it.
 * @param {IDBObjectStore} heads @param {IDBObjectStore} chunks
 */
function removeStaged(heads, chunks) {
  const listing = heads.getAllKeys();
  listing.onsuccess = () => {
    for (const key of /** @type {string[]} */ (listing.result)) {
      if (!/^(namespaces\/[^/]+\/)?sessions\/[^/]+\/staged-/.test(key)) continue;
      /** @type {IDBRequest<{ id: number }>} */
      const finding = heads.get(key);
      finding.onsuccess = () => {
        chunks.delete(IDBKeyRange.bound([finding.result.id, 0], [finding.result.id, Infinity]));
        heads.delete(key);
      };
    }
  };
}
