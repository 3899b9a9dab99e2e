// What a request of the SDK's does to a chat's history.

import type { UIMessage } from "ai";
import { LogkeelError } from "logkeel";
import type { Plan } from "./answer.js";
import { hasContent } from "./fold.js";
import { type IsKnown, merge } from "./merge.js";
import { isQuestion, messagesOf, type Reach } from "./tail.js";
import { closeCalls } from "./tools.js";

export interface Question {
  chatId: string;
  /** The page's messages. */
  messages: UIMessage[];
  trigger: "submit-message" | "regenerate-message";
  /** The message to edit, to regenerate or to go on with. */
  messageId: string | undefined;
}

/** Where the user's messages start that end a list, and that no answer follows. */
export function startOfUnanswered(messages: readonly UIMessage[]): number {
  return messages.findLastIndex((message) => !isQuestion(message)) + 1;
}

/** The last of a page's messages, which are all that a server needs. */
export function essentialsOf({ messages, messageId }: Question): UIMessage[] {
  const named = messages.findIndex(({ id }) => id === messageId);
  // An empty answer was never stored, so it doesn't show where the page is in the log.
  const isAnswer = (message: UIMessage) => !isQuestion(message) && hasContent(message);
  const lastAnswer = Math.max(messages.findLastIndex(isAnswer), 0);
  return messages.slice(named < 0 ? lastAnswer : Math.min(named, lastAnswer));
}

function subjectOf({ messages, trigger, messageId }: Question) {
  const subject = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
  const isEdit = messageId !== undefined && subject?.role === "user";
  const kind = trigger === "regenerate-message" ? "regenerate" : isEdit ? "edit" : "send";
  return { subject, kind } as const;
}

/** A tail is long enough once it shows which of the page's messages are new. */
export function reachOf(question: Question, isKnown: IsKnown): Reach {
  const { subject, kind } = subjectOf(question);
  const answered = question.messages.slice(0, startOfUnanswered(question.messages));
  // A question that ends the page's messages comes after its answers, or is new.
  const followsTail = subject?.role === "user" && (kind === "send" || answered.length > 0);
  const wanted = kind === "edit" ? question.messageId : subject?.id;
  return (entries) => {
    const stored = new Set(messagesOf(entries).map(({ id }) => id));
    return (
      entries.length > 0 &&
      (answered.length === 0 || answered.some(({ id }) => stored.has(id))) &&
      answered.every(({ id }) => stored.has(id) || isKnown(id)) &&
      (followsTail || wanted === undefined || stored.has(wanted))
    );
  };
}

/** An edit or a regeneration replaces what follows the page's last message. `mayReplace` can forbid that. */
export function planOf(
  question: Question,
  stored: readonly UIMessage[],
  isKnown: IsKnown,
  mayReplace: IsKnown,
): Plan {
  const { messages, messageId } = question;
  const [{ subject, kind }, last] = [subjectOf(question), messages.at(-1)];
  const history = merge(stored, messages, isKnown);
  if (last && kind !== "send") {
    // An edit may give its message a new ID.
    const ids = kind === "edit" ? [messageId, last.id] : [last.id];
    const at = history.findIndex(({ id, role }) => ids.includes(id) && role === last.role);
    const replaced = at < 0 ? undefined : history.splice(at + 1);
    if (!replaced?.every(({ id }) => id === last.id || mayReplace(id)))
      throw outOfDate(question, kind);
    if (kind === "edit" && isQuestion(last)) history[at] = last;
  }
  const base = history.find(
    ({ id, role }) => kind === "send" && role === "assistant" && id === subject?.id,
  );
  const isUnseen = ({ id }: UIMessage) => messages.every((own) => own.id !== id);
  if (base && history.slice(history.indexOf(base)).filter(isQuestion).some(isUnseen))
    throw outOfDate(question, "go on");
  const keep = kind !== "send";
  return { history: base ? history : withLastAnswerClosed(history), base, id: base?.id, keep };
}

export function outOfDate({ chatId: session }: Question, action: string): LogkeelError {
  const problem = `it has changed since this page loaded it, so it can't ${action} there`;
  return new LogkeelError("Conflict", `session ${session}: ${problem}`, { session });
}

function withLastAnswerClosed(history: UIMessage[]): UIMessage[] {
  const end = startOfUnanswered(history);
  const start = history.slice(0, end).findLastIndex(isQuestion);
  const isPassedBy = (at: number) => end < history.length && at > start;
  return history.map((message, at) => (isPassedBy(at) ? closeCalls(message) : message));
}
