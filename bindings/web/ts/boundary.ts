// What crosses into and out of the wasm. It takes only strings and numbers as they are, so anything
// else that an untyped caller may pass is refused here.

import { type ErrorCode, LogkeelError, translate } from "./error.js";
import { call } from "./core.js";
import { describeLoss, findLoss, kindOf } from "./lossy.js";

export async function callAsync<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    throw translate(thrown);
  }
}

/** Awaits JSON text from the core, and parses it. */
export async function answer<T>(work: () => Promise<string>): Promise<T> {
  return JSON.parse(await callAsync(work)) as T;
}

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

/** Half of a surrogate pair would silently become U+FFFD on its way to UTF-8. */
export function text(value: unknown, what: string, code: ErrorCode, session?: string): string {
  if (typeof value !== "string")
    throw refusal(code, `${what} must be a string, not ${typeof value}`, session);
  if (/\p{Surrogate}/u.test(value)) {
    throw refusal(code, `${what} holds half of a surrogate pair; escape or remove it`, session);
  }
  return value;
}

/** A name, which may be any text, or be left out. */
export function name(value: unknown, what: string): string | undefined {
  return value === undefined || value === null ? undefined : text(value, what, "InvalidArgument");
}

/** Refuses an option that is given, and is not what it must be. */
export function check(value: unknown, fits: boolean, what: string, wanted: string): void {
  if (!fits && value !== undefined && value !== null)
    throw refusal("InvalidArgument", `${what} must be ${wanted}, not ${typeof value}`);
}

export function number(value: unknown, what: string): number | undefined {
  check(value, typeof value === "number", what, "a number");
  return (value ?? undefined) as number | undefined;
}

/** The text `"false"` must not count as true. */
export function flag(value: unknown, what: string): boolean {
  check(value, typeof value === "boolean", what, "true or false");
  return value === true;
}

/** An object of options, which may be left out. The 50 in `tail(50)` must not be ignored, nor a Map. */
export function record<T extends object>(value: T | undefined, what = "options"): Partial<T> {
  check(value, isRecord(value), what, "a plain object");
  return value ?? {};
}

export function isRecord(value: unknown): boolean {
  return kindOf(value) === "Object";
}

export function array<T>(value: Iterable<T> | undefined, what: string): T[] {
  check(value, typeof value === "object" && Symbol.iterator in Object(value), what, "an array");
  return Array.from(value ?? []);
}

/** Refuses the options that are left once the known ones are taken. A mistyped `expect` must not pass. */
export function noOthers(others: object): void {
  for (const [option, value] of Object.entries(others))
    if (value !== undefined)
      throw refusal("InvalidArgument", `there is no option "${option}" here`);
}

export function cursor(value: unknown): string | undefined {
  if (value === undefined || value === null) return undefined;
  return typeof value === "number" ? String(value) : text(value, "a cursor", "InvalidCursor");
}

export function bytes(value: unknown): Uint8Array {
  // Unlike `instanceof`, this also knows an array from another frame.
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw refusal("InvalidArgument", "bytes must be a Uint8Array");
}

/** The JSON text of each event. If they are `raw`, they are that text already. */
export function eventTexts(events: unknown, raw: boolean, session?: string): string[] {
  if (!Array.isArray(events)) throw refusal("InvalidArgument", "a batch must be an array", session);
  return Array.from(events, (event) =>
    raw
      ? withinLimit(text(event, "a raw event", "InvalidEvent", session))
      : stringify(event, session),
  );
}

/** The wasm would have to grow by three times a text's length just to refuse it, and never shrinks. */
function withinLimit(json: string): string {
  if (json.length > 1 << 20) call("checkEventSize", null, json.length);
  return json;
}

export function stringify(event: unknown, session?: string): string {
  let json, loss;
  try {
    json = JSON.stringify(event) as string | undefined;
    if (json === undefined) throw new TypeError(`it is of type ${typeof event}`);
    loss = findLoss(event);
  } catch (cause) {
    throw refusal(
      // It is too deep or too long for the engine itself.
      cause instanceof RangeError ? "LimitExceeded" : "InvalidEvent",
      `the value has no JSON form: ${messageOf(cause)}`,
      session,
      cause,
    );
  }
  if (loss) throw refusal("InvalidEvent", describeLoss(loss), session);
  return withinLimit(json);
}

/** `Array.isArray` would widen a typed array's elements to `any`. */
export function isArray(value: unknown): boolean {
  return Array.isArray(value);
}
