import type { Durability, ImportOutcome, LogkeelError, Store } from "logkeel" with {
  "resolution-mode": "import",
};

/** Options of `openStore`. */
export interface NodeStoreOptions {
  /** What an acknowledged write survives: a power cut (`strict`, the default) or a killed process (`relaxed`). */
  durability?: Durability | undefined;
  /** Makes every write fail with `ReadOnly`. */
  readOnly?: boolean | undefined;
  /** How many seconds an operation waits for other writers, or for a database. The default is 10. */
  timeout?: number | undefined;
}

/** One file that `scan` has something to say of. */
export type Found = Source | SkippedFile | FailedFile;

/** A file that becomes one session, with what is stored beside it. A download or a database becomes many. */
export interface Source {
  /** It can be imported. */
  kind: "source";
  /** The file. */
  path: string;
  /** Which program wrote it, such as `claude-code`, `codex`, `pi` or plain `jsonl`. */
  format: string;
  /** Its size. */
  bytes: number;
  /**
   * Imports it, whole or not at all. If it was imported before, only what is new is added. If it was rewritten
   * since, this fails with `Diverged`. The source is only read.
   */
  import<E, C>(store: Store<E, C>, options?: SourceImportOptions): Promise<ImportedSource>;
}

/** A file that is left out. */
export interface SkippedFile {
  /** It holds no session. */
  kind: "skipped";
  /** The file. */
  path: string;
  /** Why it is left out. */
  reason: string;
}

/** A file or a folder that could not be read. */
export interface FailedFile {
  /** It may hold a session. */
  kind: "failed";
  /** The file or the folder. */
  path: string;
  /** What went wrong. */
  error: LogkeelError;
}

/** How to import a source. */
export interface SourceImportOptions {
  /** The session. By default it is the source's own ID, or one made from it if that can't be used or is taken. */
  id?: string | undefined;
  /** Replaces the copy of a source that was rewritten, or what the session given by `id` holds. */
  replace?: boolean | undefined;
  /** Leaves out lines that are not JSON or are damaged, with a warning, instead of failing. */
  skipBadLines?: boolean | undefined;
}

/** What importing a source did. */
export interface ImportedSource {
  /** The session's ID. */
  id: string;
  /** What happened to it. */
  outcome: ImportOutcome;
  /** How many records the source has. */
  records: number;
  /** How many of them were stored now. */
  added: number;
  /** What the user should know, though nothing failed. */
  warnings: string[];
  /** The same for each further session, if the source is a download or a database. */
  others: ImportedSource[];
}
