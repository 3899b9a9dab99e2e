// How an engine inspects the values in a request. `src/values.rs` imports this, and the Node addon is given it.

const KINDS = {
  absent: 0,
  flag: 1,
  number: 2,
  text: 3,
  illFormedText: 4,
  oversizedText: 5,
  bytes: 6,
  list: 7,
  object: 8,
  other: 9,
};

/** None of these tests uses `instanceof`, which fails on a value from another frame. @param {unknown} value @param {number} longestText */
export function kindOf(value, longestText) {
  if (value === undefined || value === null) return KINDS.absent;
  if (typeof value === "boolean") return KINDS.flag;
  if (typeof value === "number") return KINDS.number;
  if (typeof value === "string") {
    if (value.length > longestText) return KINDS.oversizedText;
    return value.isWellFormed() ? KINDS.text : KINDS.illFormedText;
  }
  if (ArrayBuffer.isView(value)) return KINDS.bytes;
  if (Symbol.iterator in Object(value)) return KINDS.list;
  return Object.prototype.toString.call(value) === "[object Object]" ? KINDS.object : KINDS.other;
}

/** @param {ArrayBufferView} view */
export const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** @param {Iterable<unknown>} iterable */
export const elementsOf = (iterable) => [...iterable];

/** @param {Record<string, unknown>} object */
export const namesOf = (object) => Object.keys(object).filter((name) => object[name] !== undefined);

/** @param {Record<string, unknown>} object @param {string} name */
export const memberOf = (object, name) => object[name];

const encoder = new TextEncoder();

/** @param {string} text @param {Uint8Array} room */
export const encodeInto = (text, room) => encoder.encodeInto(text, room).written;
