// What a page has seen of a chat, by which it tells a message that was removed from one that is new.

import type { UIMessage } from "ai";
import { canonical } from "../shared/json.js";
import { isFile } from "./files.js";
import type { HistoryPage } from "./types.js";

/** For each message that the page has seen in the store, by its ID, the last version of it. */
export type Known = Map<string, string | undefined>;

export interface Seen {
  known: Known;
  /** The IDs of the messages that a load started with, when it left out older ones. */
  pageStarts: Set<string>;
}

/** Notes that a page was given these messages. `versions` spares it working out the same one twice. */
export function noteLoaded(
  { known, pageStarts }: Seen,
  { messages, older }: Pick<HistoryPage, "messages" | "older">,
  versions = new WeakMap<UIMessage, string>(),
): void {
  for (const message of messages) {
    if (!versions.has(message)) versions.set(message, versionOf(message));
    known.set(message.id, versions.get(message));
  }
  if (older !== null && messages[0]) pageStarts.add(messages[0].id);
}

/** It leaves out the URLs of files, which are references in the log. */
export function versionOf(message: UIMessage): string {
  const parts = message.parts.map((part) => (isFile(part) ? { ...part, url: "" } : part));
  return canonical({ ...message, parts });
}

/** Notes that a page with these `messages` has made the log go from `before` to `after`. */
export function noteWritten(
  known: Known,
  messages: readonly UIMessage[],
  before: readonly UIMessage[],
  after: readonly UIMessage[],
): void {
  const own = new Map(messages.map((message) => [message.id, message]));
  const earlier = new Map(before.map((message) => [message.id, message]));
  for (const message of after) {
    const [{ id }, copy] = [message, own.get(message.id)];
    if (!copy) continue;
    const [old, seen] = [earlier.get(id), known.get(id) ?? versionOf(copy)];
    // Another tab's change to a message stays unseen.
    known.set(id, !old || versionOf(old) === seen ? versionOf(message) : seen);
  }
}
