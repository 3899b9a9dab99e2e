import type { InfoChange } from "./info.js";
import type { AppendOptions, Cursor, SetAside } from "./log.js";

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

/** What to write in one commit: all of it, or none. */
export interface Update<E = unknown> extends AppendOptions {
  /** Events to append. */
  events?: readonly E[] | undefined;
  /** Fields of the info to change. */
  info?: InfoChange | undefined;
  /** Documents to write or remove, by name. */
  documents?: Readonly<Record<string, DocumentChange>> | undefined;
  /** The hashes of attachments to remove. Nothing else removes one before its session. */
  detach?: readonly string[] | undefined;
}

/** The option of an update or a rewind that appends several turns in its one commit. */
export interface WithTurns<E = unknown> {
  /** Events to append after `events`, in groups that each start a turn. */
  turns?: readonly (readonly E[])[] | undefined;
}

/** The acknowledgement of an update. */
export interface Updated {
  /** The cursor of the log's last record. */
  cursor: Cursor;
  /** The time that its records got, in epoch seconds. */
  ts: number;
  /** The version of every document that it wrote. A retry has none, since others may have written them since. */
  version: number | null;
  /** The torn tail that it found and moved out of the log. */
  setAside: SetAside | null;
}
