// Running IndexedDB transactions, so that none waits for ever or holds up other tabs while its page is frozen.

/** A timeout is counted in ticks, so that a page which was asleep doesn't find it over on waking. */
const TICKS = 4;
const FROZEN = new Error("the page is being frozen");

/** @typedef {import("./layout.js").Rows} Rows */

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

export class Transactions {
  #connection;
  #layout;

  /** @param {import("./connection.js").Connection} connection @param {import("./layout.js").Layout} layout */
  constructor(connection, layout) {
    this.#connection = connection;
    this.#layout = layout;
    if ("document" in globalThis) document.addEventListener("freeze", giveWayToOtherTabs);
  }

  /** Reading is safe to repeat after a lost connection. @template T @param {(rows: Rows) => Promise<T>} work */
  read(work) {
    return this.#connection.retrying(() => this.#transact("readonly", false, work));
  }

  /**
   * It resolves only on `complete`, since a transaction can still abort after every request has succeeded.
   * @template T @param {boolean} strict @param {(rows: Rows) => Promise<T>} work
   */
  write(strict, work) {
    return this.#transact("readwrite", strict, work);
  }

  /**
   * `work` may await nothing but requests, or IndexedDB would commit early.
   * @template T @param {IDBTransactionMode} mode @param {boolean} strict @param {(rows: Rows) => Promise<T>} work
   */
  async #transact(mode, strict, work) {
    const durability = strict ? "strict" : "relaxed";
    for (;;) {
      try {
        const transaction = await this.#connection.use(async (database) => {
          if (resuming) await resuming;
          return database.transaction(["heads", "chunks"], mode, { durability });
        });
        return await this.#run(transaction, work);
      } catch (error) {
        if (error !== FROZEN) throw error;
      }
    }
  }

  /**
   * @template T @param {IDBTransaction} transaction @param {(rows: Rows) => Promise<T>} work
   * @returns {Promise<T>}
   */
  #run(transaction, work) {
    return new Promise((resolve, reject) => {
      /** @type {unknown} */
      let thrown;
      const working = work(this.#layout.rowsIn(transaction));
      // The timer is set after the first requests are sent, so that they don't wait for it.
      const stopWatching = this.#watch((reason) => {
        transaction.abort();
        reject(reason);
      });
      transaction.oncomplete = () => {
        resolve(working);
      };
      transaction.onabort = () => {
        const cause = transaction.error ?? thrown;
        const error = asError(
          cause ?? new DOMException("the transaction was aborted", "AbortError"),
        );
        // Safari never recovers a connection that has given this error.
        if (error.name === "UnknownError") this.#connection.close();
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
   * timeout. Waiting behind this page's own transactions is progress, however many they are.
   * @param {(reason: Error) => void} abort
   */
  #watch(abort) {
    let [answers, quietTicks] = [this.#connection.answers, 0];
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
      quietTicks = answers === this.#connection.answers ? quietTicks + 1 : 0;
      answers = this.#connection.answers;
      if (quietTicks < TICKS) return;
      const waitedMs = this.#connection.timeoutMs;
      end(Object.assign(new DOMException("", "TimeoutError"), { waitedMs }));
    }, this.#connection.timeoutMs / TICKS);
    const stop = () => {
      clearInterval(timer);
      aborters.delete(end);
    };
    aborters.add(end);
    return stop;
  }
}

/** @param {unknown} thrown */
function asError(thrown) {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
