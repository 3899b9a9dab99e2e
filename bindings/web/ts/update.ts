// Turning a caller's description of an update into the core's.

import { attacher } from "./attachment.js";
import {
  answer,
  cursor,
  eventTexts,
  name,
  noOthers,
  number,
  refusal,
  stringify,
  text,
} from "./boundary.js";
import { call, type DocumentArgs, type Held, type UpdateArgs } from "./core.js";
import { withPart } from "./load.js";
import type { WriteQueue } from "./queue.js";
import type { InfoChange } from "./types/info.js";
import type { DocumentChange, Update, Updated } from "./types/session.js";

/** What a session's handle and its draft's writer both work with. */
export interface Context {
  readonly id: string;
  readonly core: Held<"session">;
  readonly queue: WriteQueue;
  /** Whether events, chunks and documents are JSON text. */
  readonly isRaw: boolean;
}

/** Queues the update that `start` begins. `change` is read before this returns. */
export function commit(
  context: Context,
  start: (args: UpdateArgs) => Held<"update">,
  change: Update,
): Promise<Updated> {
  const { id, core, queue, isRaw } = context;
  return answer(() => {
    const { events = [], turn = false, key, info, documents = {}, expect, ts, ...rest } = change;
    const { attachments = [], detach = [], ...others } = rest;
    noOthers(others);
    const attach = attacher(attachments, core, id);
    const args: UpdateArgs = [
      cursor(expect),
      number(ts, "ts"),
      eventTexts(events, isRaw, id),
      name(key, "a retry key"),
      turn,
      info ? infoText(info, id) : undefined,
      Object.entries(documents).map(([name, document]) => documentArgs(context, name, document)),
      Array.from(detach, (hash) => text(hash, "a hash", "InvalidArgument", id)),
    ];
    return queue.enqueue(id, () =>
      withPart("editing", async () => call("commit", await attach(start(args)))),
    );
  });
}

/** `change` with events that it must have: if they are missing, it is refused. */
export function withEvents<E>(events: readonly E[] | undefined, change?: Update<E>): Update<E> {
  return { ...change, events: events ?? (null as never) };
}

export function infoText(info: InfoChange, session: string): string {
  // JSON would turn such a number into `null`, which clears its field.
  if (Object.values(info).some((value) => typeof value === "number" && !Number.isFinite(value)))
    throw refusal("InvalidArgument", "a number in the info must be finite", session);
  return stringify(info, session);
}

function documentArgs({ id, isRaw }: Context, name: string, change: DocumentChange): DocumentArgs {
  // Spread, so that a change that is no object at all is refused below.
  const { value, at, remove, ifVersion, ...others } = { ...change } as Partial<
    Record<"value" | "at" | "remove" | "ifVersion", unknown>
  >;
  noOthers(others);
  if ((remove === true) === (value !== undefined))
    throw refusal("InvalidArgument", "a document's change is { value } or { remove: true }", id);
  const [json] = remove === true ? [] : eventTexts([value], isRaw, id);
  return [
    text(name, "a document's name", "InvalidArgument"),
    json,
    number(ifVersion, "ifVersion"),
    cursor(at),
  ];
}
