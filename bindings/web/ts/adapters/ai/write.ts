// Making the end of a log hold a list of messages, in one commit.

import type { UIMessage } from "ai";
import type { Attachment, Cursor, InfoChange, Keep, Update } from "logkeel";
import { markBytes } from "../shared/bytes.js";
import { canonical } from "../shared/json.js";
import { commonStart } from "../shared/rewrite.js";
import { withReferences } from "./files.js";
import { type Chat, cursorBefore, isMessage, isQuestion, messagesOf, type Tail } from "./tail.js";
import type { ChatOptions } from "./types.js";

export interface Rewrite {
  /** The last record that stays, unless all do. */
  after: Cursor | 0 | undefined;
  /** What follows it. */
  change: Update & Keep & { events: unknown[]; turns: unknown[][] };
}

/** Plans to rewrite `tail` from the first message that differs. With `keep`, what that replaces becomes a branch. */
export async function planRewrite(
  chat: Chat,
  tail: Tail,
  messages: readonly UIMessage[],
  options: ChatOptions & Keep,
): Promise<Rewrite> {
  const stored = messagesOf(tail.entries).map(canonical);
  const [isStored, attachments] = [new Set(stored), new Map<string, Attachment>()];
  const wanted = await Promise.all(
    messages.map(async (message) =>
      options.attachments && !isStored.has(canonical(message))
        ? withReferences(chat, message, attachments)
        : message,
    ),
  );
  const kept = commonStart(stored, wanted.map(canonical));
  const firstReplaced = tail.entries[kept]?.seq;
  const added = markBytes(wanted.slice(kept));
  const isMoving = firstReplaced !== undefined && !options.keep;
  const replaced = tail.records.filter(({ seq }) => isMoving && seq >= firstReplaced);
  const [events = [], ...turns] = inTurns(
    withOthers(
      added,
      replaced.map(({ event }) => event),
    ),
  );
  const change = { events, turns, attachments: [...attachments.values()], expect: tail.cursor };
  return firstReplaced === undefined
    ? { after: undefined, change }
    : { after: cursorBefore(tail, firstReplaced), change: { ...change, keep: options.keep } };
}

/** Puts the `replaced` events that are no messages back, each after the last message before it that stays. */
function withOthers(messages: UIMessage[], replaced: unknown[]): unknown[] {
  const followers = new Map(messages.map(({ id }) => [id, [] as unknown[]]));
  const leading: unknown[] = [];
  let others = leading;
  for (const event of replaced) {
    if (isMessage(event)) others = followers.get(event.id) ?? others;
    else others.push(event);
  }
  const withFollowers = (message: UIMessage) => [
    message,
    ...(followers.get(message.id)?.splice(0) ?? []),
  ];
  return [...leading, ...messages.flatMap(withFollowers)];
}

/** The events before the first question, and then each turn. */
function inTurns(events: unknown[]): unknown[][] {
  const groups: unknown[][] = [[]];
  for (const event of events) {
    if (isMessage(event) && isQuestion(event)) groups.push([]);
    groups.at(-1)?.push(event);
  }
  return groups;
}

export function addsNothing({ change }: Rewrite): boolean {
  return change.events.length + change.turns.length === 0;
}

/** Gives the log's new end. */
export async function apply(chat: Chat, rewrite: Rewrite, info?: InfoChange): Promise<Cursor> {
  const { after, change } = rewrite;
  if (after !== undefined) return (await chat.rewind(after, { ...change, info })).cursor;
  return addsNothing(rewrite)
    ? String(change.expect)
    : (await chat.update({ ...change, info })).cursor;
}

/** The messages with `answer` in place of the one of its ID, or else after them. */
export function withAnswer(messages: UIMessage[], answer: UIMessage | undefined): UIMessage[] {
  if (!answer) return messages;
  return messages.some(({ id }) => id === answer.id)
    ? messages.map((message) => (message.id === answer.id ? answer : message))
    : [...messages, answer];
}
