import type { Attachment } from "./attachment.js";

/**
 * A record's `seq` and checksum, like `7-1a2b3c4d`. It names the whole history up to that record,
 * holds on any copy of the log, and fits a URL or a `Last-Event-ID`.
 */
export type Cursor = string;

/** Options of an append. */
export interface AppendOptions {
  /** Appends only if this is the last record, and fails with `Conflict` if not. 0 expects none. */
  expect?: Cursor | number | undefined;
  /** The records' time in epoch seconds, instead of the present. */
  ts?: number | undefined;
  /** Marks the first record as the start of a turn: a user's message, with all that answers it. */
  turn?: boolean | undefined;
  /**
   * Makes it safe to repeat. If one of the last 1,000 records was appended with this key, nothing is
   * stored. The same events get the first result, whatever `expect` says, and others fail with
   * `KeyReused`. A key goes with its record in a trim or a rewind.
   */
  key?: string | undefined;
  /** Attachments to store in the same commit. */
  attachments?: readonly Attachment[] | undefined;
}

/** A file to take in. */
export type ByteSource = Blob | BufferSource | ReadableStream<Uint8Array>;

/** Options of what goes on until it is stopped. */
export interface Abortable {
  /** Ends the iteration, with no error. */
  signal?: AbortSignal | undefined;
}

/** Options of a search. */
export interface SearchOptions extends Abortable {
  /** Looks in the branches too. A session's hits there come after those in its log. */
  branches?: boolean | undefined;
}

/** Options of a follower. */
export type FollowOptions = Pick<ReadOptions, "after" | "limit"> & Abortable;

/** The acknowledgement of an append. */
export interface Receipt {
  /** The number of the last record appended. */
  seq: number;
  /** The time that the records got, in epoch seconds. */
  ts: number;
  /** The cursor of the last record appended. */
  cursor: Cursor;
  /** The torn tail that this append found and moved out of the log. */
  setAside: SetAside | null;
}

/** Bytes that a crash left at the end of a log. They are kept until the session is deleted. */
export interface SetAside {
  /** How many. */
  bytes: number;
  /** Their name in storage. */
  path: string;
}

/** Options of a read. */
export interface ReadOptions {
  /**
   * Starts after this record, and fails with `StaleCursor` if its history is not the session's. A
   * bare `seq` is not checked.
   */
  after?: Cursor | number | undefined;
  /** Reads the history that ends in the branch with this ID, instead of the live one. */
  branch?: Cursor | undefined;
  /** Reads at most this many records. */
  limit?: number | undefined;
  /** Passes over damage and lists it in the page, instead of failing with `Damaged`. */
  salvage?: boolean | undefined;
}

/** Options of a tail. With several bounds set, the tightest one applies. */
export interface TailOptions {
  /** Reads at most this many records. */
  limit?: number | undefined;
  /** Reads only the records whose stored lines fit in this many bytes, from 1 to 16 MiB. */
  bytes?: number | undefined;
  /**
   * Reads at most this many whole turns, within the other bounds and 16 MiB. So a model's context
   * never begins between a tool call and its result. The records before the first mark count as one.
   */
  turns?: number | undefined;
  /** Reads the history that ends in the branch with this ID, instead of the live one. */
  branch?: Cursor | undefined;
  /** Ends just before this record. To page backward, pass the first cursor of the last page. */
  before?: Cursor | number | undefined;
  /** Passes over damage and lists it in the page, instead of failing with `Damaged`. */
  salvage?: boolean | undefined;
}

/** One stored event. */
export interface LogRecord<E = unknown> {
  /** Its number in the session, from 1. */
  seq: number;
  /** Its time, in epoch seconds. */
  ts: number;
  /** The cursor to read on from. */
  cursor: Cursor;
  /** The event. */
  event: E;
  /** Present if it was marked as the start of a turn. */
  turn?: true;
  /** Present if records just before it were lost to damage that has been repaired: how many. */
  gap?: number;
}

/** The result of a read or a tail. */
export interface Page<E = unknown> {
  /** The records, oldest first. */
  records: LogRecord<E>[];
  /** Where to read on from: the last record's cursor, or the place reached if there is none. */
  cursor: Cursor;
  /** Whether the session exists. A missing one reads as empty. */
  exists: boolean;
  /** Whether a bound or a torn tail left something out. */
  truncated: boolean;
  /**
   * Whether a tail by turns stopped at one that doesn't fit its bounds. If that is the last turn,
   * there are no records.
   */
  oversizedTurn: boolean;
  /** How many bytes of torn tail follow the log's last record. */
  torn: number;
  /** The damage that a salvage read passed over. */
  damage: Damage[];
}

/** A bad line, or a gap before a good one. */
export interface Damage {
  /** Where the line starts, in bytes. */
  offset: number;
  /** Its line number, if reading began at the start of the log. */
  line: number | null;
  /** The `seq` of the last good record before it, or 0. */
  after: number;
  /** What is wrong, in words. */
  cause: string;
}

/** How to import JSON Lines. */
export interface ImportOptions {
  /** Replaces the session's records, instead of failing with `AlreadyExists` if it has some. */
  replace?: boolean | undefined;
  /** Leaves out lines that are not JSON or are damaged, and lists them, instead of failing. */
  skipBadLines?: boolean | undefined;
}

/** The result of an import. */
export interface Imported {
  /** How many records it made. */
  records: number;
  /** The cursor of the last. */
  cursor: Cursor;
  /** How many bytes were left out because the file stops in the middle of a record. */
  torn: number;
  /** The bad lines that it was asked to pass over. */
  skipped: Skipped;
}

/** The bad lines that an import was asked to pass over. */
export interface Skipped {
  /** How many. */
  count: number;
  /** The first 100. */
  first: {
    /** Its number in the file, from 1. */
    line: number | null;
    /** What is wrong, in words. */
    cause: string;
  }[];
}
