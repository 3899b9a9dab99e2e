// The hub, as a handler of standard requests.

import type { Connection } from "../api/connection.js";
import { followed, type OpenFeed } from "../api/feed.js";
import { errorOf } from "../engine/engine.js";
import type { ErrorCode } from "../types/error.js";
import type { Store } from "../types/store.js";
import { copyOf, refusal } from "../values/checks.js";
import { connectionOf, MEDIA_TYPE, withSync } from "./engine.js";
import { withDeadline } from "./transport.js";
import type { HubOptions, HubStore } from "./types.js";

const HEARTBEAT_MS = 15_000;
/** News end after this long. The device then asks again, and so is authenticated again. */
const LONGEST_NEWS_MS = 600_000;
/** How long a request's body may pause. */
const LONGEST_PAUSE_MS = 30_000;

// A proxy must neither keep an answer nor hold back the news.
const HEADERS = { "cache-control": "no-store, no-transform", "x-accel-buffering": "no" };

/**
 * Makes a hub. `storeOf` authenticates each request, and gives the only store that it may reach, such as its
 * user's namespace, or `null` to refuse it with 401. The hub keeps nothing in memory between requests, so any
 * number of processes may serve one database.
 */
export function syncHandler<E, C>(
  storeOf: (
    request: Request,
  ) =>
    | Store<E, C>
    | HubStore<E, C>
    | null
    | undefined
    | Promise<Store<E, C> | HubStore<E, C> | null | undefined>,
  given?: HubOptions,
): (request: Request) => Promise<Response> {
  const { secrets, onError = console.error, ...unknown } = copyOf(given);
  if (typeof storeOf !== "function")
    throw refusal("InvalidArgument", "storeOf must be a function of a request");
  for (const name of Object.keys(unknown))
    throw refusal("InvalidArgument", `there is no option "${name}" here`);

  return async (request) => {
    if (request.method !== "POST")
      return refuse(405, "InvalidMessage", "a hub takes only POST", { allow: "POST" });
    // A browser states the origin, and sends this type from another site only if the server's CORS allows that.
    if (request.headers.has("origin") && request.headers.get("content-type") !== MEDIA_TYPE)
      return refuse(415, "InvalidMessage", `a sync message has the type ${MEDIA_TYPE}`);
    const found = await storeOf(request);
    if (!found)
      return refuse(401, "Unauthorized", "the hub refused the credentials; sign in again");
    const { store, account } = "store" in found ? found : { store: found, account: undefined };
    const connection = connectionOf(store);
    const engine = await withSync(connection);
    const bytes = await bodyOf(request, engine.call("messageLimit")).catch(() => undefined);
    if (!bytes) return refuse(400, "InvalidMessage", "the request's body broke off");
    await connection.queue.allSettled();

    const answer = await engine.call("answer", { bytes, account, secrets });
    const [{ status, failures }, news] = [answer.call("describeAnswer"), answer.call("takeNews")];
    for (const failure of failures) onError(errorOf(failure));
    const headers = {
      ...HEADERS,
      "content-type": status === 200 ? MEDIA_TYPE : "application/json",
    };
    const body = news
      ? streamOf(connection, () => news, request.signal, onError)
      : answer.call("takeBody");
    return new Response(body, { status, headers });
  };
}

function refuse(
  status: number,
  code: ErrorCode,
  cause: string,
  headers?: Record<string, string>,
): Response {
  return Response.json(
    { code, message: cause, cause },
    { status, headers: { ...HEADERS, ...headers } },
  );
}

/** The body, or if that is over the limit, enough of it for the engine to refuse it. */
function bodyOf(request: Request, limit: number): Promise<Uint8Array> {
  const reader = request.body?.getReader();
  return withDeadline(LONGEST_PAUSE_MS, undefined, async (_, touch) => {
    const chunks: Uint8Array[] = [];
    let length = 0;
    for (let read; length <= limit && (read = await reader?.read()) && !read.done;) {
      touch();
      chunks.push(read.value);
      length += read.value.length;
    }
    return new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
  });
}

function streamOf(
  { closers }: Connection,
  open: OpenFeed<Uint8Array>,
  requestSignal: AbortSignal,
  onError: (error: never) => void,
): ReadableStream<Uint8Array> {
  const [stopper, end] = [new AbortController(), Date.now() + LONGEST_NEWS_MS];
  const news = followed(closers, open, () => Promise.resolve(), stopper.signal, requestSignal);
  let heartbeat: ReturnType<typeof setInterval> | undefined;
  const stop = () => {
    clearInterval(heartbeat);
    stopper.abort();
  };
  let isCancelled = false;
  return new ReadableStream({
    start(controller) {
      heartbeat = setInterval(() => {
        if (Date.now() > end) stop();
        else controller.enqueue(Uint8Array.of(10));
      }, HEARTBEAT_MS);
    },
    async pull(controller) {
      const next = await news.next().catch((error: unknown) => {
        stop();
        onError(error as never);
      });
      if (isCancelled) return;
      if (next?.value) controller.enqueue(next.value);
      else {
        stop();
        controller.close();
      }
    },
    async cancel() {
      isCancelled = true;
      stop();
      await news.return();
    },
  });
}
