// Commits: applying writes in one transaction if their checks hold, and being fair to a writer that lost a race.

/** The longest that a fairness lock is held or waited for, in case its tab is frozen. */
const FAIRNESS_MS = 1000;
const WRONG_GUESS = new Error("the head is not the one that was written last");

/**
 * @typedef {import("./objects.js").Head} Head
 * @typedef {import("./objects.js").Commit} Commit
 * @typedef {{ release: () => void }} FairnessLock
 */

export class Committer {
  #name;
  #transactions;
  /** @type {{ key: string, head: Head } | undefined} The log that the last commit appended to. */
  #lastAppend;

  /** @param {string} name @param {import("./transactions.js").Transactions} transactions */
  constructor(name, transactions) {
    this.#name = name;
    this.#transactions = transactions;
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
        (await this.#transactions.write(strict, (stores) => apply(stores, commit, lock)));
    } catch (error) {
      lock?.release();
      throw error;
    }
    const key = commit.checks[0]?.key ?? "";
    if (!applied) return { lock: lock ?? (await takeFairnessLock(`${this.#name}:${key}`)) };
    lock?.release();
    const { head } = applied;
    this.#lastAppend = isAppend(commit) && head ? { key, head } : undefined;
    return { version: head };
  }

  /**
   * Saves a round trip for an append that follows this connection's last one, by sending its writes without
   * waiting for its check. If another writer came between, the transaction is aborted and this gives nothing.
   * @param {Commit} commit @param {boolean} strict
   */
  async #commitOnGuess(commit, strict) {
    const [guess, [check], [run]] = [this.#lastAppend, commit.checks, commit.writes];
    if (!isAppend(commit) || !run || !check) return undefined;
    if (check.key !== guess?.key || !isVersion(guess.head, check)) return undefined;
    this.#lastAppend = undefined;
    try {
      return await this.#transactions.write(strict, async (stores) => {
        const finding = stores.head(guess.key);
        const writing = run(stores, () => Promise.resolve(guess.head));
        await Promise.allSettled([finding, writing]);
        const found = await finding;
        const hasSameTime = String(found?.time) === String(guess.head.time);
        if (!isVersion(found, check) || found?.contended || !hasSameTime) throw WRONG_GUESS;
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
 * @param {import("./transactions.js").Stores} stores @param {Commit} commit @param {FairnessLock} [lock]
 * @returns {Promise<{ head: Head | undefined } | undefined>} What it wrote last, or nothing on a conflict.
 */
async function apply(stores, { checks, writes }, lock) {
  const heads = await Promise.all(checks.map(({ key }) => stores.head(key)));
  const [first] = heads;
  if (first?.contended && !lock) return undefined;
  if (checks.some((check, at) => !isVersion(heads[at], check))) {
    if (first && lock) stores.heads.put({ ...first, contended: true }, checks[0]?.key);
    return undefined;
  }

  /** @param {string} key */
  const headOf = async (key) => {
    const at = checks.findIndex((check) => check.key === key);
    return at < 0 ? stores.head(key) : heads[at];
  };
  let head;
  for (const run of writes) head = await run(stores, headOf);
  return { head };
}

/** Whether all that a commit does is to write to the one log that it checks. @param {Commit} commit */
function isAppend({ checks, writes, logged }) {
  return writes.length === 1 && checks.length === 1 && checks[0]?.key === logged;
}

/** @param {Head | undefined} head @param {import("./objects.js").Check} check */
function isVersion(head, { generation, length }) {
  return head?.generation === generation && head?.length === length;
}
