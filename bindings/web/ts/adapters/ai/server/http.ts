// The handler's requests and responses.

import { UI_MESSAGE_STREAM_HEADERS, type UIMessageChunk } from "ai";
import { type ErrorCode, LogkeelError } from "logkeel";
import { isObject } from "../../shared/json.js";
import { withoutPauses } from "../../shared/streams.js";

/** Has the code of a failure. Its body is plain text, which `useChat` makes the message of its error. */
export const ERROR_HEADER = "logkeel-error";

/** Proxies close a connection that is silent for long. */
const HEARTBEAT_MS = 15_000;
/** How long a request's body may pause. */
const LONGEST_PAUSE_MS = 30_000;
/** That of an event. */
const MOST_LEVELS = 120;

export const NO_STORE = { "cache-control": "no-store" };

/** The failures that a request causes. Any other is the server's. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  InvalidId: 400,
  InvalidEvent: 400,
  InvalidCursor: 400,
  InvalidArgument: 400,
  InvalidMessage: 400,
  Unauthorized: 401,
  NotFound: 404,
  Busy: 409,
  Conflict: 409,
  StaleCursor: 409,
  Trimmed: 409,
  Deleted: 409,
  LimitExceeded: 413,
};

export function refuse(status: number, code: ErrorCode, message: string, headers = {}): Response {
  const type = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return new Response(message, {
    status,
    headers: { ...NO_STORE, ...type, ...headers, [ERROR_HEADER]: code },
  });
}

export function responseFor(error: unknown, onError: (error: unknown) => void): Response {
  const status = error instanceof LogkeelError ? STATUSES[error.code] : undefined;
  if (error instanceof LogkeelError && status) return refuse(status, error.code, error.message);
  onError(error);
  return refuse(500, "Unavailable", "The server could not reach the chat. Try again.");
}

export const invalid = (problem: string) => new LogkeelError("InvalidMessage", problem);

export async function bodyOf(request: Request, limit: number): Promise<Record<string, unknown>> {
  const tooLarge = () => new LogkeelError("LimitExceeded", `a request has at most ${limit} bytes`);
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge();
  let length = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((length += chunk.length) > limit) throw tooLarge();
      controller.enqueue(chunk);
    },
  });
  const broken = () => invalid("the request's body is not a whole JSON object");
  const bytes = request.body && withoutPauses(request.body, LONGEST_PAUSE_MS, broken);
  const body: unknown = await new Response(bytes?.pipeThrough(counter)).json().catch(() => {
    throw length > limit ? tooLarge() : broken();
  });
  if (!isObject(body)) throw broken();
  if (isDeeperThan(MOST_LEVELS, body)) throw invalid(`a request nests at most ${MOST_LEVELS} deep`);
  return body;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(levels - 1, member));
}

export interface EventStream {
  response: Response;
  /** Aborts when the page goes away. Sending then does nothing. */
  signal: AbortSignal;
  send: (chunk: UIMessageChunk) => void;
  end: () => void;
}

/** A response in the SDK's protocol for streams. */
export function eventStream(): EventStream {
  const [encoder, closed] = [new TextEncoder(), new AbortController()];
  let output: ReadableStreamDefaultController<Uint8Array>;
  const write = (line: string) => {
    if (!closed.signal.aborted) output.enqueue(encoder.encode(`${line}\n\n`));
  };
  const heartbeat = setInterval(write, HEARTBEAT_MS, ":");
  const close = () => {
    clearInterval(heartbeat);
    closed.abort();
  };
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => void (output = controller),
    cancel: close,
  });
  // Some servers hold back the headers until there is a body, and a page waits for them before it can stop.
  write(":");
  const headers = { ...UI_MESSAGE_STREAM_HEADERS, "cache-control": "no-store, no-transform" };
  return {
    response: new Response(body, { headers }),
    signal: closed.signal,
    send(chunk) {
      write(`data: ${JSON.stringify(chunk)}`);
    },
    end() {
      write("data: [DONE]");
      if (!closed.signal.aborted) output.close();
      close();
    },
  };
}

/** The cause is for `onError` alone: it may name a key, a host or a path. */
export const FAILURE: UIMessageChunk = { type: "error", errorText: "The answer failed." };

/** A file is a user's, so a browser must neither guess its type nor run it as a page of this site. */
export function fileResponse(file: Blob): Response {
  const headers = {
    "content-type": file.type || "application/octet-stream",
    "content-disposition": file.type.startsWith("image/") ? "inline" : "attachment",
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "private, max-age=31536000, immutable",
  };
  return new Response(file, { headers });
}
