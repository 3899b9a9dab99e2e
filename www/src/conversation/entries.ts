// What to show for any stretch of a session's records.

import type { Cursor, LogRecord, Page, Session, Store } from "logkeel";
import { fields, string } from "../values.js";
import type { Entry } from "./item.js";
import { loadReader, type Reader, settle } from "./reader.js";
import type { Base, Conversation } from "./wasm/reader.js";

/** How many first records may say nothing of their program, and how many bases a fork may have. */
const [SNIFFED_RECORDS, MOST_BASES] = [64, 64];

type RawSession = Session<string, string>;
type Pages = (after: Cursor | number) => AsyncIterable<Page<string>>;

/** It holds for one history: make another after a rewind. */
export interface Entries {
  /** The entries of each of these records, which follow one another. */
  of(records: readonly LogRecord<string>[]): Promise<Entry[][]>;
}

export async function entriesOf(
  store: Store,
  session: RawSession,
  branch: Cursor | undefined,
): Promise<Entries> {
  const [reader, { records }] = await Promise.all([
    loadReader(),
    session.read({ branch, limit: SNIFFED_RECORDS, salvage: true }),
  ]);
  const format = records.reduce((found, { event }) => found || (reader.formatOf(event) ?? ""), "");
  if (!reader.revises(format))
    return { of: (records) => Promise.resolve(inStretch(reader, format, records)) };
  const conversation = new reader.Conversation(format);
  for await (const event of inherited(reader, store, session)) conversation.push(0, event);
  return new WholeLog(conversation, (after) => session.stream({ after, branch, salvage: true }));
}

function bySeq(
  entries: Iterable<Entry>,
  grouped = new Map<number, Entry[]>(),
): Map<number, Entry[]> {
  for (const entry of entries)
    if (!grouped.get(entry.seq)?.push(entry)) grouped.set(entry.seq, [entry]);
  return grouped;
}

function inStretch(
  reader: Reader,
  format: string,
  records: readonly LogRecord<string>[],
): Entry[][] {
  const conversation = new reader.Conversation(format);
  for (const { seq, event } of records) conversation.push(seq, event);
  const entries = bySeq(settle(conversation));
  conversation.free();
  return records.map(({ seq }) => entries.get(seq) ?? []);
}

/** For a log in which a line may change what earlier ones said. It is read once, from its start. */
class WholeLog implements Entries {
  readonly #conversation: Conversation;
  readonly #pagesAfter: Pages;
  readonly #entries = new Map<number, Entry[]>();
  #reached: Cursor | number = 0;
  #firstSeq: number | undefined;

  constructor(conversation: Conversation, pagesAfter: Pages) {
    this.#conversation = conversation;
    this.#pagesAfter = pagesAfter;
  }

  async of(records: readonly LogRecord<string>[]): Promise<Entry[][]> {
    if ((records.at(-1)?.seq ?? 0) > parseInt(String(this.#reached), 10)) {
      for await (const page of this.#pagesAfter(this.#reached)) {
        for (const { seq, event } of page.records) this.#conversation.push(seq, event);
        this.#firstSeq ??= page.records[0]?.seq;
        this.#reached = page.cursor;
      }
      bySeq(settle(this.#conversation), this.#entries);
    }
    const seqsAt = (seq: number) => (seq === this.#firstSeq ? [0, seq] : [seq]);
    return records.map(({ seq }) => seqsAt(seq).flatMap((one) => this.#entries.get(one) ?? []));
  }
}

/** The events of other sessions that a fork of Codex's goes on from, as far as the store has those. */
async function* inherited(
  reader: Reader,
  store: Store,
  session: RawSession,
): AsyncGenerator<string> {
  const bases: [Base, RawSession][] = [];
  for (let later = session; bases.length < MOST_BASES;) {
    const [first] = (await later.read({ limit: 1, salvage: true })).records;
    const base = first && reader.Base.of(first.event);
    if (!base) break;
    // An import keeps the name of a rollout's file as its `scope`.
    const found = (await store.list()).items.find(
      ({ id, source }) => id !== later.id && base.isNamed(string(fields(source).scope) ?? id),
    );
    if (!found) break;
    bases.unshift([base, (later = store.session(found.id).raw)]);
  }
  for (const [depth, [, earlier]] of bases.entries())
    for await (const { records } of earlier.stream({ salvage: true }))
      for (const { event } of records)
        if (bases.slice(depth).every(([base]) => base.includes(event))) yield event;
}
