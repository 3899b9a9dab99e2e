// The checks of a caller's values that can't wait for the engine, which checks every field of a request itself.

import { type ErrorCode, LogkeelError } from "../types/error.js";
import { describeLoss, findLoss, kindOf } from "./lossy.js";

export function refusal(
  code: ErrorCode,
  problem: string,
  session?: string,
  cause?: unknown,
): LogkeelError {
  const message = session === undefined ? problem : `session ${session}: ${problem}`;
  return new LogkeelError(code, message, cause === undefined ? { session } : { session, cause });
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/**
 * Copies an object of options, which may be left out, so that its caller may change it afterwards. It refuses
 * anything else: the 50 in `tail(50)` must not be ignored.
 */
export function copyOf<T extends object>(options: T | null | undefined, what = "options"): T {
  if (options === undefined || options === null) return {} as T;
  if (kindOf(options) !== "Object")
    throw refusal("InvalidArgument", `${what} must be a plain object, not ${typeof options}`);
  const copy = { ...options };
  const parent = (object: object) => Object.getPrototypeOf(object) as object | null;
  // Options may also be inherited, as a class's getters are.
  for (let from = parent(options); from && parent(from); from = parent(from))
    for (const name of Object.getOwnPropertyNames(from) as (keyof T)[])
      if (typeof options[name] !== "function") copy[name] = options[name];
  return copy;
}

export function arrayOf<T>(value: readonly T[], what: string, session?: string): T[] {
  if (!Array.isArray(value)) throw refusal("InvalidArgument", `${what} must be an array`, session);
  return Array.from<T>(value);
}

/** The JSON text of each event. If `isRaw`, they are that text already. */
export function eventTexts(events: readonly unknown[], isRaw: boolean, session?: string): string[] {
  const all = arrayOf(events, "a batch", session);
  return isRaw ? (all as string[]) : all.map((event) => stringify(event, session));
}

export function stringify(event: unknown, session?: string): string {
  let json, loss;
  try {
    json = JSON.stringify(event) as string | undefined;
    if (json === undefined) throw new TypeError(`it is of type ${typeof event}`);
    loss = findLoss(event);
  } catch (cause) {
    // A RangeError means that the value is too deep or too long for JavaScript itself.
    const code = cause instanceof RangeError ? "LimitExceeded" : "InvalidEvent";
    throw refusal(code, `the value has no JSON form: ${messageOf(cause)}`, session, cause);
  }
  if (loss) throw refusal("InvalidEvent", describeLoss(loss), session);
  return json;
}
