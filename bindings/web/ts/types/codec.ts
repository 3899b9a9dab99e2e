import type { Cursor, Damage, LogRecord } from "./log.js";

/** The log format, as pure functions over bytes. Events go in and come out as their JSON text. */
export interface Codec {
  /** An encoder for a new log, or for what follows the record with this cursor. */
  encoder(after?: Cursor): Encoder;
  /** A decoder for a log from its first byte. */
  decoder(): Decoder;
  /**
   * Decodes the last bytes of a log, which start at `offset` in it and may be cut at either edge.
   * Unless `offset` is 0, everything up to the first newline is dropped as a partial record.
   */
  decodeTail(tail: Uint8Array, offset: number): DecodedTail;
  /** Finds where a whole log really ends. */
  recover(log: Uint8Array): {
    /** The cursor of its last good record. */
    cursor: Cursor;
    /** How many of its bytes stay. Any after them are a torn tail. */
    committed: number;
    /** The encoder whose bytes go at `committed`. */
    encoder: Encoder;
  };
  /** The offset just after a record in a whole log. Throws `StaleCursor` for another history. */
  seek(log: Uint8Array, after: Cursor | number): number;
  /** Whether a file whose first 512 bytes are `start` is an archive, even a cut or altered one. */
  isArchive(start: Uint8Array): boolean;
  /** Throws `InvalidId`, naming the cause, unless `id` is a session ID. */
  validateSessionId(id: string): void;
  /** Turns any text into a session ID. Different texts give different IDs. */
  sessionIdFromText(text: string): string;
}

/** Turns events into the next lines of a log. */
export interface Encoder {
  /** Encodes events as one batch, at `ts` in epoch seconds, and returns the last one's cursor. */
  push(events: readonly string[], ts: number): Cursor;
  /** Takes the bytes encoded since the last call. */
  take(): Uint8Array;
}

/** Decodes a log from chunks of any size. */
export interface Decoder {
  /** Takes the next bytes, and returns what they complete. */
  push(chunk: Uint8Array): Decoded;
  /** Ends the log. An unterminated last line now counts if it is a complete JSON object. */
  finish(): Decoded;
}

/** What some bytes of a log held. */
export interface Decoded {
  /** The good records. */
  records: LogRecord<string>[];
  /** The damage among them. */
  damage: Damage[];
  /** How many bytes of torn tail were left out. Only `finish` can tell. */
  torn: number;
}

/** What the last bytes of a log held. */
export interface DecodedTail extends Omit<Decoded, "torn"> {
  /** Whether anything was left out, before the records or after them. */
  truncated: boolean;
  /** The last line, if it has no newline yet. It is never among the records. */
  unterminated: Uint8Array;
}
