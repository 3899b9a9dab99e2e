// Commits: applying writes if their checks hold, and being fair to a writer that lost a race.

/** The longest that a fairness lock is held or waited for, in case its tab is frozen. */
const FAIRNESS_MS = 1000;
const FORMAT_MARKER = "format.json";

/**
 * @typedef {import("./layout.js").Head} Head
 * @typedef {import("./layout.js").Rows} Rows
 * @typedef {import("./session-index.js").Summary} Summary
 * @typedef {{ key: string, generation: number | undefined, length: number | undefined }} Check
 * @typedef {{ release: () => void }} FairnessLock
 */

/** Checks and writes, which apply together or not at all. */
export class Commit {
  /** @type {Check[]} */
  checks = [];
  /** @type {((rows: Rows) => Promise<Head | undefined>)[]} */
  writes = [];
  /** @type {string[]} The objects that the writes change. */
  changed = [];
  /** @type {Map<string, Summary>} */
  #summaries = new Map();
  /** @type {Uint8Array | undefined} The bytes that it gives the store's format marker. */
  formatMarker;

  /** @param {string} key @param {number} [generation] Left out if the object must be absent. @param {number} [length] */
  check(key, generation, length) {
    this.checks.push({ key, generation, length });
  }

  /** The summary of an object that it writes. @param {string} key @param {string} text @param {number} owner @param {number} [due] */
  summary(key, text, owner, due) {
    this.#summaries.set(key, { text, owner, due });
  }

  /** @param {string} key @param {number} keep @param {Uint8Array} bytes @param {number} [time] */
  log(key, keep, bytes, time) {
    this.#write(key, time, async (rows) => {
      const head = (await rows.head(key)) ?? rows.emptyObject();
      const isChanged = keep < head.length || bytes.length > 0;
      return rows.extend(
        isChanged && head.summary ? { ...head, summary: undefined } : head,
        keep,
        bytes,
      );
    });
  }

  /** @param {string} key @param {Uint8Array} bytes @param {number} [time] */
  blob(key, bytes, time) {
    if (key === FORMAT_MARKER) this.formatMarker = bytes;
    this.#write(key, time, async (rows) => {
      await rows.removeObject(key);
      return rows.extend(rows.emptyObject(), 0, bytes);
    });
  }

  /** @param {string} from @param {string} to @param {number} [time] */
  rename(from, to, time) {
    this.changed.push(from);
    this.#write(to, time, async (rows) => {
      const moved = await rows.head(from);
      if (!moved) throw new DOMException(`${from} is not there to rename`, "NotFoundError");
      await rows.removeObject(to);
      rows.setHead(from, undefined);
      return rows.renamed(moved);
    });
  }

  /** @param {string} key An object or a folder. */
  remove(key) {
    this.changed.push(key);
    this.writes.push(async (rows) => {
      await Promise.all([rows.removeObject(key), rows.removeFolder(key)]);
      return undefined;
    });
  }

  /** Gives an object its summary, if it still has this version. @param {string} key @param {number} generation @param {number} length */
  summarise(key, generation, length) {
    this.changed.push(key);
    this.writes.push(async (rows) => {
      const [head, summary] = [await rows.head(key), this.#summaries.get(key)];
      if (head && isVersion(head, { key, generation, length }))
        rows.setHead(key, { ...head, summary });
      return undefined;
    });
  }

  /** @param {string} key @param {number | undefined} time @param {(rows: Rows) => Promise<Head>} makeHead */
  #write(key, time, makeHead) {
    this.changed.push(key);
    this.writes.push(async (rows) => {
      const [head, summary] = [await makeHead(rows), this.#summaries.get(key)];
      if (time !== undefined) head.date = time;
      if (summary) head.summary = summary;
      rows.setHead(key, head);
      return head;
    });
  }
}

export class Committer {
  #name;
  #transactions;
  #index;

  /**
   * @param {string} name @param {import("./sharing.js").SharedTransactions} transactions
   * @param {import("./session-index.js").SessionIndex} index
   */
  constructor(name, transactions, index) {
    this.#name = name;
    this.#transactions = transactions;
    this.#index = index;
  }

  /**
   * @param {Commit} commit
   * @param {boolean} strict
   * @param {FairnessLock} [lock] From the last attempt. It is released, or given back after another conflict.
   * @returns {Promise<{ isApplied: boolean, version?: Head | undefined, lock?: FairnessLock | undefined }>}
   */
  async commit(commit, strict, lock) {
    const keys = [...commit.checks.map(({ key }) => key), ...commit.changed];
    let outcome;
    try {
      outcome = await this.#transactions.write(strict, keys, (rows) =>
        this.#apply(rows, commit, lock),
      );
    } catch (error) {
      lock?.release();
      throw error;
    }
    if (!outcome.failed) {
      lock?.release();
      return { isApplied: true, version: outcome.head };
    }
    // An object is created once, so that race can't be lost again and again.
    const needsLock = !lock && outcome.failed.generation !== undefined;
    return {
      isApplied: false,
      lock: needsLock ? await takeFairnessLock(`${this.#name}:${keys[0] ?? ""}`) : lock,
    };
  }

  /**
   * A writer that loses even with the fairness lock marks the head as contended. That sends the others to the lock too.
   * @param {Rows} rows @param {Commit} commit @param {FairnessLock} [lock]
   * @returns {Promise<{ failed?: Check, head?: Head | undefined }>} The check that failed, or what it wrote last.
   */
  async #apply(rows, { checks, writes, changed, formatMarker }, lock) {
    const heads = await Promise.all(checks.map(({ key }) => rows.head(key)));
    const [[first], key] = [heads, checks[0]?.key ?? ""];
    if (first?.contended && !lock) return { failed: { ...first, key } };
    // All sessions that are created at once in an empty store write the same marker. That makes none start over.
    /** @type {(key: string, head?: Head) => boolean} */
    const isSameMarker = (key, head) =>
      key === FORMAT_MARKER && !!head && String(head.tail) === String(formatMarker);
    const failed = checks.find(
      (check, at) => !isVersion(heads[at], check) && !isSameMarker(check.key, heads[at]),
    );
    if (failed) {
      if (first && lock) rows.setHead(key, { ...first, contended: true });
      return { failed };
    }
    let head;
    for (const write of writes) head = await write(rows);
    for (const key of changed) await this.#index.update(rows, key);
    return { head };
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

/** @param {Head | undefined} head @param {Check} check */
function isVersion(head, { generation, length }) {
  return head?.generation === generation && head?.length === length;
}
