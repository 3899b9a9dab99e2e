// How the backend's objects, which are versioned byte strings, are laid out in IndexedDB.
//
// An object is a row in `heads`, which holds its last few bytes, and rows in `chunks` for the rest. So a
// small append rewrites one small row, and a log written a token at a time still ends up in full chunks.

/** Chromium moves a value above 64 KiB into a file of its own. */
const CHUNK_BYTES = 60 * 1024;
const TAIL_BYTES = 4 * 1024;
const REMEMBERED_HEADS = 256;
const NO_BYTES = new Uint8Array();

/**
 * @typedef {object} Head
 * @property {number} id Keys the chunks, as `[id, index]`, so that a rename moves none.
 * @property {number} generation
 * @property {number} length
 * @property {Uint8Array} tail The last bytes. Those before them fill the chunks in order.
 * @property {IndexKey | undefined} [time] Its place in the index, if it has one.
 * @property {boolean} [contended] A writer keeps losing races, so all must take the fairness lock.
 *
 * @typedef {number | [namespace: string, time: number]} IndexKey Arrays sort after numbers, so one index keeps the root and each namespace apart.
 * @typedef {import("./transactions.js").Stores} Stores
 * @typedef {[id: number, first: number, last: number]} Chunks
 * @typedef {[key: string, start: number | undefined, end: number]} Read With no start, the last `end` bytes.
 * @typedef {{ key: string, generation: number | undefined, length: number | undefined }} Check
 * @typedef {(key: string) => Promise<Head | undefined>} HeadOf
 */

/** A random integer below 2^53. A counter would start over when site data is cleared. */
export function unique() {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 11) * 2 ** 32 + low;
}

export class Objects {
  #transactions;
  /** @type {Map<string, Head>} The last head seen of objects whose chunks were read. It may be out of date. */
  #lastHeads = new Map();

  /** @param {import("./transactions.js").Transactions} transactions */
  constructor(transactions) {
    this.#transactions = transactions;
  }

  /** @param {Read[]} reads */
  read(reads) {
    return this.#transactions.read((stores) =>
      Promise.all(reads.map((read) => this.#readOne(stores, read))),
    );
  }

  /** @param {Stores} stores @param {Read} read */
  async #readOne(stores, [key, from, to]) {
    /** @type {(length: number) => [number, number]} */
    const span = (length) =>
      from === undefined
        ? [Math.max(0, length - to), length]
        : [Math.min(from, to, length), Math.min(to, length)];
    // The last head seen predicts which chunks are needed. If it is right, that saves a round trip.
    const last = this.#lastHeads.get(key);
    const guess = last && chunksWithin(last, ...span(last.length));
    const [head, guessed] = await Promise.all([
      stores.head(key),
      guess && getChunks(stores, guess),
    ]);
    if (!head) return undefined;

    const [start, end] = span(head.length);
    const needed = chunksWithin(head, start, end);
    if (needed) {
      if (this.#lastHeads.size >= REMEMBERED_HEADS) this.#lastHeads.clear();
      this.#lastHeads.set(key, head);
    }
    const fetched = String(guess) === String(needed) ? guessed : undefined;
    const bytes = await readBytes(stores, head, start, end, fetched);
    return { bytes, generation: head.generation, length: head.length };
  }

  /** @param {string} folder */
  list(folder) {
    return this.#transactions.read(async ({ heads, result }) => {
      const keys = /** @type {string[]} */ (await result(heads.getAllKeys(inside(folder))));
      return [...new Set(keys.map((key) => key.slice(folder.length + 1).split("/", 1)[0]))];
    });
  }

  /**
   * The keys with the latest times up to `until`, each followed by its time.
   * @param {string | undefined} namespace @param {number} until @param {number} count
   * @returns {Promise<unknown[]>}
   */
  latest(namespace, until, count) {
    return this.#transactions.read(async ({ heads, result }) => {
      const index = heads.index("time");
      const query = IDBKeyRange.bound(indexKey(namespace, 0), indexKey(namespace, until));
      if ("getAllRecords" in index) {
        const newer = /** @type {{ getAllRecords(options: object): IDBRequest<IDBCursor[]> }} */ (
          index
        );
        const records = await result(
          newer.getAllRecords({ query, count: Math.min(count, 2 ** 31), direction: "prev" }),
        );
        return records.flatMap(({ primaryKey, key }) => [primaryKey, timeIn(key)]);
      }
      // Browsers prefetch for a cursor over values, but not for one over keys.
      const request = index.openCursor(query, "prev");
      const found = [];
      while (found.length < 2 * count) {
        const at = await result(request);
        if (!at) break;
        found.push(at.primaryKey, timeIn(at.key));
        at.continue();
      }
      return found;
    });
  }
}

/** The checks and writes of one transaction, which `commits.js` applies. */
export class Commit {
  /** @type {Check[]} */
  checks = [];
  /** @type {((stores: Stores, headOf: HeadOf) => Promise<Head | undefined>)[]} */
  writes = [];
  /** @type {string | undefined} The key of the last write to a log. */
  logged;
  /** @type {(time?: number) => IndexKey | undefined} */
  #place;

  /** @param {string} [namespace] The folder of the namespace that it writes in. */
  constructor(namespace) {
    this.#place = (time) => (time === undefined ? time : indexKey(namespace, time));
  }

  /** @param {string} key @param {number} [generation] Left out if the object must be absent. @param {number} [length] */
  check(key, generation, length) {
    this.checks.push({ key, generation, length });
  }

  /** @param {string} key @param {number} keep @param {Uint8Array} bytes @param {number} [time] */
  log(key, keep, bytes, time) {
    this.logged = key;
    this.writes.push(async (stores, headOf) => {
      const head = (await headOf(key)) ?? newHead();
      return write(stores, key, { ...head, time: this.#place(time) ?? head.time }, keep, bytes);
    });
  }

  /** @param {string} key @param {Uint8Array} bytes @param {number} [time] */
  blob(key, bytes, time) {
    this.writes.push(async (stores, headOf) => {
      dropChunks(stores, await headOf(key), 0);
      return write(stores, key, { ...newHead(), time: this.#place(time) }, 0, bytes);
    });
  }

  /** @param {string} from @param {string} to @param {number} [time] */
  rename(from, to, time) {
    this.writes.push(async (stores, headOf) => {
      const moved = await headOf(from);
      if (!moved) throw new DOMException(`${from} is not there to rename`, "NotFoundError");
      dropChunks(stores, await headOf(to), 0);
      const head = { ...moved, generation: unique(), time: this.#place(time) };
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
        const heads = await stores.result(stores.heads.getAll(range));
        for (const head of heads) dropChunks(stores, head, 0);
        stores.heads.delete(range);
      }
      return undefined;
    });
  }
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
  // Bytes that don't fit in the tail first fill up the last chunk that stays.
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
  return stores.result(request);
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

/** @param {string | undefined} namespace @param {number} time @returns {IndexKey} */
function indexKey(namespace, time) {
  return namespace ? [namespace, time] : time;
}

/** @param {IDBValidKey} key */
function timeIn(key) {
  return Array.isArray(key) ? key[1] : key;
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
