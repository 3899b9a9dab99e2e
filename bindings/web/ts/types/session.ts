import type { InfoChange, SessionDocument, SessionInfo } from "./info.js";
import type {
  AppendOptions,
  Cursor,
  Imported,
  Page,
  ReadOptions,
  Receipt,
  TailOptions,
} from "./log.js";

/**
 * A handle on one session. Any number of tabs and workers may write to it at once.
 *
 * Writes apply in call order even if they are not awaited, and reads come after earlier writes.
 * A handle that has seen the session fails with `Deleted` once someone else removes it.
 */
export interface Session<E = unknown> {
  /** The session's ID. */
  readonly id: string;
  /** The same handle, with events and documents as JSON text: big integers and `1.0` stay as they are. */
  readonly raw: Session<string>;
  /** Appends one event, creating the session if need be. It resolves once that is committed. */
  append(event: E, options?: AppendOptions): Promise<Receipt>;
  /** Appends events as a batch, which becomes visible whole or not at all. */
  appendAll(events: readonly E[], options?: AppendOptions): Promise<Receipt>;
  /** Reads records, oldest first: all of them, unless options say otherwise. */
  read(options?: ReadOptions): Promise<Page<E>>;
  /** Reads a page at a time, in bounded memory. The records before any damage come first. */
  stream(options?: ReadOptions): AsyncIterableIterator<Page<E>>;
  /** Reads the last records, oldest first: 100 of them, unless options say otherwise. */
  tail(options?: TailOptions): Promise<Page<E>>;
  /** Writes events, info and documents in one commit, creating the session if need be. */
  update(change: Update<E>): Promise<Updated>;
  /**
   * Replaces the whole history, atomically. The numbering goes on, and every cursor on an old record
   * becomes stale. Info and documents stay, and can change in the same commit.
   */
  replace(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated>;
  /**
   * Removes the oldest records until every bound holds, and counts them. Where turns are marked, it
   * removes whole turns and never the last. Otherwise it keeps at least the last record. Reading
   * after a cursor whose next record is gone fails with `Trimmed`.
   */
  trim(options: TrimOptions): Promise<number>;
  /** Reads the session's info, or `null` if there is no such session. */
  info(): Promise<SessionInfo | null>;
  /** Reads a document, or `null` if there is none of that name. */
  document<T = unknown>(name: string): Promise<SessionDocument<T> | null>;
  /** Reads every document, in order of name. */
  documents(): Promise<SessionDocument[]>;
  /**
   * Fills the session, which must have no records unless `replace` is set, from JSON Lines: whole or
   * not at all. Each line becomes one event, unchanged. A logkeel log keeps its times and turns.
   */
  import(
    file: Blob | ReadableStream<Uint8Array>,
    options?: { replace?: boolean | undefined },
  ): Promise<Imported>;
  /** Removes the session, and tells whether there was one. This handle can then start it anew. */
  delete(): Promise<boolean>;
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

/** What to write in one commit: all of it, or none. */
export interface Update<E = unknown> extends AppendOptions {
  /** Events to append. */
  events?: readonly E[] | undefined;
  /** Fields of the info to change. */
  info?: InfoChange | undefined;
  /** Documents to write or remove, by name. */
  documents?: Readonly<Record<string, DocumentChange>> | undefined;
}

/** A document to write, or to remove. */
export type DocumentChange = (
  | {
      /** Its new content. */
      value: unknown;
      /** The place in the log that it was taken at; `"end"` is the end as this update leaves it. */
      at?: Cursor | number | undefined;
    }
  | {
      /** Removes it, if there is one. */
      remove: true;
    }
) & {
  /** Fails the update with `VersionConflict` unless it has this version now. 0 means absent. */
  ifVersion?: number | undefined;
};

/** The acknowledgement of an update. */
export interface Updated {
  /** The cursor of the log's last record. */
  cursor: Cursor;
  /** The version of every document that it wrote. */
  version: number;
  /** The torn tail that it found and moved out of the log, and where it is kept. */
  setAside: Receipt["setAside"];
}
