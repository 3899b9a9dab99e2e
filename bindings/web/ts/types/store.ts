import type { Agent } from "./actor.js";
import type { Listing, ListOptions } from "./info.js";
import type { Session } from "./session.js";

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
  /**
   * Where it is kept: in IndexedDB (the default), in memory for as long as this `Store` lives,
   * nowhere (`discard`, where every write succeeds), or not at all (`refuse`, where every operation
   * fails with `Unsupported`).
   */
  backend?: "indexeddb" | "memory" | "discard" | "refuse" | undefined;
}

/** A set of sessions whose events are of type `E`. The type is not checked at run time. */
export interface Store<E = unknown> {
  /**
   * A handle on a session, which need not exist yet. Throws `InvalidId` unless the ID is 1 to 200
   * of `A-Z a-z 0-9 _ -`.
   */
  session(id: string): Session<E>;
  /** Lists the sessions, most recently active first. */
  list<T = unknown>(options?: ListOptions): Promise<Listing<T>>;
  /** What an agent knows of its actors. A session with an actor and no agent belongs to `""`. */
  agent(name: string): Agent;
  /**
   * Removes the sessions that have been idle for longer than their TTL, and counts them. One that is
   * written meanwhile stays. Nothing expires unless this is called.
   */
  removeExpired(): Promise<number>;
  /** Whether the backend offers a group of operations. The others fail with `Unsupported`. */
  supports(capability: Capability): boolean;
  /** Waits for the writes made so far, and closes the connection. Further use opens it again. */
  close(): Promise<void>;
}

/** A group of operations that a backend may lack. */
export type Capability =
  "events" | "info" | "documents" | "listing" | "expiry" | "facts" | "relationships" | "erasure";
