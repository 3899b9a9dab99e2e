// A chat's title and the total of its usage, which are in its session's info.

import type { LanguageModelUsage, UIMessage } from "ai";
import type { InfoChange, SessionInfo } from "logkeel";
import { isObject } from "../shared/json.js";
import { isFile } from "./files.js";
import { type Chat, entriesOf, isQuestion, messagesOf, type Tail } from "./tail.js";
import type { ChatOptions, Usage } from "./types.js";

const USAGE = "ai:usage";
const TITLE_CHARACTERS = 80;
/** How far into a log its first question is looked for. */
const OPENING_RECORDS = 16;

function startOf({ parts }: UIMessage): string | null {
  const texts = parts.map((part) => (part.type === "text" ? part.text : ""));
  const file = parts.find(isFile);
  const name = file && "filename" in file ? file.filename : undefined;
  const text = texts.join(" ").replace(/\s+/g, " ").trim() || (name ?? "");
  const characters = Array.from(text.slice(0, 4 * TITLE_CHARACTERS));
  if (characters.length <= TITLE_CHARACTERS) return text || null;
  return `${characters.slice(0, TITLE_CHARACTERS - 1).join("")}…`;
}

/** Gives a title to a chat that has none, and whose tail is to become `messages`. */
export async function titleChange(
  chat: Chat,
  tail: Tail,
  messages: readonly UIMessage[],
  { title = startOf }: ChatOptions,
): Promise<InfoChange | undefined> {
  if (typeof (await chat.info())?.title === "string") return undefined;
  const opening = tail.start === 0 ? [] : (await chat.read({ limit: OPENING_RECORDS })).records;
  const question = [...messagesOf(entriesOf(opening)), ...messages].find(isQuestion);
  const made = question && title(question);
  return made ? { title: made } : undefined;
}

function sum(...all: unknown[]): Usage {
  const total = (name: keyof Usage) =>
    all
      .map((usage) => (isObject(usage) ? usage[name] : 0))
      .reduce<number>((a, b) => a + (Number.isFinite(b) ? Number(b) : 0), 0);
  return {
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    totalTokens: total("totalTokens"),
  };
}

/** The usage that a message's metadata states, under either name that apps give it. */
export function usageIn(metadata: unknown): unknown {
  return isObject(metadata) ? (metadata.usage ?? metadata.totalUsage) : undefined;
}

/** The total of a chat's usage, from its session's info, such as an item of the store's list. */
export function usageOf(info: SessionInfo | null): Usage {
  return sum(info?.custom[USAGE]);
}

/** Pass this as `messageMetadata` to `toUIMessageStream`, so that each answer states its usage. */
export function usageMetadata({
  part,
}: {
  /** A part of the model's stream. */
  part: {
    /** The usage comes with `finish`. */
    type: string;
    /** That of all steps. */
    totalUsage?: LanguageModelUsage;
  };
}): Record<"usage", Usage> | undefined {
  return part.type === "finish" ? { usage: sum(part.totalUsage) } : undefined;
}

/** Adds `usage` to the total. A chat that has none yet starts from what its messages state. */
export async function usageChange(chat: Chat, usage: unknown): Promise<InfoChange | undefined> {
  if (!isObject(usage)) return undefined;
  let total = (await chat.info())?.custom[USAGE];
  if (total === undefined)
    for await (const { records } of chat.stream())
      for (const { message } of entriesOf(records)) total = sum(total, usageIn(message.metadata));
  return { custom: { [USAGE]: sum(total, usage) } };
}
