import { bytes, cursor, eventTexts, number, text } from "./boundary.js";
import { call, type Held } from "./core.js";
import { load, withPart } from "./load.js";
import type { Cursor, Damage, LogRecord } from "./types/log.js";
import type { LoadOptions } from "./types/store.js";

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

/** Loads the codec. It needs no IndexedDB. */
export async function loadCodec(options: LoadOptions = {}): Promise<Codec> {
  await load(options);
  return withPart("tools", () => codec);
}

function wrapEncoder(encoder: Held<"encoder">): Encoder {
  return {
    push: (events, ts) =>
      call("encode", encoder, eventTexts(events, true), number(ts, "ts") ?? NaN),
    take: () => call("encoded", encoder),
  };
}

const codec: Codec = {
  encoder: (after) => wrapEncoder(call("encoder", null, cursor(after))),
  decoder() {
    const decoder = call("decoder", null);
    return {
      push: (chunk) => JSON.parse(call("decode", decoder, bytes(chunk))) as Decoded,
      finish: () => JSON.parse(call("decodeEnd", decoder)) as Decoded,
    };
  },
  decodeTail(tail, offset) {
    const json = call("decodeTail", null, bytes(tail), number(offset, "offset") ?? NaN);
    const window = JSON.parse(json) as Omit<DecodedTail, "unterminated"> & { unterminated: number };
    return { ...window, unterminated: tail.slice(tail.length - window.unterminated) };
  },
  recover: (log) => ({
    ...(JSON.parse(call("recover", null, bytes(log))) as { cursor: Cursor; committed: number }),
    encoder: wrapEncoder(call("encoderAtEnd", null, bytes(log))),
  }),
  seek: (log, after) => Number(call("seek", null, bytes(log), cursor(after) ?? "")),
  isArchive: (start) => call("isArchive", null, bytes(start)),
  validateSessionId(id) {
    call("validateSessionId", null, text(id, "a session ID", "InvalidId"));
  },
  sessionIdFromText: (value) =>
    call("sessionIdFromText", null, text(value, "the text", "InvalidArgument")),
};
