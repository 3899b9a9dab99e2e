// What all handles on one store, or on one namespace, share.

import type { All, Base, Call, Ref } from "../engine/engine.js";
import { copyOf } from "../values/checks.js";
import { Closers } from "./closers.js";
import { WriteQueue } from "./queue.js";

/** Gives a value in an engine, which may have to be loaded first. */
export type Target<Kind, Names extends All> = () => Ref<Kind, Names> | Promise<Ref<Kind, Names>>;

export interface Connection {
  /** The root, for the calls that answer at once and touch nothing stored, such as checking an ID. */
  readonly root: Ref<"Store">;
  readonly isNamespace: boolean;
  readonly store: Target<"Store", Base>;
  /** The same store in an engine that has every operation. */
  readonly tools: () => Promise<Ref<"Store", All>>;
  readonly queue: WriteQueue;
  readonly closers: Closers;
  readonly close: () => Promise<void>;
}

/** `openTools` gives `root` itself, or a second connection to the same database. */
export function connect(root: Ref<"Store">, openTools: Connection["tools"]): Connection {
  const [queue, closers] = [new WriteQueue(), new Closers()];
  let opened: Ref<"Store"> | undefined;
  const tools = once(async () => (opened = await openTools()));
  async function close() {
    await queue.settledEverywhere();
    await closers.close().finally(() => Promise.all([root.call("close"), opened?.call("close")]));
  }
  return { root, isNamespace: false, store: () => root, tools, queue, closers, close };
}

/** Namespaces are only in the full engine, `tools.wasm`, so that a page which uses none doesn't download them. */
export function connectToNamespace(parent: Connection, name: string): Connection {
  const [queue, closers] = [parent.queue.ofNamespace(name), new Closers(parent.closers)];
  const tools = once(async () => (await parent.tools()).call("namespace", { name }));
  const close = () => queue.allSettled().then(() => closers.close());
  return { root: parent.root, isNamespace: true, store: tools, tools, queue, closers, close };
}

/** Calls `open` on first use, and again after a failure. */
export function once<T>(open: () => Promise<T>): () => Promise<T> {
  let opening: Promise<T> | undefined;
  return () =>
    (opening ??= open().catch((error: unknown) => {
      opening = undefined;
      throw error;
    }));
}

/** What a session's handle and its draft's writer both work with. */
export interface SessionContext {
  readonly id: string;
  readonly core: Target<"Session", Base>;
  /** Whether events, chunks and documents are JSON text. */
  readonly isRaw: boolean;
  readonly connection: Connection;
}

/** Runs `work` when its place in the write queue comes. */
export type Schedule = <T>(work: () => Promise<T>) => Promise<T>;

/** Calls `target` when `schedule` allows. The request is copied at once, so its caller may then change it. */
export function deferred<Kind, Names extends All>(
  schedule: Schedule,
  target: Target<Kind, Names>,
): Call<Kind, Names> {
  return async (name, given) => {
    const request = copyOf(given);
    const reply: unknown = await schedule(async () => (await target()).call(name, request));
    return reply as never;
  };
}
