// A server that speaks OpenAI's Chat Completions.

import { EventSourceParserStream } from "eventsource-parser/stream";
import { fields, list, string } from "../values.js";
import type { Message, Model, Piece } from "./model.js";

export interface Endpoint {
  url: string;
  model: string;
  key: string;
}

const GO_ON =
  "Your answer was cut off. Continue it from exactly where it stopped, and repeat nothing.";
const DETAIL_CHARS = 200;

const ADVICE_BY_STATUS: Partial<Record<number, string>> = {
  400: "The model refused the request. Check its name, or start a new chat if this one is too long for it.",
  401: "The model refused the API key. Check it with the button below the message box.",
  403: "The API key may not use this model. Check both with the button below the message box.",
  404: "There is no such model at that address. Check both with the button below the message box.",
  429: "The model is busy, or your quota is used up. Try again in a while.",
};
const SERVER_FAILED = "The model's server failed. Try again in a while.";
const NO_STREAM =
  "That address doesn't answer as a model does. Check it with the button below the message box.";
const CUT = "The model's stream ended before its answer did. Check your connection, and try again.";

export function modelAt({ url, model, key }: Endpoint): Model {
  return {
    name: model,
    async *answer(history, start, signal) {
      const resumption: Message[] = [
        { role: "assistant", content: start },
        { role: "user", content: GO_ON },
      ];
      const messages = start ? [...history, ...resumption] : history;
      const response = await fetch(
        `${url.replace(/\/+(chat\/completions\/*)?$/, "")}/chat/completions`,
        {
          method: "POST",
          headers: {
            "content-type": "application/json",
            ...(key && { authorization: `Bearer ${key}` }),
          },
          body: JSON.stringify({ model, stream: true, messages }),
          signal,
        },
      ).catch(
        failing(
          `Can't reach ${url}. Check that it is running and allows this page by CORS, and try again.`,
        ),
      );
      const { ok, status, body, headers } = response;
      if (!ok || !body) {
        const detail = detailOf(await response.text().catch(failing(CUT)));
        throw new Error(
          `${ADVICE_BY_STATUS[status] ?? SERVER_FAILED} (${status}${detail && `: ${detail}`})`,
        );
      }
      // A server may ignore `stream`, and send the whole answer at once.
      if (headers.get("content-type")?.includes("json"))
        yield pieceOf(await response.text().catch(failing(CUT)));
      else yield* piecesOf(body);
    },
  };
}

function failing(message: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(message, { cause });
  };
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** What the body of a failure says, unless it is a page of HTML. */
function detailOf(body: string): string {
  const { error, message } = fields(parsed(body));
  const detail = string(fields(error).message) ?? string(error) ?? string(message) ?? body.trim();
  return detail.startsWith("<") ? "" : detail.slice(0, DETAIL_CHARS);
}

function pieceOf(json: string): Piece & { isLast: boolean } {
  const value = parsed(json);
  if (value === undefined) throw new Error(NO_STREAM);
  const { choices, error } = fields(value);
  if (error) throw new Error(`${SERVER_FAILED} (${detailOf(json)})`);
  const { delta, message, finish_reason: reason } = fields(list(choices)[0]);
  const { content, refusal } = fields(delta ?? message);
  const isLast = Boolean(reason);
  if (refusal) return { text: string(refusal), finishReason: "refusal", isLast };
  const finishReason = reason === "length" || reason === "content_filter" ? reason : undefined;
  return { text: string(content), finishReason, isLast };
}

async function* piecesOf(body: ReadableStream<BufferSource>): AsyncGenerator<Piece, void> {
  const events = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (let last: ReturnType<typeof pieceOf> | undefined, isFinished = false; ;) {
    const { value } = await events.read().catch(failing(CUT));
    if (value?.data === "[DONE]" || (!value && isFinished)) return;
    if (!value) throw new Error(last ? CUT : NO_STREAM);
    yield (last = pieceOf(value.data));
    isFinished ||= last.isLast;
  }
}
