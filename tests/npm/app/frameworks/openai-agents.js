import { Agent, Runner, tool } from "@openai/agents-core";
import {
  assistantMessage,
  functionCall,
  modelStream,
  ScriptedModel,
} from "@openai/agents-core/testing";
import { openStore } from "logkeel";
import { LogkeelSession } from "logkeel/openai-agents";
import { z } from "zod";

export { assistantMessage, functionCall };
export { MemorySession } from "@openai/agents-core";
export { sync, syncHandler } from "logkeel/sync";
export { LogkeelSession, openStore };

export const store = openStore("test");
export const sessionOf = (id = "chat") => new LogkeelSession(store, id);
export const user = (content) => ({ type: "message", role: "user", content });

const weather = tool({
  name: "weather",
  description: "The weather",
  parameters: z.object({}),
  execute: () => "sunny",
});

/** Runs a turn under the real runner, and gives the last input that the model saw. */
export async function turn(session, input, responses, { stream = false, ...settings } = {}) {
  const model = new ScriptedModel(responses);
  const agent = new Agent({ name: "test", model, tools: [weather], ...settings });
  const result = await new Runner({ tracingDisabled: true }).run(agent, input, { session, stream });
  await result.completed;
  return model.lastCall.request.input;
}

/** A response that streams this text, and then hangs until its run is stopped, or else fails with `error`. */
export function unfinished(delta, error) {
  async function* events() {
    yield { type: "response_started" };
    yield { type: "output_text_delta", delta };
    await new Promise((resolve) => setTimeout(resolve, error ? 0 : 500));
    if (error) throw error;
    for (;;) yield await new Promise((done) => setTimeout(done, 50, { type: "model", event: {} }));
  }
  return modelStream(events());
}

/** The events of a streamed run that the session keeps. Their `resume` goes on from its state. */
export function streamed(session, input, responses, { signal, ...settings } = {}) {
  const model = new ScriptedModel(responses);
  const agent = new Agent({ name: "test", model, tools: [weather], ...settings });
  const runner = new Runner({ tracingDisabled: true });
  let result;
  const start = async (from) =>
    (result = await runner.run(agent, from, { session, signal, stream: true }));
  const resume = () => session.stream([], () => start(result.state));
  return Object.assign(
    session.stream(input, () => start(input)),
    { resume },
  );
}

/** Each item in a few words. */
export async function linesOf(session) {
  return (await session.getItems()).map(({ type, role, content, status }) => {
    const text = content?.[0].text ?? content;
    return (role ? `${role}: ${text}` : type) + (status === "incomplete" ? "…" : "");
  });
}
