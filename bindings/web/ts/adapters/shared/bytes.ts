// JSON for values that may hold bytes. Those become `{ "$bytes": "<base 64>" }`, and an object that
// looks like that already gets one more `$`.

import { fromBase64, toBase64 } from "../../base64.js";
import { isObject } from "./json.js";

function markOf(value: unknown): [name: string, content: unknown] | undefined {
  const [first, second] = isObject(value) ? Object.entries(value) : [];
  return first && !second && /^\$+bytes$/.test(first[0]) ? first : undefined;
}

export function stringifyWithBytes(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, name, member: unknown) {
    // `member` has been through `toJSON`, which Node's buffers have.
    const original = this[name];
    if (original instanceof Uint8Array) return { $bytes: toBase64(original) };
    const mark = markOf(member);
    return mark ? { [`$${mark[0]}`]: mark[1] } : member;
  });
}

export function parseWithBytes(json: string): unknown {
  if (!json.includes('$bytes"')) return JSON.parse(json);
  return JSON.parse(json, (_, member: unknown) => {
    const [name, content] = markOf(member) ?? [];
    if (name === undefined) return member;
    return name === "$bytes" ? fromBase64(String(content)) : { [name.slice(1)]: content };
  });
}
