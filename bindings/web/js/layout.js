// How the backend's objects, which are versioned byte strings, are laid out in IndexedDB.
//
// An object is a row in `heads`, which holds its last few bytes, and rows in `chunks` for the rest. So a small
// append rewrites one small row. A full tail moves to `chunks` as a piece, and the pieces are joined once they
// fill a chunk. So a log that was written a token at a time is as quick to read as any other.

/** Chromium moves a value above 64 KiB into a file of its own. */
const CHUNK_BYTES = 60 * 1024;
const TAIL_BYTES = 4 * 1024;
const NO_BYTES = new Uint8Array();
/** Chunks are cached for a moment, so that a long read can fetch them ahead, and a chat's end is not fetched twice. */
const [CACHED_CHUNKS, CACHE_MS] = [32, 2000];

/**
 * @typedef {object} Content
 * @property {number} id Keys the chunks, as `[id, offset / CHUNK_BYTES]`, so that a rename moves none.
 * @property {number} generation
 * @property {number} length
 * @property {Uint8Array} tail The last bytes. Those before them fill the chunks in order.
 * @property {number} [stamp] A random number, which is new whenever the row is written.
 * @property {boolean} [contended] A writer keeps losing races, so all must take the fairness lock.
 *
 * @typedef {Content & import("./session-index.js").Indexed} Head
 */

/** A random integer below 2^53. A counter would start over when site data is cleared. */
export function unique() {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 11) * 2 ** 32 + low;
}

/** What a connection remembers of the rows between transactions. */
export class Layout {
  /** @type {Map<string, Uint8Array>} By `nameOfChunk`, under which a chunk's bytes never change. */
  cachedChunks = new Map();
  /** @type {[key: string, head: Head] | undefined} The head that was written last. It may be out of date. */
  lastWritten;

  /** @param {IDBTransaction} transaction */
  rowsIn(transaction) {
    return new Rows(transaction, this);
  }

  /** @param {string} name @param {Uint8Array} chunk */
  cacheChunk(name, chunk) {
    const cache = this.cachedChunks;
    if (cache.size === 0) setTimeout(cache.clear.bind(cache), CACHE_MS);
    const [oldest = ""] = cache.keys();
    if (cache.set(name, chunk).size > CACHED_CHUNKS) cache.delete(oldest);
  }
}

/** The rows, within one transaction. However often a head is used, it is read once and written once. */
export class Rows {
  #transaction;
  #layout;
  /** @type {Map<string, Promise<Head | undefined>>} */
  #known = new Map();
  /** @type {Map<string, Head | undefined>} */
  #unwritten = new Map();
  /** @type {Map<string, Promise<Uint8Array[]>>} Chunks that were asked for before their head was known. */
  #guessed = new Map();

  /** @param {IDBTransaction} transaction @param {Layout} layout */
  constructor(transaction, layout) {
    this.#transaction = transaction;
    this.#layout = layout;
    this.heads = transaction.objectStore("heads");
  }

  /** Most transactions touch no chunk. */
  get #chunks() {
    return this.#transaction.objectStore("chunks");
  }

  /** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
  result(request) {
    return new Promise((resolve, reject) => {
      request.onsuccess = () => {
        resolve(request.result);
      };
      request.onerror = () => {
        reject(request.error ?? new Error("a request failed"));
      };
    });
  }

  /** @param {string} key @returns {Promise<Head | undefined>} */
  head(key) {
    /** @type {Promise<Head | undefined>} */
    const head = this.#known.get(key) ?? this.result(this.heads.get(key));
    this.#known.set(key, head);
    return head;
  }

  /**
   * If `key` is that of the head that was written last, this assumes that it is unchanged, so that writes can be
   * sent with no wait. It then gives a promise of whether that was right. If not, the transaction must be aborted.
   * @param {string} key
   */
  assumeHead(key) {
    const [lastKey, assumed] = this.#layout.lastWritten ?? [];
    if (lastKey !== key || !assumed) return undefined;
    this.#layout.lastWritten = undefined;
    const finding = this.head(key);
    this.#known.set(key, Promise.resolve(assumed));
    return finding.then((found) => found?.stamp === assumed.stamp);
  }

  /** @param {string} key @param {Head | undefined} head With none, the row is removed. */
  setHead(key, head) {
    this.#known.set(key, Promise.resolve(head));
    this.#unwritten.set(key, head);
  }

  /** Writes the heads that were set. */
  flush() {
    for (const [key, head] of this.#unwritten) {
      if (head) {
        const stamped = { ...head, stamp: unique() };
        this.heads.put(stamped, key);
        this.#layout.lastWritten = [key, stamped];
      } else this.heads.delete(key);
    }
    this.#unwritten.clear();
  }

  /** The keys in a folder. `0` is the character after `/`. @param {string} folder @param {string} [after] */
  inside(folder, after = "") {
    return IDBKeyRange.bound(`${folder}/${after}`, `${folder}0`, false, true);
  }

  /** @returns {Head} */
  emptyObject() {
    return { id: unique(), generation: unique(), length: 0, tail: NO_BYTES };
  }

  /** The same bytes, as another object. @param {Head} head @returns {Head} */
  renamed({ id, length, tail }) {
    return { id, generation: unique(), length, tail };
  }

  /** @param {string} key */
  async removeObject(key) {
    const head = await this.head(key);
    if (!head) return;
    this.#dropChunks(head, 0);
    this.setHead(key, undefined);
  }

  /** @param {string} folder */
  async removeFolder(folder) {
    const range = this.inside(folder);
    this.flush();
    /** @type {Head[]} */
    const heads = await this.result(this.heads.getAll(range));
    if (heads.length === 0) return;
    for (const head of heads) this.#dropChunks(head, 0);
    this.heads.delete(range);
    for (const key of this.#known.keys()) if (range.includes(key)) this.#known.delete(key);
  }

  /**
   * Cuts an object to `keep` bytes and adds `bytes`. It gives the new head, for the caller to set.
   * @param {Head} head @param {number} keep @param {Uint8Array} bytes @returns {Promise<Head>}
   */
  async extend(head, keep, bytes) {
    const [length, chunked] = [keep + bytes.length, chunkedBytes(head)];
    const fitsInTail = keep >= chunked && length - chunked <= TAIL_BYTES;
    const keepsChunks = fitsInTail || (keep >= chunked && chunkOf(length) === chunkOf(chunked));
    const start = keepsChunks ? chunked : chunkOf(Math.min(keep, chunked)) * CHUNK_BYTES;
    const kept = await this.parts(head, start, keep);
    if (start < chunked) this.#dropChunks(head, chunkOf(start));

    // A copy, since storing a view would store its whole buffer.
    const chunkAt = (/** @type {number} */ at) =>
      joined([...kept, bytes], at - start, Math.min(length - at, CHUNK_BYTES));
    for (let at = start; !fitsInTail && at < length; at += CHUNK_BYTES)
      this.#chunks.put(chunkAt(at), [head.id, at / CHUNK_BYTES]);
    const generation = keep < head.length ? unique() : head.generation;
    const written = { ...head, generation, length, tail: fitsInTail ? chunkAt(start) : NO_BYTES };
    if (written.contended) delete written.contended;
    return written;
  }

  /**
   * Asks for the chunks that a range would need if the object still had this head. If `parts` then needs those,
   * a round trip was saved.
   * @param {Head} head @param {number} start @param {number} end
   */
  guessChunks(head, start, end) {
    const [, missing] = this.#lookUp(head, start, end);
    if (!missing) return;
    const getting = this.#getChunks(missing);
    this.#guessed.set(String(missing), getting);
    // A request that fails aborts its transaction, which reports that.
    getting.catch(() => undefined);
  }

  /** A range of an object's bytes. @param {Head} head @param {number} start @param {number} end */
  async parts(head, start, end) {
    const [chunks, missing] = this.#lookUp(head, start, end);
    if (missing) chunks.push(...(await this.#fetchChunks(head, missing)));
    let offset = chunks.length > 0 ? chunkOf(start) * CHUNK_BYTES : chunkedBytes(head);
    const wanted = (end > chunkedBytes(head) ? [...chunks, head.tail] : chunks).map((part) => {
      const from = offset;
      offset += part.length;
      return part.subarray(Math.max(0, start - from), end - from);
    });
    return wanted.filter((part) => part.length > 0);
  }

  /**
   * The first chunks of a range, as far as they are cached, and which others it needs.
   * @param {Head} head @param {number} start @param {number} end @returns {[Uint8Array[], Chunks?]}
   */
  #lookUp(head, start, end) {
    /** @type {Uint8Array[]} */
    const cached = [];
    const chunkedEnd = Math.min(end, chunkedBytes(head));
    for (let index = chunkOf(start); Math.max(start, index * CHUNK_BYTES) < chunkedEnd; index++) {
      const chunk = this.#layout.cachedChunks.get(nameOfChunk(head, index));
      if (!chunk) return [cached, [head.id, index, chunkOf(chunkedEnd - 1) + 1]];
      cached.push(chunk);
    }
    return [cached];
  }

  /** @param {Head} head @param {Chunks} wanted */
  async #fetchChunks(head, wanted) {
    const [, start, end] = wanted;
    const chunks = [...(await (this.#guessed.get(String(wanted)) ?? this.#getChunks(wanted)))];
    const found = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    if (start * CHUNK_BYTES + found !== Math.min(chunkedBytes(head), end * CHUNK_BYTES))
      throw new DOMException("a chunk is missing", "NotReadableError");
    // Only an object's last chunk can be in pieces.
    if (chunks.length > end - start) {
      const pieces = chunks.splice(end - start - 1);
      chunks.push(joined(pieces, 0, found - (end - start - 1) * CHUNK_BYTES));
    }
    // What a write reads may be its own, and is undone if it aborts.
    if (this.#transaction.mode === "readonly")
      for (const [at, chunk] of chunks.entries())
        this.#layout.cacheChunk(nameOfChunk(head, start + at), chunk);
    return chunks;
  }

  /** @param {Chunks} chunks @returns {Promise<Uint8Array[]>} */
  #getChunks([id, start, end]) {
    /** @type {IDBRequest<Uint8Array[]>} */
    const request = this.#chunks.getAll(IDBKeyRange.bound([id, start], [id, end], false, true));
    return this.result(request);
  }

  /** @param {Head} head @param {number} from The first chunk to go. */
  #dropChunks(head, from) {
    if (chunkedBytes(head) > 0)
      this.#chunks.delete(IDBKeyRange.bound([head.id, from], [head.id, Infinity]));
  }
}

/** @typedef {[id: number, start: number, end: number]} Chunks Those from `start` up to, but not including, `end`. */

/** How many of an object's bytes come before its tail. @param {Head} head */
function chunkedBytes({ length, tail }) {
  return length - tail.length;
}

/** @param {Head} head @param {number} index */
function nameOfChunk(head, index) {
  return `${head.generation} ${index} ${Math.min(chunkedBytes(head), (index + 1) * CHUNK_BYTES)}`;
}

/** @param {number} offset */
function chunkOf(offset) {
  return Math.floor(offset / CHUNK_BYTES);
}

/** A copy of `length` bytes of the parts, from `offset` on. @param {Uint8Array[]} parts @param {number} offset @param {number} length */
function joined(parts, offset, length) {
  const copy = new Uint8Array(length);
  let at = -offset;
  for (const part of parts) {
    if (at < length) copy.set(part.subarray(Math.max(0, -at), length - at), Math.max(0, at));
    at += part.length;
  }
  return copy;
}
