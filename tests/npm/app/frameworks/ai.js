// A chat of the real SDK, on a model that says what a test tells it to.

import { AbstractChat, DirectChatTransport, ToolLoopAgent, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { openStore } from "logkeel";
import { LogkeelChatTransport } from "logkeel/ai";
import { z } from "zod";

const store = openStore("test");
const calls = [];
const prompts = [];

const model = new MockLanguageModelV3({
  async doStream({ prompt }) {
    prompts.push(prompt);
    return { stream: new ReadableStream({ start: (controller) => void calls.push(controller) }) };
  },
});

const inputSchema = z.object({ city: z.string() });
const tools = {
  weather: tool({ inputSchema, execute: async ({ city }) => `sunny in ${city}` }),
  /** The page runs this one. */
  clock: tool({ inputSchema }),
  pay: tool({ inputSchema, needsApproval: true, execute: () => new Promise(() => undefined) }),
  slow: tool({ inputSchema, execute: () => new Promise(() => undefined) }),
};

class Chat extends AbstractChat {}

const state = {
  status: "ready",
  messages: [],
  pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
  popMessage: () => (state.messages = state.messages.slice(0, -1)),
  replaceMessage: (at, message) =>
    (state.messages = state.messages.with(at, structuredClone(message))),
  snapshot: (thing) => structuredClone(thing),
};

const inner = new DirectChatTransport({
  agent: new ToolLoopAgent({ model, tools }),
  onError: String,
});
const transport = new LogkeelChatTransport(store, inner);

let isInText = false;

/** Hands parts to the model's latest call, once that has been made. */
async function emit(...parts) {
  while (calls.length === 0) await new Promise((resolve) => setTimeout(resolve, 5));
  for (const part of parts) calls.at(-1).enqueue(part);
}

async function finish(unified) {
  const usage = { inputTokens: {}, outputTokens: {} };
  if (isInText) await emit({ type: "text-end", id: "t" });
  await emit({ type: "finish", finishReason: { unified }, usage });
  calls.at(-1).close();
  forget();
}

function forget() {
  calls.length = 0;
  isInText = false;
}

async function say(delta) {
  if (!isInText) await emit({ type: "text-start", id: "t" });
  isInText = true;
  await emit({ type: "text-delta", id: "t", delta });
}

/** Each message on a line. */
function linesOf(messages) {
  const textOf = (part) => part.text ?? `[${part.type} ${part.output ?? part.state}]`;
  return messages.map(({ role, parts, metadata }) => {
    const text = parts.filter(({ type }) => type !== "step-start").map(textOf);
    return `${role}: ${text.join("")}${metadata?.interrupted ? " (interrupted)" : ""}`;
  });
}

Object.assign(globalThis, {
  store,
  transport,
  prompts,
  inner,
  chat: new Chat({ id: "chat", state, transport }),
  shown: () => linesOf(state.messages),
  stored: async () =>
    linesOf((await (await store).session("chat").read()).records.map(({ event }) => event)),
  load: async () => (state.messages = await transport.messages("chat")),
  watch: () => transport.watch("chat", (update) => (state.messages = update(state.messages))),
  /** Has the next request answered by these chunks, and gives the controller of the rest. */
  script(chunks, method = "sendMessages") {
    let controller;
    const stream = new ReadableStream({ start: (made) => void (controller = made) });
    for (const chunk of chunks) controller.enqueue(chunk);
    inner[method] = async () => (delete inner[method], stream);
    return controller;
  },
  model: {
    say,
    forget,
    end: () => finish("stop"),
    fail: () => emit({ type: "error", error: "overloaded" }).then(forget),
    call: (toolName) =>
      emit({
        type: "tool-call",
        toolCallId: `${toolName}-1`,
        toolName,
        input: '{"city":"Oslo"}',
      }).then(() => finish("tool-calls")),
  },
});
