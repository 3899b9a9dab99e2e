import type { LogkeelError } from "./error.js";

/**
 * A record's `seq` and checksum, like `7-1a2b3c4d`. It names the whole history up to that record,
 * holds on any copy of the log, and fits a URL or a `Last-Event-ID`.
 */
export type Cursor = string;

/** Where to get the WebAssembly module. */
export interface LoadOptions {
  /** Its URL, bytes or compiled form. By default it is fetched from beside this package's code. */
  wasm?: string | URL | BufferSource | WebAssembly.Module | undefined;
}

/** Options of `openStore`. */
export interface StoreOptions extends LoadOptions {
  /** What an acknowledged write survives: a power cut (`strict`, the default) or a killed tab. */
  durability?: "strict" | "relaxed" | undefined;
  /** Makes every write fail with `ReadOnly`. */
  readOnly?: boolean | undefined;
}

/** A set of sessions whose events are of type `E`. The type is not checked at run time. */
export interface Store<E = unknown> {
  /**
   * A handle on a session, which need not exist yet. Throws `InvalidId` unless the ID is 1 to 200
   * of `A-Z a-z 0-9 _ -`.
   */
  session(id: string): Session<E>;
  /** Lists the sessions, most recently active first. */
  list(options?: ListOptions): Promise<Listing>;
  /** Waits for the writes made so far, and closes the connection. Further use opens it again. */
  close(): Promise<void>;
}

/**
 * A handle on one session. Any number of tabs and workers may write to it at once.
 *
 * Writes apply in call order even if they are not awaited, and reads come after earlier writes.
 * A handle that has seen the session fails with `Deleted` once someone else removes it.
 */
export interface Session<E = unknown> {
  /** The session's ID. */
  readonly id: string;
  /** The same handle, with each event as its JSON text: big integers and `1.0` stay as they are. */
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
  /**
   * Fills the session, which must have no records, from JSON Lines: whole or not at all. Each line
   * becomes one event, unchanged. A logkeel log keeps its events, times and cursors.
   */
  import(file: Blob | ReadableStream<Uint8Array>): Promise<Imported>;
  /** Removes the session, and tells whether there was one. This handle can then start it anew. */
  delete(): Promise<boolean>;
}

/** Options of an append. */
export interface AppendOptions {
  /** Appends only if this is the last record, and fails with `Conflict` if not. 0 expects none. */
  expect?: Cursor | number | undefined;
  /** The records' time in epoch seconds, instead of the present. */
  ts?: number | undefined;
}

/** The acknowledgement of an append. */
export interface Receipt {
  /** The number of the last record appended. */
  seq: number;
  /** The time that the records got, in epoch seconds. */
  ts: number;
  /** The cursor of the last record appended. */
  cursor: Cursor;
  /** The torn tail that this append found and moved out of the log, and where it is kept. */
  setAside: { bytes: number; path: string } | null;
}

/** Options of a read. */
export interface ReadOptions {
  /**
   * Starts after this record, and fails with `StaleCursor` if its history is not the session's. A
   * bare `seq` is not checked.
   */
  after?: Cursor | number | undefined;
  /** Reads at most this many records. */
  limit?: number | undefined;
  /** Passes over damage and lists it in the page, instead of failing with `Damaged`. */
  salvage?: boolean | undefined;
}

/** Options of a tail. With both bounds set, the tighter one applies. */
export interface TailOptions {
  /** Reads at most this many records. */
  limit?: number | undefined;
  /** Reads only the records whose stored lines fit in this many bytes, from 1 to 16 MiB. */
  bytes?: number | undefined;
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

/** The result of an import. */
export interface Imported {
  /** How many records it made. */
  records: number;
  /** The cursor of the last. */
  cursor: Cursor;
  /** How many bytes were left out because the file stops in the middle of a record. */
  torn: number;
}

/** Options of a listing. */
export interface ListOptions {
  /** Lists at most this many sessions. */
  limit?: number | undefined;
  /** Goes on from an earlier page's `next`. */
  after?: string | null | undefined;
}

/** One page of the session list. */
export interface Listing {
  /** The sessions, most recently active first, then by ID. */
  items: SessionSummary[];
  /** What to pass as `after` for the next page, if the limit left any out. */
  next: string | null;
}

/** A session in the list. */
export interface SessionSummary {
  /** Its ID, or its name in storage if damage hides the ID. */
  id: string;
  /** How many records it has. */
  records: number;
  /** The size of its log. */
  bytes: number;
  /** When it was created, in epoch seconds, if that is known. */
  created: number | null;
  /** The time of its last record, or else of its creation. */
  lastActive: number;
  /** The cursor of its last record. */
  cursor: Cursor;
  /** What kept it from being read in full. */
  error: LogkeelError | null;
}
