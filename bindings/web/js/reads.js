// Reading objects and folders, in as few round trips as it can.

const REMEMBERED_HEADS = 256;
/** A read of such a size is taken for a page of a long one. Two of the largest fit in the cache of chunks. */
const [SMALLEST_PAGE, LARGEST_PAGE] = [128 * 1024, 512 * 1024];
/** A listing asks for the first number of keys for each name that it has found, so that it costs what it finds. */
const [KEYS_FOR_A_NAME, KEYS_AT_ONCE] = [32, 1000];

/**
 * @typedef {import("./layout.js").Head} Head
 * @typedef {import("./layout.js").Rows} Rows
 * @typedef {[key: string, start: number | undefined, end: number]} Read With no start, the last `end` bytes.
 * @typedef {{ parts: Uint8Array[], generation: number, length: number }} Slice
 */

export class Reader {
  #transactions;
  /** @type {Map<string, Head>} The last head seen of objects that have chunks. It may be out of date. */
  #lastHeads = new Map();
  /** @type {{ key: string, done: Promise<unknown> } | undefined} The fetching of a next page. */
  #ahead;

  /** @param {import("./sharing.js").SharedTransactions} transactions */
  constructor(transactions) {
    this.#transactions = transactions;
  }

  /** @param {Read[]} reads @returns {Promise<(Slice | undefined)[]>} */
  read(reads) {
    const [[key, start, end] = ["", undefined, 0], second] = reads;
    if (
      !second &&
      start !== undefined &&
      end - start >= SMALLEST_PAGE &&
      end - start <= LARGEST_PAGE
    )
      return this.#readPage(key, start, end).then((page) => [page]);
    return this.#transactions.read((rows) =>
      Promise.all(reads.map((read) => this.#readOne(rows, read))),
    );
  }

  /**
   * Reads a page, and goes on to fetch the next one's chunks into the cache while the caller decodes it.
   * @param {string} key @param {number} start @param {number} end @returns {Promise<Slice | undefined>}
   */
  async #readPage(key, start, end) {
    if (this.#ahead?.key === key) await this.#ahead.done;
    return new Promise((resolve, reject) => {
      const reading = this.#transactions.readAlone(async (rows) => {
        const page = this.#readOne(rows, [key, start, end]);
        // If the next page can't be read, the call that wants it meets that failure.
        const next = this.#readOne(rows, [key, end, 2 * end - start]).catch(() => undefined);
        resolve(await page);
        await next;
      });
      this.#ahead = { key, done: reading.catch(reject) };
    });
  }

  /** @param {Rows} rows @param {Read} read @returns {Promise<Slice | undefined>} */
  async #readOne(rows, [key, from, to]) {
    /** @type {(head: Head) => [number, number]} */
    const span = ({ length }) =>
      from === undefined
        ? [Math.max(0, length - to), length]
        : [Math.min(from, to, length), Math.min(to, length)];
    const [finding, last] = [rows.head(key), this.#lastHeads.get(key)];
    if (last) rows.guessChunks(last, ...span(last));
    const head = await finding;
    if (!head) return undefined;
    if (head.length > head.tail.length) {
      if (this.#lastHeads.size >= REMEMBERED_HEADS) this.#lastHeads.clear();
      this.#lastHeads.set(key, head);
    }
    const { generation, length } = head;
    return { parts: await rows.parts(head, ...span(head)), generation, length };
  }

  /** @param {string} folder */
  list(folder) {
    return this.#transactions.read(async (rows) => {
      /** @type {Set<string>} */
      const names = new Set();
      for (let after = ""; ;) {
        const count = Math.min(KEYS_FOR_A_NAME * (names.size + 1), KEYS_AT_ONCE);
        const request = rows.heads.getAllKeys(rows.inside(folder, after), count);
        const keys = /** @type {string[]} */ (await rows.result(request));
        const paths = keys.map((key) => key.slice(folder.length + 1));
        for (const path of paths) names.add(path.split("/", 1)[0] ?? "");
        if (keys.length < count) return [...names];
        // The rest of a folder is passed over, however much it holds.
        after = paths.at(-1)?.replace(/\/.*/, "0") ?? "";
      }
    });
  }
}
