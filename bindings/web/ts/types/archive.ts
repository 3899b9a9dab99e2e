import type { Cursor } from "./log.js";

/** What to export. */
export interface ExportOptions {
  /**
   * Only these sessions, instead of the whole store with its actors and namespaces. With `after`, which is where a
   * copy of the session ends, only what it has gained since.
   */
  sessions?:
    | readonly (
        | string
        | {
            /** The session's ID. */
            id: string;
            /** Where the copy ends. */
            after?: Cursor | number | undefined;
          }
      )[]
    | undefined;
  /** Keeps the `env` of spawn configs, which is otherwise left out. */
  secrets?: boolean | undefined;
}

/** How to import an archive. */
export interface ArchiveImportOptions {
  /** Makes each session and actor that the archive holds whole just what it is there. */
  replace?: boolean | undefined;
  /** Stores the archive's one session under this ID. */
  id?: string | undefined;
}

/** The result of importing an archive. */
export interface ImportedArchive {
  /** The sessions, in the archive's order. */
  sessions: ImportedSession[];
  /** How many actors it held. */
  actors: number;
}

/** What an import did to a session. The last member stands for those that later versions add. */
export type ImportOutcome = "created" | "updated" | "replaced" | "unchanged" | `(${string})`;

/** One session of an imported archive. */
export interface ImportedSession {
  /** Its ID. */
  id: string;
  /** The namespace that the archive had it in, if any. */
  namespace?: string;
  /** What happened to it. */
  outcome: ImportOutcome;
  /** How many records it gained. */
  added: number;
  /** Its last record, which the next export can start after. */
  cursor: Cursor;
}
