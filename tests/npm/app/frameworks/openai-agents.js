import { Agent, Runner, tool } from "@openai/agents-core";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents-core/testing";
import { openStore } from "logkeel";
import { LogkeelSession } from "logkeel/openai-agents";
import { z } from "zod";

export { assistantMessage, functionCall };
export { MemorySession } from "@openai/agents-core";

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
