// Turning a caller's description of an update into a request.

import type { Ref, Request } from "../engine/engine.js";
import type { InfoChange } from "../types/info.js";
import type { DocumentChange, Update, Updated, WithTurns } from "../types/update.js";
import { copyOf, eventTexts, refusal, stringify } from "../values/checks.js";
import { uploader } from "./attachment.js";
import type { SessionContext } from "./connection.js";

export type Send = (
  core: Ref<"Session">,
  change: NonNullable<Request<"update">["change"]>,
) => Promise<Updated>;

/**
 * Queues an update, which `send` makes. `update` is read before this returns. If `required` is given, it has
 * the events, which then can't be left out.
 */
export async function commit(
  context: SessionContext,
  send: Send,
  update: (Update & WithTurns) | undefined,
  required?: { events: readonly unknown[] },
): Promise<Updated> {
  const { id, write, isRaw, connection } = context;
  const { events = [], turns = [], info, documents, ...rest } = copyOf(update);
  const { attachments = [], detach, ...options } = rest;
  if (!Array.isArray(turns)) throw refusal("InvalidArgument", "turns must be an array", id);
  const upload = uploader(id, attachments);
  const texts = eventTexts(required ? required.events : events, isRaw, id);
  const change = {
    ...options,
    events: texts.length > 0 ? texts : undefined,
    turns: turns.map((turn: readonly unknown[]) => eventTexts(turn, isRaw, id)),
    info: infoText(info, id),
    documents: Object.entries(copyOf(documents, "documents")).map(([name, change]) => ({
      name,
      change: valueChange(context, change),
    })),
    detach: Array.isArray(detach) ? Array.from<string>(detach) : detach,
  };
  return connection.queue.enqueue(id, () =>
    write((core) => upload(core, (attachments) => send(core, { ...change, attachments }))),
  );
}

export function infoText(change: InfoChange | undefined, session: string): string {
  const info = copyOf(change, "info");
  const text = stringify(info, session);
  // In these two, `null` clears a member, and JSON would turn NaN or an invalid Date into that.
  for (const [prefix, members] of Object.entries({ "": info, "custom.": info.custom }))
    for (const [name, value] of Object.entries(members ?? {})) {
      const problem = `${prefix}${name} would become null, which removes it`;
      if (value !== null && JSON.stringify(value) === "null")
        throw refusal("InvalidArgument", problem, session);
    }
  return text;
}

type UncheckedChange = Partial<{
  value: unknown;
  remove: unknown;
  at: string | number | undefined;
}>;

function valueChange({ id, isRaw }: SessionContext, change: DocumentChange) {
  const { value, remove, at, ...options }: UncheckedChange = { ...change };
  if (value === undefined ? remove !== true : (remove ?? false) !== false)
    throw refusal("InvalidArgument", "a document's change is { value } or { remove: true }", id);
  const [text] = value === undefined ? [] : eventTexts([value], isRaw, id);
  // In a request, a null value means a removal.
  if (value === null && isRaw) throw refusal("InvalidEvent", "a raw document must be a string", id);
  return { ...options, value: text, ...(at === "end" ? { atEnd: true } : { at }) };
}
