// What LangGraph's serialiser makes of a value, as JSON.

import type { SerializerProtocol } from "@langchain/langgraph-checkpoint";
import { fromBase64, toBase64 } from "../../values/base64.js";

/** JSON stays JSON, so that it can be read and searched, unless that would alter a byte of it. */
export type Packed = { json: unknown } | { type: string; base64: string };

export async function pack(serde: SerializerProtocol, value: unknown): Promise<Packed> {
  const [type, bytes] = await serde.dumpsTyped(value);
  return (type === "json" ? asJson(bytes) : undefined) ?? { type, base64: toBase64(bytes) };
}

function asJson(bytes: Uint8Array): Packed | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    const json: unknown = JSON.parse(text);
    return JSON.stringify(json) === text ? { json } : undefined;
  } catch {
    // A serialiser may call anything "json", and then it is kept as bytes.
    return undefined;
  }
}

export function unpack<T = unknown>(serde: SerializerProtocol, packed: Packed): Promise<T> {
  return "json" in packed
    ? unpackText(serde, JSON.stringify(packed.json))
    : (serde.loadsTyped(packed.type, fromBase64(packed.base64)) as Promise<T>);
}

export function unpackText<T = unknown>(serde: SerializerProtocol, json: string): Promise<T> {
  return serde.loadsTyped("json", new TextEncoder().encode(json)) as Promise<T>;
}
