// Reaching a session in the engine that has the tools, if its handle is in one that doesn't.

import { Ref, type Tools } from "../engine/engine.js";
import type { LogkeelError } from "../types/error.js";
import type { SessionContext } from "./connection.js";

export const NO_RECORDS = { limit: 0, salvage: true };

export async function inTools(context: SessionContext): Promise<Ref<"Session", Tools>> {
  const [store, core] = [await context.connection.tools(), await context.core()];
  if (store.engine === core.engine) return new Ref(store.engine, core.handle);
  // A handle in the other engine has seen nothing, so this one must be the one to fail with `Deleted`.
  await core.call("tail", NO_RECORDS);
  return store.call("session", { id: context.id });
}

/**
 * Runs `work` on the session, and `instead` if that needs the tools. `base.wasm` has no code for branches and
 * removal markers, so it refuses to take records out of a session that may have any.
 */
export async function orInTools<T>(
  context: SessionContext,
  work: (core: Ref<"Session">) => Promise<T>,
  instead: (tools: Ref<"Session">, core: Ref<"Session">) => Promise<T> = work,
): Promise<T> {
  const core = await context.core();
  try {
    return await work(core);
  } catch (error) {
    const { code, details } = error as LogkeelError;
    if (code !== "Unsupported" || details.capability) throw error;
    return instead(await inTools(context), core);
  }
}
