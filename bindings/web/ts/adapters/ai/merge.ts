// The SDK has a list of messages, and so has the log. The page's may be out of date, or not loaded yet,
// so what it lacks is never taken for a removal.

import type { UIMessage } from "ai";
import { LogkeelError } from "logkeel";
import { abandon, withProgress } from "./tools.js";

/** The IDs of the messages that this page has seen in the store. */
export type Known = Set<string>;

export interface Question {
  /** The page's messages. */
  messages: UIMessage[];
  /** `edit` and `regenerate` remove what follows the last of those. */
  kind: "send" | "edit" | "regenerate";
}

/** The stored messages, and those of the page that have never been stored, each in its place. */
export function merge(
  stored: readonly UIMessage[],
  page: readonly UIMessage[],
  known: Known,
): UIMessage[] {
  const storedIds = new Set(stored.map(({ id }) => id));
  const copies = new Map<string, { copy: UIMessage; before: UIMessage[] }>();
  let unstored: UIMessage[] = [];
  for (const copy of page) {
    if (storedIds.has(copy.id)) {
      copies.set(copy.id, { copy, before: unstored });
      unstored = [];
    } else if (!known.has(copy.id)) {
      unstored.push(copy);
    }
  }
  const merged = stored.flatMap((message) => {
    const found = copies.get(message.id);
    return found ? [...found.before, withProgress(message, found.copy)] : message;
  });
  return merged.concat(unstored);
}

/** The history that a question leaves, which is also what the model is sent. */
export function historyFor(
  session: string,
  stored: readonly UIMessage[],
  { messages, kind }: Question,
  known: Known,
): UIMessage[] {
  const [history, last] = [merge(stored, messages, known), messages.at(-1)];
  if (last && kind !== "send") {
    const at = history.findIndex(({ id }) => id === last.id);
    if (at < 0 || history.splice(at + 1).some(({ id }) => !known.has(id))) {
      const problem = `it has changed since this page loaded it, so it can't ${kind} there`;
      throw new LogkeelError("Conflict", `session ${session}: ${problem}`, { session });
    }
    if (kind === "edit") history[at] = last;
  }
  if (history.at(-1)?.role !== "user") return history;
  return history.map((message) => abandon(message, ["input-streaming", "input-available"]));
}
