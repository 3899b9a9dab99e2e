// Letting the calls that are waiting together share one transaction, while each keeps its own result.

/** The most calls in one transaction, so that a flood of them is stored as it goes, and the page stays responsive. */
const MOST_CALLS = 100;
/** These errors are the connection's, so they would fail each call alone too. */
const COMMON_ERRORS = /^(Timeout|Unknown|Open|Blocked|Version)Error$/;
const WRONG_ASSUMPTION = new Error("the head is not the one that was written last");

/**
 * @typedef {import("./layout.js").Rows} Rows
 * @typedef {"read" | "strict" | "relaxed"} Kind
 *
 * @typedef {object} Call
 * @property {(rows: Rows) => Promise<unknown>} work
 * @property {string[]} keys The heads that it is sure to read.
 * @property {(result: never) => void} resolve
 * @property {(error: unknown) => void} reject
 */

export class SharedTransactions {
  #transactions;
  /** @type {Map<Kind, Call[]>} The calls of the transaction that others may still join. */
  #joinable = new Map();

  /** @param {import("./transactions.js").Transactions} transactions */
  constructor(transactions) {
    this.#transactions = transactions;
  }

  /** @template T @param {(rows: Rows) => Promise<T>} work @returns {Promise<T>} */
  read(work) {
    return this.#join("read", [], work);
  }

  /** A read that no other call should wait for. @template T @param {(rows: Rows) => Promise<T>} work */
  readAlone(work) {
    return this.#transactions.read(work);
  }

  /**
   * The writes of one transaction run in turn, and each sees those before it.
   * @template T @param {boolean} strict @param {string[]} keys @param {(rows: Rows) => Promise<T>} work
   * @returns {Promise<T>}
   */
  write(strict, keys, work) {
    return this.#join(strict ? "strict" : "relaxed", keys, work);
  }

  /** @template T @param {Kind} kind @param {string[]} keys @param {(rows: Rows) => Promise<T>} work @returns {Promise<T>} */
  #join(kind, keys, work) {
    return new Promise((resolve, reject) => {
      const [call, calls] = [{ work, keys, resolve, reject }, this.#joinable.get(kind)];
      if (calls && calls.length < MOST_CALLS) calls.push(call);
      else {
        const first = [call];
        this.#joinable.set(kind, first);
        void this.#run(kind, first, true);
      }
    });
  }

  /**
   * @param {Kind} kind @param {Call[]} calls
   * @param {boolean} mayAssume False for a second attempt, which would assume the head that the first failed to write.
   */
  async #run(kind, calls, mayAssume) {
    const close = () => {
      if (this.#joinable.get(kind) === calls) this.#joinable.delete(kind);
    };
    try {
      const results = await (kind === "read"
        ? this.#transactions.read((rows) => readAtOnce(rows, calls, close))
        : this.#transactions.write(kind === "strict", (rows) =>
            writeInTurn(rows, calls, close, mayAssume),
          ));
      for (const [at, call] of calls.entries()) call.resolve(/** @type {never} */ (results[at]));
    } catch (error) {
      close();
      // The transaction changed nothing. One call may be to blame, such as a write that doesn't fit the quota.
      const mayBeOneCalls =
        calls.length > 1 && !COMMON_ERRORS.test(/** @type {Error} */ (error).name);
      for (const call of calls)
        if (mayBeOneCalls || error === WRONG_ASSUMPTION) void this.#run(kind, [call], false);
        else call.reject(error);
    }
  }
}

/**
 * A read can't join a transaction that has been created, since that might not show a commit that has since ended.
 * @param {Rows} rows @param {Call[]} calls @param {() => void} close
 */
function readAtOnce(rows, calls, close) {
  close();
  return Promise.all(calls.map(({ work }) => work(rows)));
}

/**
 * Writes may join until the transaction's first answer, which comes when the transactions before it have ended.
 * @param {Rows} rows @param {Call[]} calls @param {() => void} close @param {boolean} mayAssume
 */
async function writeInTurn(rows, calls, close, mayAssume) {
  const keys = () => calls.flatMap((call) => call.keys);
  const readHeads = () => Promise.all(keys().map((key) => rows.head(key)));
  const writeAll = async () => {
    close();
    await readHeads();
    const results = [];
    for (const { work } of calls) results.push(await work(rows));
    rows.flush();
    return results;
  };
  // A run of appends to one log need not wait for its head each time.
  const [only, other] = new Set(keys());
  const wasRight =
    mayAssume && only !== undefined && other === undefined ? rows.assumeHead(only) : undefined;
  if (!wasRight) return readHeads().then(writeAll);
  const writing = writeAll();
  await Promise.allSettled([writing, wasRight]);
  if (!(await wasRight)) throw WRONG_ASSUMPTION;
  return writing;
}
