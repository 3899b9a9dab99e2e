import type { LogkeelError } from "../types/error.js";
import type { Cursor } from "../types/log.js";
import type { Store } from "../types/store.js";

/** Where the hub is, and what to sync with it. */
export interface SyncOptions {
  /** The URL at which a `syncHandler` or `logkeel serve` answers. */
  url: string | URL;
  /** Headers for each request, such as `Authorization`. A function is called for each, so it can renew a token. */
  headers?: HeadersInit | (() => HeadersInit | Promise<HeadersInit>) | undefined;
  /** Used in place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Stops it. What was synced by then stays synced. */
  signal?: AbortSignal | undefined;
  /** How many seconds one request may take. The default is 120, and a request has at most 4 MiB. */
  timeout?: number | undefined;
  /** Syncs only these sessions, and no actor. */
  sessions?: readonly string[] | undefined;
  /** Of the sessions that this store lacks, takes only those among this many of the hub's most recently active. */
  newest?: number | undefined;
  /** Syncs the `env` of spawn configs too. The hub must allow that. */
  secrets?: boolean | undefined;
}

/** Options of a single round. */
export interface RoundOptions extends SyncOptions {
  /** Only counts what it would send and receive. */
  dryRun?: boolean | undefined;
}

/** What a round did. */
export interface SyncReport {
  /** How many sessions and actors it changed on the hub. */
  sent: number;
  /** How many it changed here. */
  received: number;
  /** How many records the hub gained. */
  recordsSent: number;
  /** How many records this store gained. */
  recordsReceived: number;
  /** How many erasures it passed on, in either direction. */
  erasures: number;
  /** What this store had, where both sides had changed the same thing and the hub's stayed. */
  conflicts: SyncConflict[];
  /** The sessions and actors that it could not sync. They held up no other, and later rounds try them again. */
  problems: SyncProblem[];
  /** The sessions' IDs and actors' folders that it left for later: a draft was running, they kept changing, or storage failed. */
  deferred: string[];
  /** How many sessions and actors it has found that may differ. */
  total: number;
  /** How many of those it is done with. */
  done: number;
}

/** Something that both sides changed. The hub's is in force on both, and this is what this store had. */
export interface SyncConflict {
  /** The session's ID, unless it is about an actor. */
  session: string | null;
  /** The actor's name, if it is about one. */
  actor: string | null;
  /** `records`, `info`, `custom`, `tag`, `document`, `env`, `attachment`, `fact` or `relationship`. */
  kind: string;
  /** The name of the field, the document or the like. The field `owner` is the agent and the actor together. */
  name: string;
  /** This store's value, or `null` if it had removed that. */
  value: unknown;
  /** For a document, the name of the copy that keeps this store's value. */
  copy: string | null;
  /** For records, the ID of the branch that has this store's. */
  branch: Cursor | null;
}

/** A session or an actor that is damaged on one side, or that a side refused. */
export interface SyncProblem {
  /** The session's ID, if it is a session and that is known. */
  session: string | null;
  /** Its name in storage. */
  folder: string;
  /** Why. */
  error: LogkeelError;
}

/** How things stand with a store that is being kept in step. */
export interface SyncStatus {
  /**
   * `syncing` while a round is under way or sessions are deferred, and `synced` after one. `offline` if the hub
   * gives no answer, and `failed` if it refuses, as it does a user who must sign in. Both are tried again.
   */
  state: "syncing" | "synced" | "offline" | "failed";
  /** Whether this tab or process does the work. In a browser the others show its status, without the details. */
  leader: boolean;
  /** What the round has done so far. No report with a conflict or a problem is passed over. */
  report?: SyncReport;
  /** Why it is `offline` or has `failed`. */
  error?: LogkeelError;
  /** When the next attempt is due, in epoch seconds. */
  retryAt?: number;
}

/** The store that a request may reach, and the account that the hub states for it. */
export interface HubStore<E = unknown, C = unknown> {
  /** The store. */
  store: Store<E, C>;
  /**
   * A device is bound to the first account that it meets, and sends nothing to another. The default is that
   * of the store's namespace. So give one if each user has a store that is no namespace.
   */
  account?: string | undefined;
}

/** Options of a hub. */
export interface HubOptions {
  /** Lets the `env` of spawn configs travel, for devices that ask for that. */
  secrets?: boolean | undefined;
  /** Gets each failure of the hub's own storage, of which the device is told only the code. The default logs it. */
  onError?: ((error: LogkeelError) => void) | undefined;
}
