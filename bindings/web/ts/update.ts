// Turning a caller's description of an update into the core's.

import { attacher } from "./attachment.js";
import { answer, cursor, eventTexts, name, number, refusal, stringify, text } from "./boundary.js";
import type { WriteQueue } from "./queue.js";
import type { InfoChange } from "./types/info.js";
import type { DocumentChange, Update, Updated } from "./types/session.js";
import type { CoreSession, CoreUpdate } from "./wasm/core.js";

/** What a session's handle and its draft's writer both work with. */
export interface Context {
  readonly id: string;
  readonly core: CoreSession;
  readonly queue: WriteQueue;
  /** Whether events, chunks and documents are JSON text. */
  readonly isRaw: boolean;
}

/** Queues the update that `start` begins. `change` is read before this returns. */
export function commit(
  context: Context,
  start: () => CoreUpdate,
  change: Update,
): Promise<Updated> {
  const { id, core, queue, isRaw } = context;
  return answer(() => {
    const { events = [], turn = false, key, info, documents = {}, expect, ts } = change;
    const { attachments = [], detach = [] } = change;
    const texts = eventTexts(events, isRaw, id);
    const attach = attacher(attachments, core, id);

    let update = start().conditions(cursor(expect), number(ts, "ts"));
    update = update.events(texts, turn, name(key, "a retry key"));
    if (info) update = update.info(infoText(info, id));
    for (const [name, document] of Object.entries(documents))
      update = withDocument(context, update, name, document);
    for (const hash of detach) update = update.detach(text(hash, "a hash", "InvalidArgument", id));
    return queue.enqueue(id, async () => (await attach(update)).commit());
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

function withDocument(
  { id, isRaw }: Context,
  update: CoreUpdate,
  name: string,
  change: DocumentChange,
): CoreUpdate {
  // Spread, so that a change that is no object at all is refused below.
  const { value, at, remove, ifVersion } = { ...change } as Partial<
    Record<"value" | "at" | "remove" | "ifVersion", unknown>
  >;
  if ((remove === true) === (value !== undefined))
    throw refusal("InvalidArgument", "a document's change is { value } or { remove: true }", id);
  const [json] = remove === true ? [] : eventTexts([value], isRaw, id);
  return update.document(
    text(name, "a document's name", "InvalidArgument"),
    json,
    number(ifVersion, "ifVersion"),
    cursor(at),
  );
}
