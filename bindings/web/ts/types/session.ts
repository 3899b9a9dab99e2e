import type { Attachment, AttachmentOptions, StoredAttachment } from "./attachment.js";
import type { Branch, Keep, SwitchOptions } from "./branch.js";
import type { Draft, DraftChange, DraftState } from "./draft.js";
import type { Hit, InfoChange, SessionDocument, SessionInfo } from "./info.js";
import type {
  Abortable,
  AppendOptions,
  ByteSource,
  Cursor,
  FollowOptions,
  Imported,
  ImportOptions,
  LogRecord,
  Page,
  ReadOptions,
  Receipt,
  SearchOptions,
  TailOptions,
} from "./log.js";
import type { Checkup, Repaired, RepairOptions } from "./repair.js";
import type { Update, Updated, WithTurns } from "./update.js";

/**
 * A handle on one session. Any number of tabs and workers may write to it at once.
 *
 * Writes apply in call order even if they are not awaited, and reads come after earlier writes.
 * A handle that has seen the session fails with `Deleted` once someone else removes it.
 */
export interface Session<E = unknown, C = unknown> {
  /** The session's ID. */
  readonly id: string;
  /** The same handle, with events, chunks and documents as JSON text: big integers and `1.0` stay as they are. */
  readonly raw: Session<string, string>;
  /** Appends one event, creating the session if need be. It resolves once that is committed. */
  append(event: E, options?: AppendOptions): Promise<Receipt>;
  /** Appends events as a batch, which becomes visible whole or not at all. */
  appendAll(events: readonly E[], options?: AppendOptions): Promise<Receipt>;
  /** Reads records, oldest first: all of them, unless options say otherwise. */
  read(options?: ReadOptions): Promise<Page<E>>;
  /** Reads a page at a time, in bounded memory. The records before any damage come first. */
  stream(options?: ReadOptions): AsyncIterableIterator<Page<E>>;
  /**
   * Gives the records that are there, and then each new one as any tab or worker appends it, with no
   * gap or repeat. The session need not exist yet. It fails with `StaleCursor` if a record that it
   * gave is rewound or replaced, with `Trimmed` if it falls behind a trim, and with `Deleted`.
   */
  follow(options?: FollowOptions): AsyncIterableIterator<LogRecord<E>>;
  /** Searches this session alone, as the store's `search` does. */
  search(text: string, options?: SearchOptions): AsyncIterableIterator<Hit>;
  /** Reads the last records, oldest first: 100 of them, unless options say otherwise. */
  tail(options?: TailOptions): Promise<Page<E>>;
  /** Writes events, info, documents and attachments in one commit, creating the session if need be. */
  update(change: Update<E> & WithTurns<E>): Promise<Updated>;
  /**
   * Replaces the whole history, atomically. The numbering goes on, and every cursor on an old record
   * becomes stale. Info and documents stay, and can change in the same commit.
   */
  replace(events: readonly E[], change?: Omit<Update<E>, "events"> & Keep): Promise<Updated>;
  /**
   * Removes the records after this one, which may be inside a batch, and makes `change` in the same
   * commit: that is how to edit a message or regenerate an answer. The numbering goes on from the
   * cursor, and cursors on what was removed become stale. 0 removes every record. Documents and
   * branches stay.
   */
  rewind(to: Cursor | number, change?: Update<E> & WithTurns<E> & Keep): Promise<Updated>;
  /** Lists the branches, in the order in which they leave the log, and then by time. */
  branches(): Promise<Branch[]>;
  /**
   * Makes a branch the live history, and what was live a branch, in one commit. It fails with `NotFound` if
   * there is no such branch, and with `Busy` while a draft has a writer.
   */
  switchTo(id: Cursor, options?: SwitchOptions): Promise<Updated>;
  /** Removes a branch, except the records that other branches need, and tells whether there was one. */
  removeBranch(id: Cursor): Promise<boolean>;
  /**
   * Copies the session to a new one, whole or not at all, under the same cursors. The fork has the
   * info, with the actor, and names its `parent`. It has every attachment, and the documents and
   * branches except those that were taken at, or leave the log after, a record that it lacks.
   */
  fork(id: string, options?: ForkOptions): Promise<Session<E, C>>;
  /**
   * Removes the oldest records until every bound holds, and counts them. Where turns are marked, it
   * removes whole turns and never the last. Otherwise it keeps at least the last record. Reading
   * after a cursor whose next record is gone fails with `Trimmed`.
   */
  trim(options: TrimOptions): Promise<number>;
  /**
   * Starts the session's draft. It fails with `Busy` while a draft has a writer, and with
   * `Interrupted` while one has none.
   */
  startDraft(): Promise<Draft<E, C>>;
  /**
   * Becomes the writer of an interrupted draft, to go on with it, commit it or discard it. It gives
   * `null` if there is no draft, and fails with `Busy` if that has a writer.
   */
  resumeDraft(): Promise<Draft<E, C> | null>;
  /** Reads the draft, or `null` if there is none. */
  draft(): Promise<DraftState<C> | null>;
  /** Gives the draft or `null`, and again whenever that changes. It fails with `Deleted`. */
  followDraft(options?: Abortable): AsyncIterableIterator<DraftChange<C> | null>;
  /** Hashes a file of up to 1 GiB, so that an event can refer to it. This stores nothing. */
  prepareAttachment(data: Blob | BufferSource, options?: AttachmentOptions): Promise<Attachment>;
  /** Reads an attachment, or `null`. If it doesn't match its hash, that fails with `Unreadable`. */
  attachment(hash: string): Promise<Blob | null>;
  /** Lists the attachments, in order of hash. */
  attachments(): Promise<StoredAttachment[]>;
  /** Reads the session's info, or `null` if there is no such session. */
  info(): Promise<SessionInfo | null>;
  /** Reads a document, or `null` if there is none of that name. */
  document<T = unknown>(name: string): Promise<SessionDocument<T> | null>;
  /** Reads every document, in order of name. */
  documents(): Promise<SessionDocument[]>;
  /**
   * Fills the session, which must have no records unless `replace` is set, from JSON Lines: whole or
   * not at all. Each line becomes one event, unchanged. A logkeel log keeps its times and turns. The
   * file may also be UTF-16, one JSON array of objects, or pretty-printed objects. An archive is
   * refused: the store's `import` takes that.
   */
  import(file: ByteSource | AsyncIterable<Uint8Array>, options?: ImportOptions): Promise<Imported>;
  /** Checks this session alone, as the store's `check` does. It fails with `NotFound` if there is none. */
  check(): Promise<Checkup>;
  /**
   * Makes a damaged session readable again, in one commit. Every good record stays under its own
   * `seq`, cursors before the damage hold, and the original bytes are kept. A damaged document or
   * attachment is moved aside, and damaged info is begun anew, with no owner or TTL.
   */
  repair(options?: RepairOptions): Promise<Repaired>;
  /** Removes the session, and tells whether there was one. This handle can then start it anew. */
  delete(): Promise<boolean>;
}

/** Options of a fork. */
export interface ForkOptions {
  /** Ends the fork with this record, which may be inside a batch, instead of with the last. */
  at?: Cursor | number | undefined;
  /** Fields of the fork's info to change. */
  info?: InfoChange | undefined;
}

/** What a trim keeps. */
export interface TrimOptions {
  /** At most this many records. */
  records?: number | undefined;
  /** The records whose stored lines fit in this many bytes. */
  bytes?: number | undefined;
  /** The records from the first that is no more than this many seconds old. */
  age?: number | undefined;
}
