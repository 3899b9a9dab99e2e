import type { Agent, Erased } from "./actor.js";
import type { ExportOptions, ImportedArchive, ArchiveImportOptions } from "./archive.js";
import type { Capability } from "./capability.js";
import type { Hit, Listing, ListOptions, SessionFilter } from "./info.js";
import type { Abortable, ByteSource, SearchOptions } from "./log.js";
import type { Checkup } from "./repair.js";
import type { Session } from "./session.js";

/** The name of a wasm file in the package's `dist`. Later versions may divide the wasm otherwise. */
export type WasmFile = `${string}.wasm`;

/** A file's URL, bytes or compiled form. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

/** Where to get the wasm. */
export interface LoadOptions {
  /** Gives each file when it is needed. By default they are fetched from beside this package's code. */
  wasm?: ((file: WasmFile) => WasmSource | Promise<WasmSource>) | undefined;
}

/** What an acknowledged write survives: a power cut (`strict`) or a killed tab (`relaxed`). */
export type Durability = "strict" | "relaxed";

/** Options of `openStore`. */
export interface StoreOptions extends LoadOptions {
  /** The default is `strict`. */
  durability?: Durability | undefined;
  /** Makes every write fail with `ReadOnly`. */
  readOnly?: boolean | undefined;
  /**
   * How many seconds an operation waits for other tabs and workers before it fails with `Timeout`,
   * having changed nothing. The default is 10.
   */
  timeout?: number | undefined;
  /**
   * Where it is kept: in IndexedDB (the default), in memory for as long as this `Store` lives,
   * nowhere (`discard`, where every write succeeds), or not at all (`refuse`, where every operation
   * fails with `Unsupported`).
   */
  backend?: "indexeddb" | "memory" | "discard" | "refuse" | undefined;
}

/** A set of sessions with events of type `E` and draft chunks of type `C`, unchecked at run time. */
export interface Store<E = unknown, C = unknown> {
  /**
   * A handle on a session, which need not exist yet. Throws `InvalidId` unless the ID is 1 to 200
   * of `A-Z a-z 0-9 _ -`.
   */
  session(id: string): Session<E, C>;
  /**
   * A handle on the session of any text, such as an address or another program's ID. Different texts
   * give different sessions, and so a text that is an ID doesn't give the session of that ID.
   */
  sessionFromText(text: string): Session<E, C>;
  /**
   * A whole store inside this one, such as one user's. Its name may be any text. Nothing in it sees anything
   * outside it, and its operations cost only what it holds. It shares this store's connections and options.
   *
   * Its first write creates it. The first namespace raises the store to format 2, which version 1.0 refuses.
   * A namespace has no namespaces, so on one this throws `InvalidArgument`.
   */
  namespace(name: string): Store<E, C>;
  /** Lists the names of the namespaces, in order. One whose name was lost to damage is left to `check`. */
  namespaces(): Promise<string[]>;
  /**
   * Removes a namespace and all that is in it, in one step, and tells whether there was one. Handles that
   * have seen it then fail with `Deleted`. A new handle starts it anew.
   */
  removeNamespace(name: string): Promise<boolean>;
  /** Lists the sessions, most recently active first. */
  list<T = unknown>(options?: ListOptions): Promise<Listing<T>>;
  /** Gives the list, and again whenever it differs. A consumer that is slow gets only the latest. */
  followList<T = unknown>(options?: ListOptions & Abortable): AsyncIterableIterator<Listing<T>>;
  /**
   * Finds `text` in titles and in events' string values, ignoring case, in bounded memory. Hits come
   * in the order of the list and then of the log, at most one for each record. Damage hides no other
   * hit: the first that it passed over is thrown at the end.
   */
  search(text: string, options?: SessionFilter & SearchOptions): AsyncIterableIterator<Hit>;
  /**
   * Makes one JSON Lines archive, which `import` and `logkeel import` take in: logs byte for byte,
   * info, documents, attachments and namespaces. `await new Response(stream).blob()` gives it as a file. If
   * anything but a log is damaged, the archive is finished without that, and then the stream fails.
   */
  export(options?: ExportOptions): ReadableStream<Uint8Array<ArrayBuffer>>;
  /**
   * Takes in an archive, each session whole or not at all. A cut or altered one fails with
   * `InvalidArchive`. A session that the store has is extended if one log continues the other, and of
   * two infos or documents the later wins. If the logs have parted, that session is left as it is,
   * and the import ends with `Diverged`.
   */
  import(
    archive: ByteSource | AsyncIterable<Uint8Array>,
    options?: ArchiveImportOptions,
  ): Promise<ImportedArchive>;
  /** What an agent knows of its actors. A session with an actor and no agent belongs to `""`. */
  agent(name: string): Agent;
  /** Erases the actor of this name under every agent, in one step. It doesn't reach into namespaces. */
  eraseActor(name: string): Promise<Erased>;
  /**
   * Removes the sessions that have been idle for longer than their TTL, here and in every namespace, and
   * counts them. One that is written meanwhile stays. Nothing expires unless this is called. It also removes what
   * imports had staged when their tab was closed.
   */
  removeExpired(): Promise<number>;
  /**
   * Verifies every checksum, document and attachment, and gives what it found in each session and then
   * in each actor, and the same for each namespace. It changes nothing.
   */
  check(options?: Abortable): AsyncIterableIterator<Checkup>;
  /**
   * How much the browser stores for this origin, all its stores together, and whether it may evict that. In
   * Node, it is the size of this store's logs, without its namespaces', and has a quota of `Infinity`.
   */
  storage(): Promise<StorageUse>;
  /**
   * Asks the browser not to evict this origin's storage, and tells whether it agrees. Firefox asks the
   * user. A worker can't ask, and only learns what a page was granted. In Node, nothing is evicted.
   */
  persist(): Promise<boolean>;
  /** Whether the backend offers a group of operations. The others fail with `Unsupported`. */
  supports(capability: Capability): boolean;
  /**
   * Waits for the writes so far, releases drafts, ends followers and closes the connection. Further
   * use opens it again. On a namespace, it ends only what was opened through this handle.
   */
  close(): Promise<void>;
}

/** The browser's estimate of an origin's storage. */
export interface StorageUse {
  /** Bytes in use. */
  usage: number;
  /** Bytes that it may use. */
  quota: number;
  /** Whether it is safe from eviction when the disk runs low. */
  persistent: boolean;
}
