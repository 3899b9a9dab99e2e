// Chats of the real SDK in Node, on files, with a model that says what a test tells it to.

import { describe } from "node:test";
import { pathToFileURL } from "node:url";
import { temporaryFolder } from "../processes.js";
import { inApp, toolOfApp } from "./consumer.js";

export const { openStore } = await toolOfApp("logkeel-node");
const { sync, syncHandler } = await toolOfApp("logkeel/sync");

// The SDK prints each error that it also reports.
console.error = () => undefined;

export const message = (id, role, text) => ({ id, role, parts: [{ type: "text", text }] });
export const turnsOf = (count) =>
  Array.from({ length: count }, (_, n) => [
    message(`q${n}`, "user", `q${n}`),
    message(`a${n}`, "assistant", `a${n}`),
  ]);
export const text = (id, delta) => [
  { type: "text-start", id },
  { type: "text-delta", id, delta },
  { type: "text-end", id },
];

/** The messages on one line. */
export function lineOf(messages) {
  const partOf = (part) =>
    part.text ?? (part.type === "step-start" ? "" : `[${part.output ?? part.state ?? part.type}]`);
  const textOf = ({ parts, metadata }) =>
    parts.map(partOf).join("") + (metadata?.interrupted ? "…" : "");
  return messages.map(textOf).join(" | ");
}

/** Gives these chunks, waiting at each promise among them and failing at an error. */
export function streamOf(chunks) {
  const left = [...chunks];
  return new ReadableStream({
    async pull(controller) {
      await new Promise((resolve) => setTimeout(resolve));
      while (left[0] instanceof Promise) await left.shift();
      if (left[0] instanceof Error) controller.error(left[0]);
      else if (left.length > 0) controller.enqueue(left.shift());
      else controller.close();
    },
  });
}

/** A promise that `open` fulfils. */
export function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}

export async function storeFor(test, folder = temporaryFolder()) {
  const store = await openStore(folder, { durability: "relaxed" });
  test.after(() => store.close());
  return store;
}

export function syncWith(hub, device) {
  const handle = syncHandler(() => hub);
  return sync(device, { url: "http://hub/", fetch: (url, init) => handle(new Request(url, init)) });
}

/** Bundles a file of `frameworks` for Node, and gives its path. */
export async function bundled(file, name = "ai") {
  const outfile = inApp("out/node", name, file);
  const setup = (bundler) =>
    bundler.onResolve({ filter: /^logkeel(-node)?$/ }, () => ({ external: true }));
  const { build } = await toolOfApp("esbuild");
  await build({
    absWorkingDir: inApp(),
    entryPoints: [`frameworks/${file}`],
    bundle: true,
    format: "esm",
    external: ["node:*"],
    alias: name === "ai" ? {} : { ai: name },
    plugins: [{ name: "the packages", setup }],
    outfile,
  });
  return outfile;
}

/** Bundles such a file, and imports it. */
export const inNode = async (file, name) => import(pathToFileURL(await bundled(file, name)));

/** Declares the tests of `suite` for each major version. */
export async function withEachVersion(suite) {
  for (const [version, name] of Object.entries({ 6: "ai6", 7: "ai" })) {
    const sdk = await inNode("ai-kit.js", name);
    describe(`the AI SDK ${version}`, { timeout: 120_000 }, () => suite(kitOf(sdk)));
  }
}

function kitOf(sdk) {
  /**
   * A transport to a model that gives these replies in order: a text, `{ call: <a tool's name> }`, or a list of
   * the model's parts. Its `asked` has the messages of each request.
   */
  function agent(...replies) {
    const model = new sdk.MockLanguageModelV3({
      async doStream() {
        const reply = replies.shift();
        const call = { type: "tool-call", toolCallId: "call", toolName: reply.call, input: "{}" };
        const parts = Array.isArray(reply) ? reply : reply.call ? [call] : text("t", reply);
        const finishReason = { unified: reply.call ? "tool-calls" : "stop" };
        const usage = { inputTokens: { total: 10 }, outputTokens: { total: 1 } };
        return { stream: streamOf([...parts, { type: "finish", finishReason, usage }]) };
      },
    });
    const inputSchema = sdk.jsonSchema({ type: "object" });
    const paid = [];
    const pay = (input) => (paid.push(input), "paid");
    const tools = {
      pay: sdk.tool({ inputSchema, needsApproval: true, execute: pay }),
      clock: sdk.tool({ inputSchema }), // The page runs this one.
    };
    const direct = new sdk.DirectChatTransport({
      agent: new sdk.ToolLoopAgent({ model, tools }),
      messageMetadata: sdk.usageMetadata,
    });
    const asked = [];
    const sendMessages = (options) => (asked.push(options.messages), direct.sendMessages(options));
    return { asked, paid, sendMessages, reconnectToStream: async () => null };
  }

  function chatOn(transport, messages = [], options = {}) {
    const state = {
      status: "ready",
      messages,
      pushMessage: (one) => (state.messages = [...state.messages, structuredClone(one)]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (at, one) => (state.messages = state.messages.with(at, structuredClone(one))),
      snapshot: (thing) => structuredClone(thing),
    };
    const chat = new (class extends sdk.AbstractChat {})({
      id: "chat",
      state,
      transport,
      ...options,
    });
    chat.line = () => lineOf(chat.messages);
    /** Keeps `chat.watched` up to date, until the test ends. */
    chat.watch = (test, watching) =>
      test.after(
        transport.watch("chat", (update) => (chat.messages = update(chat.messages)), {
          onChange: (watched) => (chat.watched = watched),
          resume: chat.resumeStream,
          ...watching,
        }),
      );
    return Object.assign(chat, { own: transport });
  }

  /** A page that has just loaded. The adapter tells pages apart by their store object, so each gets its own. */
  async function page(store, inner = agent(), { turns, onFinish, onToolCall, ...options } = {}) {
    const own = new Proxy(store, { get: (_, name) => store[name]?.bind(store) });
    const transport = new sdk.LogkeelChatTransport(own, inner, options);
    return chatOn(transport, await transport.messages("chat", { turns }), { onFinish, onToolCall });
  }

  return { sdk, agent, chatOn, page, reloaded: async (store) => (await page(store)).line() };
}
