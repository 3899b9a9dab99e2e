// A streamed run, which the SDK stores only when it ends. Until then it is in the session's draft.

import type { AgentInputItem, RunStreamEvent } from "@openai/agents-core";
import type { Cursor, Draft } from "logkeel";
import { parseWithBytes, stringifyWithBytes } from "../shared/bytes.js";
import { draftOf, orLetGo, orWithoutDraft } from "../shared/drafts.js";
import { canonical, isObject } from "../shared/json.js";
import { hasCode, uncontended } from "../shared/order.js";
import { additionOf, itemOf, type RawSession } from "./items.js";

const NO_RESULT = "This call was interrupted, and its result is unknown.";

/** The first chunk of each draft. It tells the draft from one that an app keeps in the same session. */
const OPENING = "logkeel:input";

type Chunk =
  | { type: typeof OPENING; items: AgentInputItem[] }
  | { type: "item"; item: AgentInputItem }
  | { type: "text"; delta: string }
  /** The SDK has stored the input, perhaps in another form. */
  | { type: "stored" };

const isUsers = (item: AgentInputItem) => "role" in item && item.role === "user";
const isUnfinishedText = (item: AgentInputItem) =>
  "role" in item && item.role === "assistant" && item.status === "incomplete";

type Writer = Omit<Draft<string, string>, "after">;

export class Run {
  readonly #session: RawSession;
  readonly #draft: Writer;
  readonly #after: Cursor | 0;
  readonly #chunks: Chunk[] = [];
  /** A run that goes on from a `RunState` can be repeated from it, and would then store its calls again. */
  readonly #keepsCalls: boolean;

  private constructor(session: RawSession, draft: Writer, after: Cursor | 0, keepsCalls: boolean) {
    [this.#session, this.#draft, this.#after, this.#keepsCalls] = [
      session,
      draft,
      after,
      keepsCalls,
    ];
  }

  /** Resolves once `items` would survive a reload. */
  static async start(session: RawSession, items: AgentInputItem[]): Promise<Run> {
    await recover(session, true);
    const draft = await orWithoutDraft(session);
    return orLetGo(draft, "discard", async () => {
      const run = new Run(session, draft, (await session.info())?.cursor ?? 0, items.length > 0);
      run.#write({ type: OPENING, items });
      await draft.flush();
      return run;
    });
  }

  take(event: RunStreamEvent): void {
    if (event.type === "raw_model_stream_event" && event.data.type === "output_text_delta")
      this.#write({ type: "text", delta: event.data.delta });
    if (event.type !== "run_item_stream_event") return;
    const isCall = /^(tool_(called|output)|handoff_\w+)$/.test(event.name) && this.#keepsCalls;
    if (isCall || event.name === "message_output_created")
      this.#write({ type: "item", item: event.item.rawItem });
  }

  /** A tool may add items too, but only the input has a message of the user's. */
  noteStored(items: AgentInputItem[]): void {
    if (items.some(isUsers)) this.#write({ type: "stored" });
  }

  #write(chunk: Chunk): void {
    void this.#draft.write(stringifyWithBytes(chunk));
    this.#chunks.push(chunk);
  }

  /** For a run whose items the SDK has stored, or has left out on purpose. */
  discard(): Promise<void> {
    return this.#draft.discard();
  }

  /**
   * For a run that was stopped or has failed. It keeps the text that was being written. The whole items are in the
   * run's `RunState`, from which the SDK would store them again.
   */
  keepText(): Promise<void> {
    const items = itemsOf(this.#chunks);
    // The SDK leaves out an input that a guardrail or a filter has not passed, and then its answer goes too.
    const text = items.some(isUsers) ? [] : items.slice(-1).filter(isUnfinishedText);
    return keep(this.#session, this.#draft, this.#after, text);
  }
}

/** Moves a run whose page or process has died into the log. An empty draft may be a run's or the app's own. */
export async function recover(session: RawSession, discardsEmpty: boolean): Promise<void> {
  const chunksOf = (texts: string[]) => texts.map((text) => parseWithBytes(text) as Chunk | null);
  const left = await draftOf(session);
  if (left?.state !== "interrupted") return;
  const [first] = chunksOf(left.chunks.slice(0, 1));
  if (first === undefined ? !discardsEmpty : first?.type !== OPENING) return;
  const draft = await session.resumeDraft().catch((error: unknown) => {
    // Another tab is recovering it.
    if (hasCode(error, ["Busy"])) return null;
    throw error;
  });
  if (!draft) return;
  const own = await orLetGo(draft, "release", () => draftOf(session));
  await keep(session, draft, draft.after, itemsOf(chunksOf(own?.chunks ?? []) as Chunk[]));
}

function keep(session: RawSession, draft: Writer, after: Cursor | 0, drafted: AgentInputItem[]) {
  const attempt = async () => {
    // If sync has moved the history before the run to a branch, the run goes after the live one.
    const since = await session.read({ after }).catch(async (error: unknown) => {
      if (!hasCode(error, ["StaleCursor", "Trimmed"])) throw error;
      return { ...(await session.tail({ limit: 1 })), records: [] };
    });
    const stored = since.records.map(itemOf);
    const items = drafted.filter((item) => !stored.some((one) => covers(one, item)));
    if (items.length === 0) return draft.discard();
    const { events, turn } = additionOf(items);
    await draft.commit(events, { turn, expect: since.cursor });
  };
  return orLetGo(draft, "release", () => uncontended(attempt, ["Conflict"]));
}

/** What a run has so far, with nothing that a model would refuse. */
function itemsOf(chunks: Chunk[]): AgentInputItem[] {
  const hasStoredInput = chunks.some(({ type }) => type === "stored");
  const [input, output]: [AgentInputItem[], AgentInputItem[]] = [[], []];
  let text = "";
  for (const chunk of chunks) {
    if (chunk.type === OPENING && !hasStoredInput) input.push(...chunk.items);
    if (chunk.type === "text") text += chunk.delta;
    if (chunk.type !== "item") continue;
    if (chunk.item.type === "message") text = "";
    // An ID would tie the item to the model's reasoning, which is not kept.
    output.push({ ...chunk.item, id: undefined });
  }
  const complete = output.flatMap((item): AgentInputItem[] => {
    if (item.type === "message" || item.type === "function_call_result") return [item];
    if (item.type !== "function_call") return [];
    const { callId, name } = item;
    const result = { type: "function_call_result", callId, name, status: "incomplete" } as const;
    const hasResult = output.some((one) => one.type === result.type && one.callId === callId);
    return hasResult ? [item] : [item, { ...result, output: NO_RESULT }];
  });
  const content = [{ type: "output_text" as const, text }];
  if (text) complete.push({ type: "message", role: "assistant", status: "incomplete", content });
  return [...input, ...complete];
}

/** Whether `stored` is `item`, or the whole of which that is the start. */
function covers(stored: AgentInputItem, item: AgentInputItem): boolean {
  if ("callId" in stored && "callId" in item)
    return stored.type === item.type && stored.callId === item.callId;
  if ("role" in stored && "role" in item && stored.role === item.role) {
    const [whole, text] = [textOf(stored.content), textOf(item.content)];
    return item.role === "assistant" ? whole.startsWith(text) : whole === text;
  }
  return canonical(stored) === canonical(item);
}

function textOf(content: string | readonly unknown[]): string {
  const textIn = (part: unknown) =>
    isObject(part) && typeof part.text === "string" ? part.text : "";
  return typeof content === "string" ? content : content.map(textIn).join("");
}
