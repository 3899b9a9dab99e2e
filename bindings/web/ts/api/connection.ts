// What all handles on one store share.

import type { All, Call, Ref } from "../engine/engine.js";
import { copyOf } from "../values/checks.js";
import { WriteQueue } from "./queue.js";

export type Connection = ReturnType<typeof connect>;

/**
 * `openTools` gives the same store in an engine that has every operation. That may be `store` itself, or a
 * second connection to the same database.
 */
export function connect(store: Ref<"Store">, openTools: () => Promise<Ref<"Store", All>>) {
  const queue = new WriteQueue();
  let opening: ReturnType<typeof openTools> | undefined;
  let opened: Ref<"Store"> | undefined;
  /** Opens the tools on first use, and again after a failure. */
  const tools = () =>
    (opening ??= openTools().then(
      (tools) => (opened = tools),
      (error: unknown) => {
        opening = undefined;
        throw error;
      },
    ));
  const close = () =>
    queue.close().finally(() => {
      store.call("close");
      opened?.call("close");
    });
  return { store, queue, tools, close };
}

/** What a session's handle and its draft's writer both work with. */
export interface SessionContext {
  readonly id: string;
  readonly core: Ref<"Session">;
  readonly connection: Connection;
}

/** Runs `work` when its place in the write queue comes. */
export type Schedule = <T>(work: () => Promise<T>) => Promise<T>;

/** Calls `target` when `schedule` allows. The request is copied at once, so its caller may then change it. */
export function deferred<Kind, Names extends All>(
  schedule: Schedule,
  target: () => Ref<Kind, Names> | Promise<Ref<Kind, Names>>,
): Call<Kind, Names> {
  return async (name, given) => {
    const request = copyOf(given);
    const reply: unknown = await schedule(async () => (await target()).call(name, request));
    return reply as never;
  };
}
