// Versioned byte strings in IndexedDB. It knows nothing of what the bytes mean. It is one file
// because a wasm-bindgen snippet can't import another.
//
// An object is a row in `heads`, which holds its last few bytes, and rows in `chunks` for the rest.
// So a small append rewrites one small row, and a log written a token at a time still ends up in
// full chunks.

const SCHEMA_VERSION = 1;
const HEADS = "heads";
const CHUNKS = "chunks";
/** The index of `heads` by time. */
const TIMES = "time";
/** Chromium moves a value above 64 KiB into a file of its own. */
const CHUNK_BYTES = 60 * 1024;
const TAIL_BYTES = 4 * 1024;
/** The longest that a turn is held or waited for, in case its tab is frozen. */
const TURN_MS = 1000;
/** A timeout is counted in ticks, so that a page which was asleep doesn't find it over on waking. */
const TICKS = 4;
/** How long to wait before each new try, after a connection is lost. */
const RETRY_MS = [0, 50, 250, 1000];
const REMEMBERED_HEADS = 256;
const NO_BYTES = new Uint8Array();
const WRONG_GUESS = new Error("the head is not the one that was written last");
const FROZEN = new Error("the page is being frozen");

/**
 * @typedef {object} Head
 * @property {number} id Keys the chunks, as `[id, index]`, so that a rename moves none.
 * @property {number} generation
 * @property {number} length
 * @property {Uint8Array} tail The last bytes. Those before them fill the chunks in order.
 * @property {number | undefined} [time] Its place in the index, if it has one.
 * @property {boolean} [contended] A writer keeps losing races, so all must wait for a turn.
 *
 * @typedef {{ generation: number, length: number }} Version
 * @typedef {{ heads: IDBObjectStore, chunks: IDBObjectStore }} Stores
 * @typedef {[id: number, first: number, last: number]} Chunks
 * @typedef {(length: number) => [number, number]} Span
 * @typedef {{ release: () => void }} Turn
 */

/** @type {Set<(reason: Error) => void>} What aborts each of this page's transactions. */
const aborters = new Set();
/** @type {Promise<unknown> | undefined} Resolves when the page resumes, if it is frozen. */
let resuming;

/** A transaction stays open while its page is frozen, and would hold up those of every other tab. */
function giveWayToOtherTabs() {
  resuming = new Promise((resolve) => {
    document.addEventListener("resume", resolve, { once: true });
  }).then(() => (resuming = undefined));
  for (const abort of aborters) abort(FROZEN);
}

/** A random integer below 2^53. A counter would start over when site data is cleared. */
export function unique() {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 11) * 2 ** 32 + low;
}

/** The parts of objects that one transaction should read. */
export class Reads {
  /** @type {{ key: string, span: Span }[]} */
  items = [];

  /** @param {string} key @param {number} start @param {number} end */
  range(key, start, end) {
    this.items.push({
      key,
      span: (length) => [Math.min(start, end, length), Math.min(end, length)],
    });
  }

  /** @param {string} key @param {number} count */
  last(key, count) {
    this.items.push({ key, span: (length) => [Math.max(0, length - count), length] });
  }
}

/** The checks and writes of one transaction. */
export class Commit {
  /** @type {{ key: string, generation: number | undefined, length: number | undefined }[]} */
  checks = [];
  /** @type {((stores: Stores, headOf: (key: string) => Promise<Head | undefined>) => Promise<Head | undefined>)[]} */
  writes = [];
  /** @type {string | undefined} */
  #logged;

  /** Whether all that it does is to write to the one log that it checks. */
  get isAppend() {
    return (
      this.writes.length === 1 && this.checks.length === 1 && this.checks[0]?.key === this.#logged
    );
  }

  /** @param {string} key @param {number} [generation] Absent if the object must be. @param {number} [length] */
  check(key, generation, length) {
    this.checks.push({ key, generation, length });
  }

  /** @param {string} key @param {number} keep @param {Uint8Array} bytes @param {number} [time] */
  log(key, keep, bytes, time) {
    this.#logged = key;
    this.writes.push(async (stores, headOf) => {
      const head = (await headOf(key)) ?? newHead();
      return write(stores, key, { ...head, time: time ?? head.time }, keep, bytes);
    });
  }

  /** @param {string} key @param {Uint8Array} bytes @param {number} [time] */
  blob(key, bytes, time) {
    this.writes.push(async (stores, headOf) => {
      dropChunks(stores, await headOf(key), 0);
      return write(stores, key, { ...newHead(), time }, 0, bytes);
    });
  }

  /** @param {string} from @param {string} to @param {number} [time] */
  rename(from, to, time) {
    this.writes.push(async (stores, headOf) => {
      const moved = await headOf(from);
      if (!moved) throw new DOMException(`${from} is not there to rename`, "NotFoundError");
      dropChunks(stores, await headOf(to), 0);
      const head = { ...moved, generation: unique(), time };
      stores.heads.delete(from);
      stores.heads.put(head, to);
      return head;
    });
  }

  /** @param {string} key An object or a folder. */
  remove(key) {
    this.writes.push(async (stores) => {
      for (const range of [IDBKeyRange.only(key), inside(key)]) {
        /** @type {Head[]} */
        const heads = await result(stores.heads.getAll(range));
        for (const head of heads) dropChunks(stores, head, 0);
        stores.heads.delete(range);
      }
      return undefined;
    });
  }
}

/** A connection that opens on first use, and again if it is lost. */
export class Database {
  #name;
  /** @type {Promise<IDBDatabase> | undefined} */
  #opening;
  /** @type {Map<string, Head>} Of objects whose chunks were read. They are only ever a guess. */
  #lastHeads = new Map();
  /** @type {{ key: string, head: Head } | undefined} What the last commit wrote last. */
  #written;
  /** How many of its requests have been answered. */
  #answers = 0;

  /** @param {string} name @param {number} timeoutMs How long it waits for other connections. */
  constructor(name, timeoutMs) {
    this.#name = name;
    this.timeoutMs = timeoutMs;
    if ("document" in globalThis) document.addEventListener("freeze", giveWayToOtherTabs);
  }

  /** @param {Reads} reads */
  read(reads) {
    return this.#look((stores) =>
      Promise.all(reads.items.map(({ key, span }) => this.#readOne(stores, key, span))),
    );
  }

  /** @param {Stores} stores @param {string} key @param {Span} span */
  async #readOne(stores, key, span) {
    // Asking for the chunks that the last head would need saves a round trip, if they are the ones.
    const last = this.#lastHeads.get(key);
    const guess = last && chunksWithin(last, ...span(last.length));
    const [head, guessed] = await Promise.all([
      getHead(stores, key),
      guess && getChunks(stores, guess),
    ]);
    if (!head) return undefined;

    const [start, end] = span(head.length);
    const needed = chunksWithin(head, start, end);
    if (needed) {
      if (this.#lastHeads.size >= REMEMBERED_HEADS) this.#lastHeads.clear();
      this.#lastHeads.set(key, head);
    }
    const bytes = await readBytes(
      stores,
      head,
      start,
      end,
      String(guess) === String(needed) ? guessed : undefined,
    );
    return { bytes, generation: head.generation, length: head.length };
  }

  /** @param {string} folder */
  list(folder) {
    return this.#look(async ({ heads }) => {
      const keys = /** @type {string[]} */ (await result(heads.getAllKeys(inside(folder))));
      return [...new Set(keys.map((key) => key.slice(folder.length + 1).split("/", 1)[0]))];
    });
  }

  /**
   * The keys with the latest times up to `until`, each followed by its time.
   * @param {number} until @param {number} count
   * @returns {Promise<unknown[]>}
   */
  latest(until, count) {
    return this.#look(async ({ heads }) => {
      const [index, query] = [heads.index(TIMES), IDBKeyRange.upperBound(until)];
      if ("getAllRecords" in index) {
        const newer = /** @type {{ getAllRecords(options: object): IDBRequest<IDBCursor[]> }} */ (
          index
        );
        const records = await result(
          newer.getAllRecords({ query, count: Math.min(count, 2 ** 31), direction: "prev" }),
        );
        return records.flatMap(({ primaryKey, key }) => [primaryKey, key]);
      }
      // A cursor with values reads ahead, and one of keys doesn't.
      const request = index.openCursor(query, "prev");
      const found = [];
      while (found.length < 2 * count) {
        const at = await result(request);
        if (!at) break;
        found.push(at.primaryKey, at.key);
        at.continue();
      }
      return found;
    });
  }

  /**
   * @param {Commit} commit
   * @param {boolean} strict
   * @param {Turn} [turn] From the last attempt. It is released, or handed back.
   * @returns {Promise<{ version: Version | undefined } | { turn: Turn }>}
   */
  async commit(commit, strict, turn) {
    let applied;
    try {
      applied =
        (await this.#commitOnGuess(commit, strict)) ??
        (await this.#transact("readwrite", strict, (stores) => apply(stores, commit, turn)));
    } catch (error) {
      turn?.release();
      throw error;
    }
    if (!applied)
      return { turn: turn ?? (await takeTurn(`${this.#name}:${commit.checks[0]?.key ?? ""}`)) };
    turn?.release();
    const [key, { head }] = [commit.checks[0]?.key, applied];
    this.#written = commit.isAppend && key && head ? { key, head } : undefined;
    return { version: head };
  }

  /**
   * Sends an append's writes right behind its check, if it follows the last one. If the head turns out to
   * be another, they are taken back, and it gives nothing.
   * @param {Commit} commit @param {boolean} strict
   */
  async #commitOnGuess(commit, strict) {
    const [guess, [check], [run]] = [this.#written, commit.checks, commit.writes];
    if (
      !commit.isAppend ||
      !run ||
      !check ||
      check.key !== guess?.key ||
      !isVersion(guess.head, check)
    )
      return undefined;
    this.#written = undefined;
    try {
      return await this.#transact("readwrite", strict, async (stores) => {
        const [finding, writing] = [
          getHead(stores, guess.key),
          run(stores, () => Promise.resolve(guess.head)),
        ];
        await Promise.allSettled([finding, writing]);
        const found = await finding;
        if (!isVersion(found, check) || found?.contended || found?.time !== guess.head.time)
          throw WRONG_GUESS;
        return { head: await writing };
      });
    } catch (error) {
      if (error !== WRONG_GUESS) throw error;
      return undefined;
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

  /** Reading is safe to repeat. @template T @param {(stores: Stores) => Promise<T>} work */
  #look(work) {
    return persistently(() => this.#transact("readonly", false, work));
  }

  /**
   * Runs `work`, which may await nothing but requests, and if it writes, succeeds on `complete`
   * alone: a transaction can still abort after every request has succeeded.
   * @template T
   * @param {IDBTransactionMode} mode
   * @param {boolean} strict
   * @param {(stores: Stores) => Promise<T>} work
   * @returns {Promise<T>}
   */
  async #transact(mode, strict, work) {
    for (;;) {
      try {
        return await this.#run(await this.#begin(mode, strict), work);
      } catch (error) {
        if (error !== FROZEN) throw error;
      }
    }
  }

  /**
   * @template T @param {IDBTransaction} transaction @param {(stores: Stores) => Promise<T>} work
   * @returns {Promise<T>}
   */
  #run(transaction, work) {
    return new Promise((resolve, reject) => {
      const stopWatching = this.#watch((reason) => {
        transaction.abort();
        reject(reason);
      });
      /** @type {unknown} */
      let thrown;
      const stores = {
        heads: transaction.objectStore(HEADS),
        // Most transactions need none.
        get chunks() {
          return transaction.objectStore(CHUNKS);
        },
      };
      const working = work(stores);
      transaction.oncomplete = () => {
        resolve(working);
      };
      transaction.onabort = () => {
        const error = asError(
          transaction.error ??
            thrown ??
            new DOMException("the transaction was aborted", "AbortError"),
        );
        // Safari never recovers a connection that has given this error.
        if (error.name === "UnknownError") this.close();
        reject(error);
      };
      working
        .finally(stopWatching)
        .then(
          (value) => {
            // Saves waiting for the results of the last writes before committing.
            if (transaction.mode === "readwrite") transaction.commit();
            else resolve(value);
          },
          (/** @type {unknown} */ error) => {
            thrown = error;
            transaction.abort();
          },
        )
        // Either call throws only if the transaction has ended, which its events report.
        .catch(() => undefined);
    });
  }

  /**
   * Calls `abort` if the page is frozen, or if no request of this connection's is answered for the
   * timeout. A transaction that waits behind this page's own is getting somewhere, however many they are.
   * @param {(reason: Error) => void} abort
   */
  #watch(abort) {
    let [answers, quietTicks] = [this.#answers, 0];
    /** @param {Error} reason */
    const end = (reason) => {
      stop();
      try {
        abort(reason);
      } catch {
        // The transaction has ended already, which its events report.
      }
    };
    const timer = setInterval(() => {
      quietTicks = answers === this.#answers ? quietTicks + 1 : 0;
      answers = this.#answers;
      if (quietTicks === TICKS)
        end(Object.assign(new DOMException("", "TimeoutError"), { waitedMs: this.timeoutMs }));
    }, this.timeoutMs / TICKS);
    const stop = () => {
      clearInterval(timer);
      aborters.delete(end);
    };
    aborters.add(end);
    return stop;
  }

  /** @param {IDBTransactionMode} mode @param {boolean} strict */
  async #begin(mode, strict) {
    /** @param {IDBDatabase} database */
    const begin = (database) =>
      database.transaction([HEADS, CHUNKS], mode, { durability: strict ? "strict" : "relaxed" });
    const opening = this.#connect();
    const database = await opening;
    if (resuming) await resuming;
    try {
      return begin(database);
    } catch {
      // The connection was closed under us. Nothing has been sent, so trying again is safe.
      if (this.#opening === opening) this.close();
      return begin(await this.#connect());
    }
  }

  #connect() {
    this.#opening ??= open(this.#name, this.timeoutMs).then(
      (database) => {
        database.addEventListener("success", () => this.#answers++, true);
        return database;
      },
      (/** @type {unknown} */ error) => {
        this.#opening = undefined;
        throw error;
      },
    );
    return this.#opening;
  }
}

/** @param {string} name @param {number} timeoutMs */
async function open(name, timeoutMs) {
  try {
    if (typeof indexedDB === "undefined") throw new Error("it needs a browser's page or worker");
    return await persistently(() => openOnce(name, timeoutMs));
  } catch (thrown) {
    const error = asError(thrown);
    if (["VersionError", "QuotaExceededError", "BlockedError"].includes(error.name)) throw error;
    throw new DOMException(`can't open IndexedDB: ${error.message}`, "OpenError");
  }
}

/** @param {string} name @param {number} timeoutMs @returns {Promise<IDBDatabase>} */
function openOnce(name, timeoutMs) {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(name, SCHEMA_VERSION);
    let isLate = false;
    // No event tells of waiting behind another tab's blocked request.
    const deadline = setTimeout(() => {
      isLate = true;
      const cause = `IndexedDB didn't open in ${timeoutMs / 1000} s, since an old connection is in the way`;
      reject(new DOMException(cause, "BlockedError"));
    }, timeoutMs);
    request.onupgradeneeded = () => {
      request.result.createObjectStore(HEADS).createIndex(TIMES, TIMES);
      request.result.createObjectStore(CHUNKS);
    };
    result(request)
      .then((database) => {
        // Gives way to a tab that deletes or upgrades the database.
        database.onversionchange = () => {
          database.close();
        };
        if (isLate) database.close();
        resolve(database);
      }, reject)
      .finally(() => {
        clearTimeout(deadline);
      });
  });
}

/**
 * Repeats `work` a few times while it finds the connection lost.
 * @template T @param {() => Promise<T>} work
 */
async function persistently(work) {
  for (const delay of RETRY_MS) {
    try {
      return await work();
    } catch (error) {
      if (asError(error).name !== "UnknownError") throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
  return work();
}

/**
 * Waits for the Web Lock `name`. Only fairness rests on it, so where there are no Web Locks, or its
 * holder is frozen, the turn starts without it.
 * @param {string} name
 * @returns {Promise<Turn>}
 */
function takeTurn(name) {
  return new Promise((resolve) => {
    const withoutLock = () => {
      resolve({ release: () => undefined });
    };
    /** @returns {Promise<void>} */
    const hold = () =>
      new Promise((release) => {
        setTimeout(release, TURN_MS);
        resolve({ release });
      });
    if (!("locks" in navigator)) withoutLock();
    else
      navigator.locks
        .request(name, { signal: AbortSignal.timeout(TURN_MS) }, hold)
        .catch(withoutLock);
  });
}

/**
 * @param {Stores} stores
 * @param {Commit} commit
 * @param {Turn | undefined} turn
 * @returns {Promise<{ head: Head | undefined } | undefined>} What it wrote last, or nothing on a conflict.
 */
async function apply(stores, { checks, writes }, turn) {
  const heads = await Promise.all(checks.map(({ key }) => getHead(stores, key)));
  const [first] = heads;
  if (first?.contended && !turn) return undefined;
  if (checks.some((check, at) => !isVersion(heads[at], check))) {
    if (first && turn) stores.heads.put({ ...first, contended: true }, checks[0]?.key);
    return undefined;
  }

  /** @param {string} key */
  const headOf = async (key) => {
    const at = checks.findIndex((check) => check.key === key);
    return at < 0 ? getHead(stores, key) : heads[at];
  };
  let head;
  for (const run of writes) head = await run(stores, headOf);
  return { head };
}

/** @param {Head | undefined} head @param {Commit["checks"][number]} check */
function isVersion(head, { generation, length }) {
  return head?.generation === generation && head?.length === length;
}

/**
 * Cuts the object to `keep` bytes and adds `bytes`.
 * @param {Stores} stores @param {string} key @param {Head} head @param {number} keep @param {Uint8Array} bytes
 * @returns {Promise<Head>}
 */
async function write(stores, key, head, keep, bytes) {
  const length = keep + bytes.length;
  const chunked = head.length - head.tail.length;
  const fitsInTail = keep >= chunked && length - chunked <= TAIL_BYTES;
  // Otherwise the last chunk that stays is filled up first.
  const start = fitsInTail ? chunked : chunkIndex(Math.min(keep, chunked)) * CHUNK_BYTES;
  const kept = await readBytes(stores, head, start, keep);
  if (keep < chunked) dropChunks(stores, head, chunkIndex(start));

  const pending = kept.length ? concat([kept, bytes]) : bytes;
  for (let at = 0; !fitsInTail && at < pending.length; at += CHUNK_BYTES) {
    // A copy, since storing a view would store its whole buffer.
    stores.chunks.put(pending.slice(at, at + CHUNK_BYTES), [head.id, chunkIndex(start + at)]);
  }
  const generation = keep < head.length ? unique() : head.generation;
  const { id, time } = head;
  const written = { id, generation, length, time, tail: fitsInTail ? pending : NO_BYTES };
  stores.heads.put(written, key);
  return written;
}

/**
 * The chunks that hold a range of bytes, unless the head's tail holds it all.
 * @param {Head} head @param {number} start @param {number} end
 * @returns {Chunks | undefined}
 */
function chunksWithin({ id, length, tail }, start, end) {
  const chunkedEnd = Math.min(end, length - tail.length);
  return start < chunkedEnd ? [id, chunkIndex(start), chunkIndex(chunkedEnd - 1)] : undefined;
}

/** @param {Stores} stores @param {Chunks} chunks @returns {Promise<Uint8Array[]>} */
function getChunks(stores, [id, first, last]) {
  /** @type {IDBRequest<Uint8Array[]>} */
  const request = stores.chunks.getAll(IDBKeyRange.bound([id, first], [id, last]));
  return result(request);
}

/**
 * @param {Stores} stores @param {Head} head @param {number} start @param {number} end
 * @param {Uint8Array[]} [fetched] The chunks that it needs, if they have been read.
 * @returns {Promise<Uint8Array>}
 */
async function readBytes(stores, head, start, end, fetched) {
  const [needed, chunked] = [chunksWithin(head, start, end), head.length - head.tail.length];
  if (!needed) return head.tail.subarray(start - chunked, end - chunked);
  const [[, first, last], chunks] = [needed, fetched ?? (await getChunks(stores, needed))];
  if (chunks.length !== last - first + 1)
    throw new DOMException("a chunk is missing", "NotReadableError");
  let offset = first * CHUNK_BYTES;
  const wanted = (end > chunked ? [...chunks, head.tail] : chunks).map((part) => {
    offset += part.length;
    return part.subarray(Math.max(0, start - offset + part.length), end - offset + part.length);
  });
  return concat(wanted);
}

/** @param {Stores} stores @param {Head | undefined} head @param {number} from The first index to go. */
function dropChunks(stores, head, from) {
  if (head && head.length > head.tail.length) {
    stores.chunks.delete(IDBKeyRange.bound([head.id, from], [head.id, Infinity]));
  }
}

/** @returns {Head} */
function newHead() {
  return { id: unique(), generation: unique(), length: 0, tail: NO_BYTES };
}

/** @param {Stores} stores @param {string} key @returns {Promise<Head | undefined>} */
function getHead(stores, key) {
  return result(stores.heads.get(key));
}

/** @param {number} offset */
function chunkIndex(offset) {
  return Math.floor(offset / CHUNK_BYTES);
}

/** The keys in a folder. `0` is the character after `/`. @param {string} folder */
function inside(folder) {
  return IDBKeyRange.bound(`${folder}/`, `${folder}0`, false, true);
}

/** @param {Uint8Array[]} parts */
function concat(parts) {
  if (parts.length === 1 && parts[0]) return parts[0];
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => {
      resolve(request.result);
    };
    request.onerror = () => {
      reject(asError(request.error));
    };
  });
}

/** @param {unknown} thrown */
function asError(thrown) {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
