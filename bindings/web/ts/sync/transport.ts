// Carrying a device's requests to its hub.

import { type All, errorOf, type Ref } from "../engine/engine.js";
import { LogkeelError } from "../types/error.js";
import { copyOf, messageOf, refusal } from "../values/checks.js";
import { connectionOf, MEDIA_TYPE, withSync } from "./engine.js";
import type { RoundOptions } from "./types.js";

/** A device in its engine, and the way to its hub. */
export interface Link {
  readonly device: Ref<"Device", All>;
  readonly timeoutMs: number;
  /** Gives a response whose status is 200. Its body is read under the same `signal`. */
  post(body: Uint8Array<ArrayBuffer>, signal: AbortSignal): Promise<Response>;
}

export async function linkOf(store: unknown, given: RoundOptions): Promise<Link> {
  const { url, headers, fetch: send, signal, timeout = 120, ...options } = copyOf(given);
  if (!(typeof url === "string" && url !== "") && !(url instanceof URL))
    throw refusal("InvalidArgument", "url must be the hub's URL");
  if (!(timeout > 0)) throw refusal("InvalidArgument", "timeout must be above 0");
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw refusal("InvalidArgument", "signal must be an AbortSignal");
  const connection = connectionOf(store);
  const [engine] = await Promise.all([withSync(connection), connection.queue.allSettled()]);
  const device = engine.call("device", options);

  async function post(body: Uint8Array<ArrayBuffer>, signal: AbortSignal) {
    const all = new Headers(typeof headers === "function" ? await headers() : headers);
    all.set("content-type", MEDIA_TYPE);
    const response = await (send ?? fetch)(String(url), {
      method: "POST",
      headers: all,
      body,
      // A redirect could send the store's data to another host.
      redirect: "manual",
      signal,
    });
    if (response.ok) return response;
    const bytes = new Uint8Array(await response.arrayBuffer());
    throw errorOf(device.call("httpError", { status: response.status, bytes }));
  }
  return { device, timeoutMs: Math.min(timeout * 1000, 2 ** 31 - 1), post };
}

/**
 * Runs `work`, which talks to the hub, and fails with `Unreachable` if that fails or takes over `ms`. `work`
 * calls `touch` to start that time anew. If `stop` aborts, this fails with its reason.
 */
export async function withDeadline<T>(
  ms: number,
  stop: AbortSignal | undefined,
  work: (signal: AbortSignal, touch: () => void) => Promise<T>,
): Promise<T> {
  stop?.throwIfAborted();
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let giveUp: (reason: unknown) => void;
  // A caller's `fetch` may ignore its signal, so the wait must end without its help.
  const givenUp = new Promise<never>((_, reject) => (giveUp = reject));
  const abort = () => {
    giveUp(stop?.reason);
  };
  const touch = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      giveUp(new Error(`it took over ${String(ms / 1000)} s`));
    }, ms);
  };
  stop?.addEventListener("abort", abort);
  touch();
  try {
    return await Promise.race([givenUp, work(controller.signal, touch)]);
  } catch (cause) {
    controller.abort();
    if (stop?.aborted || cause instanceof LogkeelError) throw cause;
    throw refusal("Unreachable", `the hub gave no answer (${messageOf(cause)})`, undefined, cause);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}
