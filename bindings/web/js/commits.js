// Commits: applying writes in one transaction if their checks hold, and being fair to a writer that lost a race.

/** The longest that a fairness lock is held or waited for, in case its tab is frozen. */
const FAIRNESS_MS = 1000;
const WRONG_GUESS = new Error("the head is not the one that was written last");

/**
 * @typedef {import("./objects.js").Head} Head
 * @typedef {import("./objects.js").Objects} Objects
 * @typedef {import("./transactions.js").Stores} Stores
 * @typedef {{ key: string, generation: number | undefined, length: number | undefined }} Check
 * @typedef {(objects: Objects, stores: Stores, headOf: (key: string) => Promise<Head | undefined>) => Promise<Head | undefined>} Write
 * @typedef {{ release: () => void }} FairnessLock
 */

/** The checks and writes of one transaction. */
export class Commit {
  /** @type {Check[]} */
  checks = [];
  /** @type {Write[]} */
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
    this.writes.push(async (objects, stores, headOf) =>
      objects.writeLog(stores, key, await headOf(key), keep, bytes, time),
    );
  }

  /** @param {string} key @param {Uint8Array} bytes @param {number} [time] */
  blob(key, bytes, time) {
    this.writes.push(async (objects, stores, headOf) =>
      objects.writeBlob(stores, key, await headOf(key), bytes, time),
    );
  }

  /** @param {string} from @param {string} to @param {number} [time] */
  rename(from, to, time) {
    this.writes.push(async (objects, stores, headOf) =>
      objects.rename(stores, from, await headOf(from), to, await headOf(to), time),
    );
  }

  /** @param {string} key An object or a folder. */
  remove(key) {
    this.writes.push((objects, stores) => objects.remove(stores, key));
  }
}

export class Committer {
  #name;
  #transactions;
  #objects;
  /** @type {{ key: string, head: Head } | undefined} The log that the last commit appended to. */
  #lastAppend;

  /** @param {string} name @param {import("./transactions.js").Transactions} transactions @param {Objects} objects */
  constructor(name, transactions, objects) {
    this.#name = name;
    this.#transactions = transactions;
    this.#objects = objects;
  }

  /**
   * @param {Commit} commit
   * @param {boolean} strict
   * @param {FairnessLock} [lock] From the last attempt. It is released, or given back after another conflict.
   * @returns {Promise<{ version: Head | undefined } | { lock: FairnessLock }>}
   */
  async commit(commit, strict, lock) {
    let applied;
    try {
      applied =
        (await this.#commitOnGuess(commit, strict)) ??
        (await this.#transactions.write(strict, (stores) =>
          apply(this.#objects, stores, commit, lock),
        ));
    } catch (error) {
      lock?.release();
      throw error;
    }
    if (!applied)
      return {
        lock: lock ?? (await takeFairnessLock(`${this.#name}:${commit.checks[0]?.key ?? ""}`)),
      };
    lock?.release();
    const [key, { head }] = [commit.checks[0]?.key, applied];
    this.#lastAppend = commit.isAppend && key && head ? { key, head } : undefined;
    return { version: head };
  }

  /**
   * Saves a round trip for an append that follows this connection's last one, by sending its writes without
   * waiting for its check. If another writer came between, the transaction is aborted and this gives nothing.
   * @param {Commit} commit @param {boolean} strict
   */
  async #commitOnGuess(commit, strict) {
    const [guess, [check], [run]] = [this.#lastAppend, commit.checks, commit.writes];
    if (
      !commit.isAppend ||
      !run ||
      !check ||
      check.key !== guess?.key ||
      !isVersion(guess.head, check)
    )
      return undefined;
    this.#lastAppend = undefined;
    try {
      return await this.#transactions.write(strict, async (stores) => {
        const [finding, writing] = [
          this.#objects.head(stores, guess.key),
          run(this.#objects, stores, () => Promise.resolve(guess.head)),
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
}

/**
 * Waits for the Web Lock `name`. Only fairness rests on it, so where there are no Web Locks, or its
 * holder is frozen, the writer goes on without it.
 * @param {string} name
 * @returns {Promise<FairnessLock>}
 */
function takeFairnessLock(name) {
  return new Promise((resolve) => {
    const withoutLock = () => {
      resolve({ release: () => undefined });
    };
    /** @returns {Promise<void>} */
    const hold = () =>
      new Promise((release) => {
        setTimeout(release, FAIRNESS_MS);
        resolve({ release });
      });
    if (!("locks" in navigator)) withoutLock();
    else
      navigator.locks
        .request(name, { signal: AbortSignal.timeout(FAIRNESS_MS) }, hold)
        .catch(withoutLock);
  });
}

/**
 * A writer that loses even with the fairness lock marks the head as contended. That sends the others to the lock too.
 * @param {Objects} objects
 * @param {Stores} stores
 * @param {Commit} commit
 * @param {FairnessLock | undefined} lock
 * @returns {Promise<{ head: Head | undefined } | undefined>} What it wrote last, or nothing on a conflict.
 */
async function apply(objects, stores, { checks, writes }, lock) {
  const heads = await Promise.all(checks.map(({ key }) => objects.head(stores, key)));
  const [first] = heads;
  if (first?.contended && !lock) return undefined;
  if (checks.some((check, at) => !isVersion(heads[at], check))) {
    if (first && lock) stores.heads.put({ ...first, contended: true }, checks[0]?.key);
    return undefined;
  }

  /** @param {string} key */
  const headOf = async (key) => {
    const at = checks.findIndex((check) => check.key === key);
    return at < 0 ? objects.head(stores, key) : heads[at];
  };
  let head;
  for (const run of writes) head = await run(objects, stores, headOf);
  return { head };
}

/** @param {Head | undefined} head @param {Check} check */
function isVersion(head, { generation, length }) {
  return head?.generation === generation && head?.length === length;
}
