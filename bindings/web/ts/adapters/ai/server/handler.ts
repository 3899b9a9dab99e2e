// The server's half of a chat: one handler of standard requests, and its routes.

import type { UIMessage } from "ai";
import { LogkeelError } from "logkeel";
import { stringifyWithBytes } from "../../shared/bytes.js";
import { uncontended } from "../../shared/order.js";
import { saveToolResults, switchTo } from "../edits.js";
import type { UrlOf } from "../files.js";
import { historyOf, readTurns } from "../history.js";
import { checkCount, checkOptions } from "../options.js";
import type { Chat } from "../tail.js";
import { resume } from "./follow.js";
import { bodyOf, fileResponse, invalid, NO_STORE, refuse, responseFor } from "./http.js";
import { filesPath, messagesIn, send } from "./send.js";
import { stopAnswer } from "./stop.js";
import type { ChatHandlerOptions, Settings } from "./types.js";

const DEFAULT_TURNS = 20;

interface Call {
  chat: Chat;
  settings: Settings;
  query: URLSearchParams;
  /** What follows the route's name in the path. */
  argument: string;
  body: Record<string, unknown>;
}

/** A route that gives nothing answers with 204. */
type Route = ["GET", (call: Call) => Promise<Response>] | ["POST", (call: Call) => Promise<void>];

/** Under the handler's path there is nothing, or `/<chat's ID>`, and then maybe `/<name>` or `/<name>/<argument>`. */
const ROUTE_PATH = /^(?:\/?|\/(?<chatId>[^/]+)(?:\/(?<name>\w+\/?)(?<argument>\w*))?)$/;

/** By what follows the chat's ID in the path. */
const ROUTES = new Map<string, Route>([
  ["", ["GET", history]],
  ["stream", ["GET", (call) => resume(call.chat, urlsOf(call), call.settings)]],
  ["files/", ["GET", file]],
  ["stop", ["POST", ({ chat }) => stopAnswer(chat)]],
  ["switch", ["POST", switchBranch]],
  ["results", ["POST", (call) => saveToolResults(call.chat, call.settings, messagesIn(call.body))]],
]);

/**
 * Serves `useChat` from a store: its history, sending, resuming and stopping. Mount it for GET and POST, at
 * `path` and all that is under it. An answer goes on when its page closes. All that the routes share is in the
 * store, so any number of processes may serve one folder or database.
 */
export function chatHandler<Message extends UIMessage = UIMessage>(
  options: ChatHandlerOptions<Message>,
): (request: Request) => Promise<Response> {
  const settings = settingsOf(options as unknown as ChatHandlerOptions);
  return (request) =>
    handle(request, settings).catch((error: unknown) => responseFor(error, settings.onError));
}

function settingsOf(options: ChatHandlerOptions): Settings {
  const { path = "/api/chat", bodyLimit = 32 << 20, timeout = 300, attachments = true } = options;
  checkOptions(options);
  checkCount("bodyLimit", bodyLimit);
  // A timer fires at once if its delay is over 24 days.
  if (!(timeout > 0 && timeout <= 86_400))
    throw new LogkeelError("InvalidArgument", "timeout must be above 0 and at most a day");
  for (const name of ["store", "answer"] as const)
    if (typeof options[name] !== "function")
      throw new LogkeelError("InvalidArgument", `${name} must be a function of a request`);
  const onError = options.onError ?? console.error;
  return { ...options, path: path.replace(/\/$/, ""), bodyLimit, timeout, attachments, onError };
}

async function handle(request: Request, settings: Settings): Promise<Response> {
  const { pathname, searchParams: query } = new URL(request.url);
  const isWithin = pathname.startsWith(settings.path);
  const match = isWithin ? ROUTE_PATH.exec(pathname.slice(settings.path.length)) : null;
  const { chatId, name = "", argument = "" } = match?.groups ?? {};
  const route = match && ROUTES.get(name);
  if (!route) return refuse(404, "NotFound", `a chat has no such route under ${settings.path}`);
  const method = chatId === undefined ? "POST" : route[0];
  if (request.method !== method)
    return refuse(405, "InvalidMessage", `this route takes only ${method}`, { allow: method });
  // A browser sends this type from another site only if the server's CORS allows that.
  const isJson = /^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "");
  if (method === "POST" && !isJson)
    return refuse(415, "InvalidMessage", "the body must have the type application/json");

  const store = await settings.store(request);
  if (!store) return refuse(401, "Unauthorized", "Sign in to use this chat.");
  const body = method === "POST" ? await bodyOf(request, settings.bodyLimit) : {};
  if (chatId === undefined) return send(store, request, body, settings);
  const call = { chat: store.session(chatId) as Chat, settings, query, argument, body };
  return (await route[1](call)) ?? new Response(null, { status: 204, headers: NO_STORE });
}

function urlsOf({ chat, settings }: Call): UrlOf {
  return (hash) => Promise.resolve(filesPath(settings, chat.id) + hash);
}

async function history(call: Call): Promise<Response> {
  const { chat, query } = call;
  const turns = Number(query.get("turns") ?? DEFAULT_TURNS);
  const [before, from] = [query.get("before") ?? undefined, query.get("from") ?? undefined];
  checkCount("turns", turns);
  if (from !== undefined && !/^\d+/.test(from)) throw invalid("from must be a cursor");
  const read = async () => {
    const draft = before === undefined ? await chat.draft() : null;
    const reading = await readTurns(chat, { turns, before, from }, urlsOf(call), true);
    return historyOf(reading, draft, await chat.info(), urlsOf(call));
  };
  // A switch may come between the reads. A page's own cursor would stay stale.
  const page = await uncontended(read, before === undefined ? ["StaleCursor"] : []);
  const headers = { ...NO_STORE, "content-type": "application/json" };
  return new Response(stringifyWithBytes(page), { headers });
}

async function file({ chat, argument }: Call): Promise<Response> {
  const found = await chat.attachment(argument);
  return found ? fileResponse(found) : refuse(404, "NotFound", "the chat has no such file");
}

function switchBranch({ chat, settings, body: { branch } }: Call): Promise<void> {
  if (typeof branch !== "string") throw invalid("branch must be the ID of a branch");
  return switchTo(chat, settings, branch);
}
