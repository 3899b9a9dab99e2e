// JSON for values that may hold bytes. Those become `{ "$bytes": "<base 64>" }`, and an object that
// looks like that already gets one more `$`.

import { LogkeelError } from "logkeel";
import { fromBase64, toBase64 } from "../../values/base64.js";
import { describeLoss, findLoss } from "../../values/lossy.js";
import { isObject } from "./json.js";

function markOf(value: unknown): [name: string, content: unknown] | undefined {
  const [first, second] = isObject(value) ? Object.entries(value) : [];
  return first && !second && /^\$+bytes$/.test(first[0]) ? first : undefined;
}

export function stringifyWithBytes(value: unknown): string {
  const json = JSON.stringify(
    value,
    function (this: Record<string, unknown>, name, member: unknown) {
      // `member` has been through `toJSON`, which Node's buffers have.
      const original = this[name];
      if (original instanceof Uint8Array) return { $bytes: toBase64(original) };
      const mark = markOf(member);
      return mark ? { [`$${mark[0]}`]: mark[1] } : member;
    },
  );
  const loss = findLoss(value, "Uint8Array");
  if (loss) throw new LogkeelError("InvalidEvent", describeLoss(loss));
  return json;
}

/** A copy of `value` that the store can take, with its bytes marked. */
export function markBytes<T>(value: T): T {
  return JSON.parse(stringifyWithBytes(value)) as T;
}

/** Undoes `markBytes`. */
export function restoreBytes<T>(stored: T): T {
  const json = JSON.stringify(stored);
  return json.includes('$bytes"') ? (parseWithBytes(json) as T) : stored;
}

export function parseWithBytes(json: string): unknown {
  if (!json.includes('$bytes"')) return JSON.parse(json);
  return JSON.parse(json, (_, member: unknown) => {
    const [name, content] = markOf(member) ?? [];
    if (name === undefined) return member;
    return name === "$bytes" ? fromBase64(String(content)) : { [name.slice(1)]: content };
  });
}
