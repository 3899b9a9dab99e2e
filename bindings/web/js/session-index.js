// The index of sessions: by when they were last active, by their owner, and by when they may expire.
//
// The head of a session's log holds the summaries of both the log and the info. So a page of the list is one
// request, and an append still writes only that head. The store supplies summaries that are not known when it
// meets such a session. What version 1.0 wrote has none, and stays in the old index `time` until then.

const [LOG, INFO] = ["events.jsonl", "info.json"];
/** The owner of a session whose summaries are not known. */
const UNKNOWN = -1;
/** Its groups are the session's folder, the namespace's folder, the session's name, and the path in its folder. */
const IN_SESSION = /^((?:(namespaces\/[^/]+)\/)?sessions\/([^/]+))\/(.+)/;

/**
 * @typedef {import("./layout.js").Head} Head
 * @typedef {import("./layout.js").Rows} Rows
 * @typedef {{ text: string, owner: number, due: number | undefined }} Summary
 * @typedef {number | [namespace: string, time: number]} TimeKey Arrays sort after numbers, so one index keeps the root and each namespace apart.
 * @typedef {{ namespace: string, name: string }} Place A session's namespace, and the name of its folder.
 * @typedef {[name: string | undefined, time: number | undefined, summary: string | undefined]} Entry
 *
 * @typedef {object} Indexed What a head has for the index. Its last four members are keys of the indexes of those names.
 * @property {number | undefined} [date] The time that the store gave the object.
 * @property {Summary | undefined} [summary]
 * @property {{ date: number, text: string, owner: number } | undefined} [info] On a log, what the index needs of the info.
 * @property {string | undefined} [session] The name in its key, so that a list need not fetch the keys.
 * @property {TimeKey | undefined} [time]
 * @property {TimeKey | undefined} [active]
 * @property {[namespace: string, owner: number, time: number] | undefined} [owned]
 * @property {[namespace: string, due: number] | undefined} [expires]
 */

export class SessionIndex {
  #transactions;
  /** @type {WeakSet<IDBDatabase>} The connections that have found the old index empty. Nothing adds to it. */
  #migrated = new WeakSet();

  /** @param {import("./sharing.js").SharedTransactions} transactions */
  constructor(transactions) {
    this.#transactions = transactions;
  }

  /**
   * The entries with the latest times up to `until`, end to end.
   * @param {string} namespace Its folder, or "" for the root. @param {number} until @param {number} count
   */
  latest(namespace, until, count) {
    return this.#transactions.read(async (rows) => {
      const range = timesUpTo(namespace, until);
      const found = await Promise.all([
        lastHeads(rows, "active", range, count),
        this.#inOldIndex(rows, () => lastHeads(rows, "time", range, count)),
      ]);
      const latest = found.flat().sort((a, b) => dateOf(b) - dateOf(a));
      return entriesOf(rows, namespace, latest.slice(0, count));
    });
  }

  /**
   * The same for one owner's sessions. Those whose owner is not known follow, with no time.
   * @param {string} namespace @param {number} owner @param {number} until @param {number} count
   */
  owned(namespace, owner, until, count) {
    return this.#transactions.read(async (rows) => {
      const [found, unknown] = await Promise.all([
        lastHeads(rows, "owned", ownedUpTo(namespace, owner, until), count),
        this.#unknown(rows, namespace),
      ]);
      return (await entriesOf(rows, namespace, found)).concat(unknown);
    });
  }

  /** The sessions that are due by this time or may be, with no times. @param {string} namespace @param {number} time */
  due(namespace, time) {
    return this.#transactions.read(async (rows) => {
      const found = await Promise.all([
        undated(rows, "expires", IDBKeyRange.bound([namespace, 0], [namespace, time])),
        this.#unknown(rows, namespace),
      ]);
      return found.flat();
    });
  }

  /** @param {Rows} rows @param {string} namespace */
  async #unknown(rows, namespace) {
    const found = await Promise.all([
      undated(rows, "owned", ownedUpTo(namespace, UNKNOWN, Infinity)),
      this.#inOldIndex(rows, () => undated(rows, "time", timesUpTo(namespace, Infinity))),
    ]);
    return found.flat();
  }

  /** @template T @param {Rows} rows @param {() => Promise<T[]>} query */
  async #inOldIndex(rows, query) {
    const { db } = rows.heads.transaction;
    if (this.#migrated.has(db)) return [];
    const asking = rows.result(rows.heads.index("time").getKey(IDBKeyRange.lowerBound(0)));
    const [any, found] = await Promise.all([asking, query()]);
    if (any === undefined) this.#migrated.add(db);
    return found;
  }

  /** Brings the index in line with an object that was written or removed. @param {Rows} rows @param {string} key */
  async update(rows, key) {
    const [, folder, namespace = "", name = "", path] = IN_SESSION.exec(key) ?? [];
    if (!folder) return;
    const [head, place] = [await rows.head(key), { namespace, name }];
    const due = head?.summary?.due;
    if (head && (due !== undefined || head.expires))
      rows.setHead(key, { ...head, expires: due === undefined ? due : [namespace, due] });
    // After a usual append, the log's head has all that is needed.
    if (path === LOG && head?.summary && head.info && speaksFor(head, head.info.date))
      rows.setHead(key, placed(head, place, head.info.owner));
    else if (path === LOG || path === INFO) await updateSession(rows, folder, place);
  }
}

/** @param {Rows} rows @param {string} folder @param {Place} place */
async function updateSession(rows, folder, place) {
  const [logKey, infoKey] = [`${folder}/${LOG}`, `${folder}/${INFO}`];
  const [log, info] = await Promise.all([rows.head(logKey), rows.head(infoKey)]);
  const isKnown = [log, info].every((head) => !head || head.summary);
  const [text, owner] = [
    info?.summary?.text ?? "",
    isKnown ? (info?.summary?.owner ?? 0) : UNKNOWN,
  ];
  const date = info ? dateOf(info) : 0;
  // The log keeps its entry even if the info's is later, since only the store knows which of them is the last activity.
  if (log) {
    const copy = isKnown ? { date, text, owner } : undefined;
    rows.setHead(logKey, placed({ ...log, info: copy }, place, owner));
  }
  if (info) {
    const needsNoEntry = isKnown && log && speaksFor(log, date);
    rows.setHead(infoKey, needsNoEntry ? unplaced(info) : placed(info, place, owner));
  }
}

/** Whether a log's time is its session's last activity, given its info's time. @param {Head} log @param {number} infoDate */
function speaksFor(log, infoDate) {
  return log.length > 0 && dateOf(log) >= infoDate;
}

/** The head with no keys by time. @param {Head} head @returns {Head} */
function unplaced(head) {
  const rest = { ...head, date: dateOf(head) };
  delete rest.time;
  delete rest.active;
  delete rest.owned;
  return rest;
}

/** The head with its keys by time. @param {Head} head @param {Place} place @param {number} owner */
function placed(head, { namespace, name }, owner) {
  const [keyed, date] = [unplaced(head), dateOf(head)];
  keyed.session = name;
  keyed.active = timeKey(namespace, date);
  if (owner) keyed.owned = [namespace, owner, date];
  return keyed;
}

/** A head that version 1.0 wrote has only `time`. @param {Head} head */
function dateOf({ date, time = 0 }) {
  return date ?? (Array.isArray(time) ? time[1] : time);
}

/** @param {string} namespace @param {number} time @returns {TimeKey} */
function timeKey(namespace, time) {
  return namespace ? [namespace, time] : time;
}

/** @param {string} namespace @param {number} until */
function timesUpTo(namespace, until) {
  return IDBKeyRange.bound(timeKey(namespace, 0), timeKey(namespace, until));
}

/** @param {string} namespace @param {number} owner @param {number} until */
function ownedUpTo(namespace, owner, until) {
  return IDBKeyRange.bound([namespace, owner, 0], [namespace, owner, until]);
}

/** @param {Head} head */
function hasSummaries({ active, owned }) {
  return active !== undefined && owned?.[1] !== UNKNOWN;
}

/** @param {Rows} rows @param {string} namespace @param {Head[]} found @returns {Promise<Entry[number][]>} */
async function entriesOf(rows, namespace, found) {
  /** @type {Entry[number][]} */
  const entries = [];
  const sessions = namespace ? `${namespace}/sessions` : "sessions";
  // An info that is later than its log has an entry of its own, and lacks the log's summary.
  const logs = found.map((head) =>
    hasSummaries(head) && !head.info
      ? rows.head(`${sessions}/${head.session ?? ""}/${LOG}`)
      : undefined,
  );
  for (const [at, head] of found.entries()) {
    const log = head.info ? head : await logs[at];
    const summary = `${log?.summary?.text ?? ""}\n${(head.info ?? head.summary)?.text ?? ""}`;
    entries.push(head.session, dateOf(head), hasSummaries(head) ? summary : undefined);
  }
  return entries;
}

/** @param {Rows} rows @param {string} index @param {IDBKeyRange} range @returns {Promise<Entry[number][]>} */
async function undated(rows, index, range) {
  const keys = /** @type {string[]} */ (
    await rows.result(rows.heads.index(index).getAllKeys(range))
  );
  return keys.flatMap((key) => [nameIn(key), undefined, undefined]);
}

/** @param {string} key */
function nameIn(key) {
  return IN_SESSION.exec(key)?.[3];
}

/**
 * The last heads in a range of an index, from its end backward.
 * @param {Rows} rows @param {string} name @param {IDBKeyRange} query @param {number} count @returns {Promise<Head[]>}
 */
async function lastHeads(rows, name, query, count) {
  const index = rows.heads.index(name);
  // `getAll` has had a direction for as long as there has been `getAllRecords`. The old index's heads lack `session`.
  if ("getAllRecords" in index && name !== "time") {
    const newer = /** @type {{ getAll(options: object): IDBRequest<Head[]> }} */ (index);
    const options = { query, count: Math.min(count, 2 ** 31), direction: "prev" };
    return rows.result(newer.getAll(options));
  }
  const request = index.openCursor(query, "prev");
  /** @type {Head[]} */
  const found = [];
  while (found.length < count) {
    /** @type {{ primaryKey: unknown, value: Head, continue(): void } | null} */
    const cursor = await rows.result(request);
    if (!cursor) break;
    found.push({ ...cursor.value, session: nameIn(String(cursor.primaryKey)) });
    cursor.continue();
  }
  return found;
}
