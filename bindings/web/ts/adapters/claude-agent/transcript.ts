// What an append must know of a stored transcript: which entries it has, and its summary.

import {
  foldSessionSummary,
  type SessionKey,
  type SessionStoreEntry,
  type SessionSummaryEntry,
} from "@anthropic-ai/claude-agent-sdk";
import type { Cursor, Session, Store, Update } from "logkeel";
import { hasCode } from "../shared/order.js";

/** `sessionFromText` makes an ID by hashing, and it does so at once, where Web Crypto would give a promise. */
const hashOf = (value: unknown, store: Store) => store.sessionFromText(JSON.stringify(value)).id;

/** It learns only by reading the log, so it is the same whichever process wrote that. */
export class Transcript {
  readonly #key: SessionKey;
  #cursor: Cursor | undefined;
  #lastSeq = 0;
  readonly #seqOfUuid = new Map<string, number>();
  /** The hash of each entry that has no `uuid`. */
  readonly #hashAtSeq = new Map<number, string>();
  #summary: SessionSummaryEntry | undefined;
  /** The last append, if it failed. It may have been stored all the same. */
  #inDoubt: { text: string; retryKey: string } | undefined;

  constructor(key: SessionKey) {
    this.#key = { ...key };
  }

  get isEmpty(): boolean {
    return this.#seqOfUuid.size + this.#hashAtSeq.size === 0;
  }

  /** Reads what was appended since the last call, or all of the log if its history has changed. */
  async catchUp(session: Session<SessionStoreEntry>, store: Store): Promise<void> {
    try {
      for await (const { records, cursor } of session.stream({ after: this.#cursor })) {
        for (const { seq, event } of records)
          if (event.uuid) this.#seqOfUuid.set(event.uuid, seq);
          else this.#hashAtSeq.set(seq, hashOf(event, store));
        this.#summary = this.summaryWith(records.map(({ event }) => event));
        this.#cursor = cursor;
        this.#lastSeq = records.at(-1)?.seq ?? this.#lastSeq;
      }
    } catch (error) {
      if (this.#cursor === undefined || !hasCode(error, ["StaleCursor", "Trimmed"])) throw error;
      this.#seqOfUuid.clear();
      this.#hashAtSeq.clear();
      this.#cursor = this.#summary = undefined;
      await this.catchUp(session, store);
    }
  }

  /**
   * The entries of `batch` that are not stored. One with no `uuid`, such as a title, may rightly repeat. So it
   * counts as stored only in a batch that repeats a `uuid`, and only if the log has it where an earlier copy of
   * the batch would have put it: in line with the repeated entry, or at the log's end.
   */
  newAmong(batch: readonly SessionStoreEntry[], store: Store): SessionStoreEntry[] {
    // Where the batch would start in the log, going by each of its entries that is stored.
    const starts = new Set<number>();
    for (const [index, { uuid }] of batch.entries()) {
      const seq = uuid && this.#seqOfUuid.get(uuid);
      if (seq) starts.add(seq - index);
    }
    const inBatch = new Set<string>();
    const added = batch.filter((entry, index) => {
      const { uuid } = entry;
      if (uuid) return !this.#seqOfUuid.has(uuid) && !inBatch.has(uuid) && inBatch.add(uuid);
      const hash = starts.size > 0 && hashOf(entry, store);
      return ![...starts].some((start) => this.#hashAtSeq.get(start + index) === hash);
    });
    const first = this.#lastSeq - added.length + 1;
    const endsTheLog = (entry: SessionStoreEntry, index: number) =>
      this.#hashAtSeq.get(first + index) === hashOf(entry, store);
    return starts.size > 0 && added.every(endsTheLog) ? [] : added;
  }

  summaryWith(entries: SessionStoreEntry[]): SessionSummaryEntry {
    return foldSessionSummary(this.#summary, this.#key, entries, { mtime: Date.now() });
  }

  /** Fails with `Conflict` if the log has changed since it was read. */
  async append(
    session: Session<SessionStoreEntry>,
    events: SessionStoreEntry[],
    update: Update,
  ): Promise<void> {
    // Entries with no `uuid` can't show by themselves that a failed append was stored. Its retry key does.
    const text = JSON.stringify(events);
    const retryKey = this.#inDoubt?.text === text ? this.#inDoubt.retryKey : crypto.randomUUID();
    this.#inDoubt = { text, retryKey };
    await session.update({ ...update, events, expect: this.#cursor, key: retryKey });
    this.#inDoubt = undefined;
  }
}
