// The SDK has a list of messages, and so has the log. The page's may be out of date, or not loaded yet,
// so what it lacks is never taken for a removal.

import type { UIMessage } from "ai";
import { withProgress } from "./tools.js";

/** Tells whether a page has had the message of this ID from the store. */
export type IsKnown = (id: string) => boolean;

/** The stored messages, and those of the page that have never been stored, each in its place. */
export function merge(
  stored: readonly UIMessage[],
  page: readonly UIMessage[],
  isKnown: IsKnown,
): UIMessage[] {
  const storedIds = new Set(stored.map(({ id }) => id));
  const copies = new Map<string, { copy: UIMessage; before: UIMessage[] }>();
  let unstored: UIMessage[] = [];
  for (const copy of page) {
    if (storedIds.has(copy.id)) {
      copies.set(copy.id, { copy, before: unstored });
      unstored = [];
    } else if (!isKnown(copy.id)) {
      unstored.push(copy);
    }
  }
  const merged = stored.flatMap((message) => {
    const found = copies.get(message.id);
    return found ? [...found.before, withProgress(message, found.copy)] : message;
  });
  return merged.concat(unstored);
}

/** The stored messages with the page's results and approvals, if it has any that they lack. */
export function withToolResults(
  stored: readonly UIMessage[],
  page: readonly UIMessage[],
): UIMessage[] | undefined {
  const merged = merge(stored, page, () => true);
  return merged.some((message, at) => message !== stored[at]) ? merged : undefined;
}
