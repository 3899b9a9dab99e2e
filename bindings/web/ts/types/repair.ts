import type { Cursor, Damage } from "./log.js";

/** What a check found in one session, or in one actor. */
export interface Checkup {
  /** The session's ID. `null` for an actor, and for a session whose damaged info alone had its ID. */
  session: string | null;
  /** The namespace that it is in, if the check was of the root and found it in one. */
  namespace?: string;
  /** Its name in storage. */
  folder: string;
  /** Whether nothing is damaged. */
  sound: boolean;
  /** How many good records it has. */
  records: number;
  /** How many bytes of torn tail follow them. That is not damage. */
  torn: number;
  /** The damage in its log, up to 10,000 places. */
  damage: Damage[];
  /** The names in storage of its info, documents, attachments, branches and sync state that are damaged. */
  unreadable: string[];
  /** In a folder: files that logkeel didn't write and that may hold data, if any. */
  strays?: string[];
}

/** Options of a repair. */
export interface RepairOptions {
  /** Only tells what it would do. */
  dryRun?: boolean | undefined;
  /** The `seq` of each line to keep though its checksum is wrong, since it was edited on purpose. */
  accept?: readonly number[] | undefined;
}

/** The result of a repair. */
export interface Repaired {
  /** The session as it was. If that is sound, nothing was done. */
  found: Checkup;
  /** The numbers that no good record has. Appends don't use them again. */
  lost: {
    /** The first `seq` of a run. */
    first: number;
    /** Its last. */
    last: number;
  }[];
  /**
   * The records that were kept though nothing vouches for them: each is well-formed, but has no
   * checksum, or has lost the line that its checksum follows from.
   */
  unverified: number[];
  /** The last record whose cursor still holds. */
  intactThrough: Cursor;
  /** The names in storage of the original bytes. A dry run has none. */
  originals: string[];
}
