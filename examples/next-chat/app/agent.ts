// The model and its tools. Nothing here stores anything.

import {
  convertToModelMessages,
  generateText,
  type InferUITools,
  stepCountIs,
  streamText,
  tool,
  toUIMessageStream,
  type UIDataTypes,
  type UIMessage,
} from "ai";
import {
  type AnswerRequest,
  type InterruptionMetadata,
  type Usage,
  usageMetadata,
} from "logkeel/ai";
import { z } from "zod";
import { mockModel } from "./mock-model";

/** A model's ID at Vercel's AI Gateway, which also needs AI_GATEWAY_API_KEY. */
const model = process.env.MODEL ?? mockModel;

const tools = {
  sendEmail: tool({
    description: "Sends an email for the user",
    inputSchema: z.object({ to: z.string(), text: z.string() }),
    needsApproval: true,
    // A real app would send it here.
    execute: ({ to }) => `Sent to ${to}.`,
  }),
};

export type Message = UIMessage<
  InterruptionMetadata & { usage?: Usage },
  UIDataTypes,
  InferUITools<typeof tools>
>;

export async function answer({ messages, abortSignal }: AnswerRequest<Message>) {
  const prompt = await convertToModelMessages(messages, { tools });
  const { stream } = streamText({ model, tools, prompt, abortSignal, stopWhen: stepCountIs(5) });
  return toUIMessageStream({ stream, tools, messageMetadata: usageMetadata });
}

export async function summarize(messages: Message[], abortSignal?: AbortSignal): Promise<string> {
  const ask = { role: "user", content: "Summarize our conversation for your own notes." } as const;
  const prompt = [...(await convertToModelMessages(messages, { tools })), ask];
  return (await generateText({ model, prompt, abortSignal })).text;
}
