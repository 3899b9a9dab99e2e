// A server that speaks OpenAI's Chat Completions.

import { EventSourceParserStream } from "eventsource-parser/stream";
import { fields, list, string } from "../values.js";
import { Signal } from "../state/signal.js";
import type { Message, Model } from "./model.js";

export interface Endpoint {
  url: string;
  model: string;
  key: string;
}

const GO_ON =
  "Your answer was cut off. Continue it from exactly where it stopped, and repeat nothing.";

/** Under its URL, so that another tab's change of server can't send it there. */
const keyName = (url: string) => `logkeel-key ${url}`;
const lastUrl = localStorage.getItem("logkeel-url") ?? "";

/** An empty URL means the scripted agent. The key outlives a reload, but not its tab. */
export const endpoint = new Signal<Endpoint>({
  url: lastUrl,
  model: localStorage.getItem("logkeel-model") ?? "",
  key: sessionStorage.getItem(keyName(lastUrl)) ?? "",
});

export function choose(chosen: Endpoint): void {
  sessionStorage.removeItem(keyName(endpoint.get().url));
  sessionStorage.setItem(keyName(chosen.url), chosen.key);
  localStorage.setItem("logkeel-url", chosen.url);
  localStorage.setItem("logkeel-model", chosen.model);
  endpoint.set(chosen);
}

export function modelAt({ url, model, key }: Endpoint): Model {
  return {
    name: model,
    async *answer(history, start, signal) {
      const resumption: Message[] = [
        { role: "assistant", content: start },
        { role: "user", content: GO_ON },
      ];
      const response = await fetch(
        `${url.replace(/\/+(chat\/completions\/*)?$/, "")}/chat/completions`,
        {
          method: "POST",
          headers: {
            "content-type": "application/json",
            ...(key && { authorization: `Bearer ${key}` }),
          },
          body: JSON.stringify({
            model,
            stream: true,
            messages: start ? [...history, ...resumption] : history,
          }),
          signal,
        },
      ).catch((cause: unknown) => {
        throw new Error(`Can't reach ${url}. It must be running, and allow this page by CORS.`, {
          cause,
        });
      });
      if (!response.ok || !response.body)
        throw new Error(
          `The model answered with status ${response.status}: ${(await response.text()).slice(0, 300)}`,
        );
      yield* piecesOf(response.body);
    },
  };
}

async function* piecesOf(body: ReadableStream<BufferSource>): AsyncGenerator<string, void> {
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let isFinished = false;
  for (;;) {
    const { value } = await events.read();
    if (value?.data === "[DONE]" || (!value && isFinished)) return;
    if (!value) throw new Error("The model's stream ended before its answer did.");
    const { choices, error } = fields(JSON.parse(value.data));
    if (error)
      throw new Error(
        `The model failed: ${string(fields(error).message) ?? JSON.stringify(error)}`,
      );
    const choice = fields(list(choices)[0]);
    isFinished ||= Boolean(choice.finish_reason);
    const piece = string(fields(choice.delta).content);
    if (piece) yield piece;
  }
}
