// Keeping a page's messages up with a chat on a server.

import type { UIMessage } from "ai";
import type { Cursor } from "logkeel";
import { hasCode, JobQueue } from "../../shared/order.js";
import type { Range } from "../history.js";
import { versionOf } from "../known.js";
import { merge } from "../merge.js";
import { isQuestion } from "../tail.js";
import type { HistoryPage, SetMessages, WatchOptions } from "../types.js";
import type { Link } from "./link.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

/** Options of `watch`, for a chat on a server. */
export interface ServerWatchOptions extends WatchOptions {
  /** `resumeStream` of `useChat`. It is called when the server is answering and this page isn't listening. */
  resume?: (() => unknown) | undefined;
  /** Gets each failure. If the server can't be reached or has failed, `watch` keeps trying. */
  onError?: ((error: unknown) => void) | undefined;
}

export function watch(
  link: Link,
  load: (range: Range) => Promise<HistoryPage>,
  setMessages: SetMessages,
  { turns, resume, onChange, onError = console.error }: ServerWatchOptions,
  signal: AbortSignal,
): void {
  const jobs = new JobQueue();
  let shown: HistoryPage | undefined;
  let [isDue, setbacks] = [false, 0];

  function publish(page: HistoryPage): void {
    const { messages, older, ...details } = (shown = page);
    for (const { id } of messages) link.known.add(id);
    onChange?.({ ...details, hasOlder: older !== null, loadOlder: () => void loadOlder(older) });
  }

  async function refresh(): Promise<void> {
    isDue = false;
    // The end of a stream brings another refresh.
    if (shown && link.isStreaming) return;
    const asked = link.asked;
    const page = await load({ turns, from: shown && (shown.older ?? "0") });
    const hasAsked = link.isStreaming || link.asked !== asked;
    if (signal.aborted || (shown && hasAsked)) return;
    link.stored = page.messages.slice(-1);
    setMessages((current) => [
      ...withRefusedEdit(
        merge(page.messages, current, () => true),
        link.refused,
      ),
      ...unstoredAmong(current, page, link, hasAsked),
    ]);
    publish(page);
    // After a broken stream, resuming also clears the chat's error.
    const isResuming = !hasAsked && (page.isAnswering || link.hasBroken) && resume !== undefined;
    setbacks = isResuming ? setbacks + 1 : 0;
    if (isResuming) void resume();
  }

  function schedule(): void {
    if (isDue || signal.aborted) return;
    isDue = true;
    const delay = setbacks < 2 ? 0 : Math.min(FIRST_RETRY_MS * (setbacks - 1), LONGEST_RETRY_MS);
    setTimeout(() => {
      jobs.take(refresh).catch((error: unknown) => {
        if (signal.aborted) return;
        onError(error);
        setbacks++;
        if (hasCode(error, ["Unreachable", "Unavailable"])) schedule();
      });
    }, delay);
  }

  /** Calls that are made before the older turns show count as one. */
  const loadOlder = (before: Cursor | null) =>
    jobs
      .take(async () => {
        const newer = shown;
        if (before === null || newer?.older !== before) return;
        const { messages, older, alternatives } = await load({ turns, before });
        if (signal.aborted) return;
        const ids = new Set(messages.map(({ id }) => id));
        setMessages((current) => [...messages, ...current.filter(({ id }) => !ids.has(id))]);
        const all = { ...newer.alternatives, ...alternatives };
        publish({ ...newer, messages, older, alternatives: all });
      })
      .catch((error: unknown) => {
        // Another device has switched or edited the history.
        if (hasCode(error, ["StaleCursor", "Trimmed"])) schedule();
        else onError(error);
      });

  link.listen(schedule, signal);
  if (typeof addEventListener === "function")
    for (const event of ["focus", "online", "visibilitychange"])
      addEventListener(event, schedule, { signal });
  schedule();
}

/** The page's questions that the server has never had, and the answer that it `isStreaming`. */
function unstoredAmong(
  current: UIMessage[],
  { messages, older }: HistoryPage,
  { known }: Link,
  isStreaming: boolean,
): UIMessage[] {
  const stored = new Set(messages.map(({ id }) => id));
  // What comes before the loaded turns is among the older ones.
  const start = older === null ? 0 : current.findIndex(({ id }) => stored.has(id));
  return current
    .slice(Math.max(start, 0))
    .filter((one) => !stored.has(one.id) && !known.has(one.id) && (isStreaming || isQuestion(one)));
}

/** An edit that the server didn't take stays in the page, to be sent again. */
function withRefusedEdit(messages: UIMessage[], refused: UIMessage | undefined): UIMessage[] {
  const at = messages.findIndex(({ id }) => id === refused?.id);
  const stored = messages[at];
  const isEdit =
    refused && stored && isQuestion(stored) && versionOf(stored) !== versionOf(refused);
  return isEdit ? [...messages.slice(0, at), refused] : messages;
}
