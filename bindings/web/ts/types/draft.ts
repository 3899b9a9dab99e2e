import type { Cursor } from "./log.js";
import type { Update, Updated } from "./update.js";

/**
 * The one writer of a session's draft: the answer being streamed. If its tab closes or reloads, the
 * draft stays, and is interrupted.
 */
export interface Draft<E = unknown, C = unknown> {
  /** The session's last record when the draft was started. */
  readonly after: Cursor;
  /**
   * Adds a chunk. There is no need to await it: it is stored in the background, with relaxed
   * durability. Awaiting it is the same as a `flush`.
   *
   * If storing fails, the next `write` throws that, or the next `flush` or `commit` rejects with it,
   * and does nothing else. The chunks are kept, and the `write` or `flush` after it tries again.
   */
  write(chunk: C): PromiseLike<void>;
  /** Resolves once every chunk is stored. */
  flush(): Promise<void>;
  /**
   * Appends the final events and removes the draft, in one commit. If it fails, the draft goes on.
   * If the record that it came `after` was rewound or replaced, it fails with `StaleCursor`, unless it
   * is given an `expect`.
   */
  commit(events: readonly E[], change?: Omit<Update<E>, "events">): Promise<Updated>;
  /** Removes the draft and appends nothing. */
  discard(): Promise<void>;
  /** Stores every chunk and lets the draft go, which leaves it interrupted even if that fails. */
  release(): Promise<void>;
}

/** Whether a draft has a writer. */
export type DraftStatus = "running" | "interrupted";

/** A session's draft. */
export interface DraftState<C = unknown> {
  /** Tells it from the session's earlier and later drafts. */
  id: string;
  /** Whether it has a writer, in any tab or worker. */
  state: DraftStatus;
  /** The session's last record when it was started. */
  after: Cursor;
  /** Its chunks, oldest first. */
  chunks: C[];
  /** How many bytes follow the last sound chunk. A crash can leave some, and resuming drops them. */
  torn: number;
}

/** A draft as its follower sees it. */
export interface DraftChange<C = unknown> extends DraftState<C> {
  /** The last of its `chunks`: those that the follower was not given before. */
  added: C[];
}
