// What all handles on one store, or on one namespace, share.

import type { All, Base, Call, Ref, Tools } from "../engine/engine.js";
import { copyOf } from "../values/checks.js";
import { Closers } from "./closers.js";
import { type Write, WriteQueue } from "./queue.js";

/** Gives a value in an engine, which may have to be loaded first. */
export type Target<Kind, Names extends All> = () => Ref<Kind, Names> | Promise<Ref<Kind, Names>>;

export interface Connection {
  /** The root, for the calls that answer at once and touch nothing stored, such as checking an ID. */
  readonly root: Ref<"Store">;
  readonly isNamespace: boolean;
  /** If other tabs can open the store, what they know it by. */
  readonly sharedName?: string | undefined;
  readonly store: Target<"Store", Base>;
  /** The same store in an engine that has the tools. */
  readonly tools: () => Promise<Ref<"Store", Tools>>;
  /** The same store in an engine that has every operation. */
  readonly sync: () => Promise<Ref<"Store", All>>;
  readonly queue: WriteQueue;
  readonly closers: Closers;
  readonly close: () => Promise<void>;
}

/** The key under which a store has its connection, for `logkeel/sync`, which is bundled apart. */
export const CONNECTION = Symbol.for("logkeel.connection");

/** `reopen` gives `root` itself, or another connection to the same database, in an engine with more operations. */
export function connect(
  root: Ref<"Store">,
  reopen: (withSync: boolean) => Promise<Ref<"Store", All>>,
): Connection {
  const [queue, closers, opened] = [new WriteQueue(), new Closers(), [root]];
  const lazily = (withSync: boolean) =>
    once(async () => {
      const store = await reopen(withSync);
      opened.push(store);
      return store;
    });
  async function close() {
    await queue.settledEverywhere();
    await closers.close().finally(() => Promise.all(opened.map((store) => store.call("close"))));
  }
  const [tools, sync] = [lazily(false), lazily(true)];
  return { root, isNamespace: false, store: () => root, tools, sync, queue, closers, close };
}

/** Namespaces are among the tools, so that a page which uses none doesn't download them. */
export function connectToNamespace(parent: Connection, name: string): Connection {
  const [queue, closers] = [parent.queue.ofNamespace(name), new Closers(parent.closers)];
  const tools = once(async () => (await parent.tools()).call("namespace", { name }));
  const sync = once(async () => (await parent.sync()).call("namespace", { name }));
  const close = () => queue.allSettled().then(() => closers.close());
  const sharedName = parent.sharedName && JSON.stringify([parent.sharedName, name]);
  return {
    root: parent.root,
    isNamespace: true,
    sharedName,
    store: tools,
    tools,
    sync,
    queue,
    closers,
    close,
  };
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
  readonly write: Write;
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
