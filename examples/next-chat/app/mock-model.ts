// A stand-in for a language model, so that the example runs with no key.

import { simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";

type Prompt = Parameters<MockLanguageModelV3["doStream"]>[0]["prompt"];

const WORD_MS = 50;
const OPENINGS = ["Well.", "Let me see.", "Right.", "Here goes."];
const STORY = "Once upon a time, a baker fed her starter every morning, and wrote it all down. ";

const wordsOf = (text: string) => text.match(/\S+\s*/g) ?? [];

function usageOf(prompt: Prompt, text: string) {
  const unknown = { noCache: undefined, cacheRead: undefined, cacheWrite: undefined };
  return {
    inputTokens: { total: wordsOf(JSON.stringify(prompt)).length, ...unknown },
    outputTokens: { total: wordsOf(text).length, text: undefined, reasoning: undefined },
  };
}

/** The text of the reply, or else the address to send an email to. */
function replyTo(prompt: Prompt): string | { to: string } {
  const last = prompt.at(-1);
  if (last?.role === "tool")
    return JSON.stringify(last.content).includes("Sent to") ? "It is sent." : "I haven't sent it.";
  if (last?.role !== "user") return "And that is all.";
  const said = last.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const files = last.content.flatMap((part) => (part.type === "file" ? (part.filename ?? []) : []));
  const [to] = /\S+@\S+/.exec(said) ?? [];
  if (to) return { to };
  if (/story/i.test(said)) return `${STORY.repeat(10)}The end.`;
  const opening = OPENINGS[Math.floor(Math.random() * OPENINGS.length)];
  const seen = files.length > 0 ? `I got ${files.join(" and ")}.` : `You said: ${said}`;
  return `${opening} ${seen}`;
}

export const mockModel = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const text = `We exchanged ${prompt.length - 1} messages.`;
    const finishReason = { unified: "stop", raw: undefined } as const;
    const usage = usageOf(prompt, text);
    return { content: [{ type: "text", text }], finishReason, usage, warnings: [] };
  },
  doStream: async ({ prompt }) => {
    const reply = replyTo(prompt);
    const isText = typeof reply === "string";
    const input = JSON.stringify({ ...(isText ? {} : reply), text: "Hello from the chat." });
    const content = isText
      ? [
          { type: "text-start", id: "0" } as const,
          ...wordsOf(reply).map((delta) => ({ type: "text-delta", id: "0", delta }) as const),
          { type: "text-end", id: "0" } as const,
        ]
      : [
          {
            type: "tool-call",
            toolCallId: crypto.randomUUID(),
            toolName: "sendEmail",
            input,
          } as const,
        ];
    const finishReason = { unified: isText ? "stop" : "tool-calls", raw: undefined } as const;
    const usage = usageOf(prompt, isText ? reply : input);
    const chunks = [...content, { type: "finish", finishReason, usage } as const];
    return { stream: simulateReadableStream({ chunks, chunkDelayInMs: WORD_MS }) };
  },
});
