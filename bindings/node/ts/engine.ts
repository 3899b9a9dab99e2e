// The addon, as an engine for the TypeScript API that the browser's package has.

import { setImmediate as nextTask } from "node:timers/promises";
import { bytesOf, elementsOf, kindOf, namesOf } from "../../web/engine/values.js";
import type { Engine } from "../../web/ts/engine/engine.js";
import type { Answer, Handle, Pieces } from "./addon.js";

const inspector = { bytesOf, elementsOf, namesOf, kindOf: (value: object) => kindOf(value, 0) };

export const engine: Engine = {
  call(name, target: Handle, request, isRaw) {
    if (name === "next" && streams.has(target)) return nextPage(target);
    const answer = target.call(name, request, isRaw, inspector);
    if (has(answer, "then")) return Promise.resolve(answer).then(replyOf);
    const reply = replyOf(answer);
    if (name === "stream") streams.set(reply as Handle, undefined);
    if (name === "writeDraft") void keepAliveUntilStored(target);
    return reply;
  },
};

/** The feeds of a log's pages, each with the page that was asked for ahead of time. */
const streams = new WeakMap<Handle, ReturnType<Handle["call"]>>();

/** Has the addon read the following page while this thread parses one. */
async function nextPage(stream: Handle): Promise<unknown> {
  const ask = () => stream.call("next", undefined, false, inspector);
  const page = replyOf(await (streams.get(stream) ?? ask()));
  if (page !== undefined) streams.set(stream, ask());
  return page;
}

/** Turns an answer of the addon into what an engine gives or throws. */
export function replyOf<T>(answer: Answer<T>): unknown {
  // eslint-disable-next-line @typescript-eslint/only-throw-error -- An engine throws an error's JSON text.
  if (has(answer, "error")) throw answer.error;
  return has(answer, "shift") ? assemble(answer) : answer;
}

function has<K extends string>(value: unknown, member: K): value is Record<K, unknown> {
  return typeof value === "object" && value !== null && member in value;
}

/** Parses a piece at a time, and lets the event loop turn in between. */
async function assemble(pieces: Pieces): Promise<[unknown]> {
  const member = pieces.member();
  const value = JSON.parse(pieces.shift() ?? "") as Record<string, unknown>;
  const array = (member === null ? value : value[member]) as unknown[];
  for (let text = pieces.shift(); text !== null; text = pieces.shift()) {
    for (const element of JSON.parse(text) as unknown[]) array.push(element);
    await nextTask();
  }
  return [value];
}

/** The drafts that are being waited for, each with whether it was written since that wait began. */
const settling = new WeakMap<Handle, boolean>();

/** A draft's chunks are stored in the background, with no promise of their own to keep the process alive. */
async function keepAliveUntilStored(draft: Handle): Promise<void> {
  const isSettling = settling.has(draft);
  settling.set(draft, true);
  if (isSettling) return;
  while (settling.get(draft)) {
    settling.set(draft, false);
    await draft.call("settleDraft", undefined, false, inspector);
  }
  settling.delete(draft);
}
