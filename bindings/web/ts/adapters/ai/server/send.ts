// Storing a page's question, and streaming an answer that doesn't depend on that page.

import { safeValidateUIMessages, type UIMessage } from "ai";
import { LogkeelError, type Store } from "logkeel";
import { hasCode } from "../../shared/order.js";
import { Answer, type Planner } from "../answer.js";
import { hashIn, mapFiles, REFERENCE } from "../files.js";
import {
  essentialsOf,
  outOfDate,
  planOf,
  type Question,
  reachOf,
  startOfUnanswered,
} from "../question.js";
import { relay } from "../relay.js";
import { type Chat, isMessage } from "../tail.js";
import { type EventStream, eventStream, FAILURE, invalid } from "./http.js";
import { untilStopped } from "./stop.js";
import type { AnswerRequest, Settings } from "./types.js";

export const filesPath = ({ path }: Settings, chatId: string) => `${path}/${chatId}/files/`;

export function messagesIn({ messages }: Record<string, unknown>): UIMessage[] {
  if (Array.isArray(messages) && messages.length > 0 && messages.every(isMessage)) return messages;
  throw invalid("messages must be a list of UI messages");
}

async function questionIn(body: Record<string, unknown>, settings: Settings): Promise<Question> {
  const { id: chatId, trigger = "submit-message", messageId } = body;
  if (typeof chatId !== "string") throw invalid("id must be the chat's ID");
  if (trigger !== "submit-message" && trigger !== "regenerate-message")
    throw invalid("trigger must be submit-message or regenerate-message");
  if (messageId !== undefined && messageId !== null && typeof messageId !== "string")
    throw invalid("messageId must be text");
  const question = { chatId, trigger, messageId: messageId ?? undefined } as const;
  const messages = essentialsOf({ ...question, messages: messagesIn(body) });
  const asked = messages.splice(startOfUnanswered(messages));
  if (asked.length > 0 && !(await safeValidateUIMessages({ messages: asked })).success)
    throw invalid("a new message is not one that the SDK can read");

  if (new Set(asked.map(({ id }) => id)).size < asked.length)
    throw invalid("two new messages have the same ID");

  // A message that is edited comes back with the URLs that the history gave its files.
  const path = filesPath(settings, chatId);
  const withReference = <File extends { url: string }>(file: File) => {
    const url = file.url.startsWith(path) ? file.url.replace(path, REFERENCE) : file.url;
    if (isReadable(url)) return { ...file, url };
    throw invalid("a file's URL must be a data URL, an absolute one, or that of this chat's file");
  };
  for (const message of asked) messages.push(await mapFiles(message, withReference));
  return { ...question, messages };
}

/** A file that a model can't fetch would make every later answer fail. */
function isReadable(url: string): boolean {
  return url.startsWith(REFERENCE)
    ? hashIn(url) !== undefined
    : URL.canParse(url) && !url.startsWith("blob:");
}

/** Only a user's new messages are taken from a page, so it can't put words in the model's mouth. */
function plannerFor(question: Question): Planner {
  const { messages, trigger } = question;
  const answered = messages.slice(0, startOfUnanswered(messages));
  const answeredIds = new Set(answered.map(({ id }) => id));
  // The handler can't know what a page has seen, so whatever is not a new question counts as seen.
  const isKnown = (id: string) => answeredIds.has(id);
  return {
    reach: reachOf(question, isKnown),
    plan(stored) {
      const isRegeneration = trigger === "regenerate-message";
      const isOnLiveHistory = stored.some(({ id }) => messages.some((own) => own.id === id));
      if (isRegeneration && answered.length > 0 && !isOnLiveHistory)
        throw outOfDate(question, "regenerate");
      // What a page didn't know that it replaces is kept, as a branch.
      const plan = planOf(question, stored, isKnown, () => true);
      const hasSubject = answered.length < messages.length || isRegeneration || plan.base;
      if (!hasSubject) throw outOfDate(question, "go on");
      return plan;
    },
  };
}

export async function send(
  store: Store,
  request: Request,
  body: Record<string, unknown>,
  settings: Settings,
): Promise<Response> {
  const question = await questionIn(body, settings);
  const { chatId, messages } = question;
  const chat = store.session(chatId) as Chat;
  // Starting a draft would create the session.
  if (startOfUnanswered(messages) === messages.length && !(await chat.info()))
    throw outOfDate(question, "go on");
  const answer = await Answer.start(chat, settings, plannerFor(question));
  const own = ["id", "messages", "trigger", "messageId"];
  const added = Object.fromEntries(Object.entries(body).filter(([name]) => !own.includes(name)));
  const events = eventStream();
  const answering = stream(chat, answer, { chatId, request, body: added }, settings, events);
  settings.waitUntil?.(answering);
  return events.response;
}

/** Runs to the answer's end, whether or not the page still listens. It never fails. */
async function stream(
  chat: Chat,
  answer: Answer,
  request: Omit<AnswerRequest, "messages" | "abortSignal">,
  { answer: ask, timeout, onError }: Settings,
  events: EventStream,
): Promise<void> {
  const stopper = new AbortController();
  const source = answer
    .context(stopper.signal)
    .then((messages) => ask({ ...request, messages, abortSignal: stopper.signal }));
  const { stream: chunks, interrupt } = relay(answer, source);
  const failures: unknown[] = [];
  const stop = () => {
    void interrupt();
    stopper.abort();
  };
  const fail = (error: unknown) => {
    failures.push(error);
    stop();
  };
  untilStopped(chat, stopper.signal, onError).then(stop, (error: unknown) => {
    if (!stopper.signal.aborted) fail(error);
  });
  const silence = new LogkeelError("Timeout", `the answer sent nothing for ${timeout} s`);
  try {
    for (const reader = chunks.getReader(); ;) {
      const timer = setTimeout(fail, timeout * 1000, silence);
      const { value } = await reader.read().finally(() => {
        clearTimeout(timer);
      });
      if (!value) break;
      if (failures.length === 0 || value.type !== "finish") events.send(value);
    }
  } catch (error) {
    failures.push(error);
  }
  stopper.abort();
  if (failures.length > 0) events.send(FAILURE);
  events.end();
  for (const error of failures) if (!hasCode(error, ["Deleted"])) onError(error);
}
