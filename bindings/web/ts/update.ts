// Turning a caller's description of an update into the core's.

import { attacher } from "./attachment.js";
import {
  answer,
  array,
  cursor,
  eventTexts,
  flag,
  isRecord,
  name,
  noOthers,
  number,
  record,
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
    const { events = [], turn, key, info, documents, expect, ts, ...rest } = record(change);
    const { attachments = [], detach, ...others } = rest;
    noOthers(others);
    const attach = attacher(attachments, core, id);
    const args: UpdateArgs = [
      cursor(expect),
      number(ts, "ts"),
      eventTexts(events, isRaw, id),
      name(key, "a retry key"),
      flag(turn, "turn"),
      infoText(info, id),
      Object.entries(record(documents, "documents")).map(([name, document]) =>
        documentArgs(context, name, document),
      ),
      array(detach, "detach").map((hash) => text(hash, "a hash", "InvalidArgument", id)),
    ];
    return queue.enqueue(id, () =>
      withPart("editing", async () => call("commit", await attach(start(args)))),
    );
  });
}

/** `change` with events that it must have: if they are missing, it is refused. */
export function withEvents<E>(events: readonly E[] | undefined, change?: Update<E>): Update<E> {
  // What is no object goes on as it is, to be refused where the call can reject.
  if (change && !isRecord(change)) return change;
  return { ...change, events: events ?? (null as never) };
}

export function infoText(change: InfoChange | undefined, session: string): string {
  const info = record(change, "info");
  const text = stringify(info, session);
  // In these two, `null` clears a member, and JSON would turn NaN or an invalid Date into that.
  for (const [prefix, members] of [
    ["", info],
    ["custom.", info.custom],
  ] as const)
    for (const [name, value] of Object.entries(members ?? {}))
      if (value !== null && JSON.stringify(value) === "null")
        throw refusal(
          "InvalidArgument",
          `${prefix}${name} would become null, which removes it`,
          session,
        );
  return text;
}

function documentArgs({ id, isRaw }: Context, name: string, change?: DocumentChange): DocumentArgs {
  // Spread, so that a change that is no object at all is refused below.
  const { value, at, remove, ifVersion, ...others } = { ...change } as Partial<
    Record<"value" | "at" | "remove" | "ifVersion", unknown>
  >;
  noOthers(others);
  if (flag(remove, "remove") === (value !== undefined))
    throw refusal("InvalidArgument", "a document's change is { value } or { remove: true }", id);
  const [json] = remove === true ? [] : eventTexts([value], isRaw, id);
  return [
    text(name, "a document's name", "InvalidArgument"),
    json,
    number(ifVersion, "ifVersion"),
    cursor(at),
  ];
}
