/**
 * A session for the OpenAI Agents SDK.
 *
 * ```ts
 * await run(agent, "Hello", { session: new LogkeelSession(openStore("my-agent"), "chat-1") });
 * ```
 *
 * @module
 */

import {
  type AgentInputItem,
  applySessionHistoryMutations,
  GuardrailExecutionError,
  InputGuardrailTripwireTriggered,
  OutputGuardrailTripwireTriggered,
  type RunStreamEvent,
  type SessionHistoryRewriteArgs,
  type SessionHistoryRewriteAwareSession,
  type SessionHistoryTransactionArgs,
  type SessionHistoryTransactionAwareSession,
  UserError,
} from "@openai/agents-core";
import type { Store } from "logkeel";
import { stringifyWithBytes } from "../shared/bytes.js";
import { canonical } from "../shared/json.js";
import { JobQueue, uncontended } from "../shared/order.js";
import { commonStart, rewriteFrom } from "../shared/rewrite.js";
import { additionOf, itemOf, type RawSession } from "./items.js";
import { recover, Run } from "./run.js";

/** What `stream` needs of the result of a streamed run. */
export interface StreamedRun extends AsyncIterable<RunStreamEvent> {
  /** Settles when the run has ended. */
  readonly completed: Promise<void>;
  /** Whether it was stopped. */
  readonly cancelled: boolean;
}

/** What a guardrail has refused, or couldn't check, is not stored. */
const isRefusal = (error: unknown) =>
  [InputGuardrailTripwireTriggered, OutputGuardrailTripwireTriggered, GuardrailExecutionError].some(
    (kind) => error instanceof kind,
  );
/** How long a caller waits for a run that was stopped, which first waits for its tools. */
const STOPPING_MS = 5000;

/** Starts the name of the document that remembers a transaction. */
const OPERATION = "openai-agents:operation:";

const comparable = (texts: string[]) => canonical(JSON.parse(`[${texts.join()}]`));

/** Keeps a conversation in a session of the store, an item in each record. Tabs may share it. */
export class LogkeelSession
  implements SessionHistoryRewriteAwareSession, SessionHistoryTransactionAwareSession
{
  readonly #store: Store | PromiseLike<Store>;
  readonly #id: string;
  readonly #jobs = new JobQueue();
  #streaming: Run | undefined;

  /** Uses the session of this ID, which need not exist yet. */
  constructor(store: Store | PromiseLike<Store>, id: string) {
    this.#store = store;
    this.#id = id;
  }

  /** The ID that it was made with. */
  getSessionId(): Promise<string> {
    return Promise.resolve(this.#id);
  }

  /** The items, oldest first, with those of a run that a reload cut short. With a `limit` it reads only that many. */
  async getItems(limit?: number): Promise<AgentInputItem[]> {
    if (limit !== undefined && limit <= 0) return [];
    const { records } = await this.#run((session) =>
      limit === undefined || limit === Infinity ? session.read() : session.tail({ limit }),
    );
    return records.map(itemOf);
  }

  /** Appends items, all or none. A user's message at their start begins a turn. */
  async addItems(items: AgentInputItem[]): Promise<void> {
    const { events, turn } = additionOf(items);
    await this.#run((session) => session.appendAll(events, { turn }));
    this.#streaming?.noteStored(items);
  }

  /**
   * Gives the events of a streamed run, and keeps its input and its answer so far through a reload, a stop or a
   * failure. `start` makes the run, with the same `input` and this session. To go on from a `RunState`, pass an
   * empty list as `input`. It fails with `Busy` while another run streams into the session.
   */
  async *stream(
    input: string | AgentInputItem[],
    start: () => PromiseLike<StreamedRun>,
  ): AsyncGenerator<RunStreamEvent, void> {
    const items: AgentInputItem[] =
      typeof input === "string" ? [{ type: "message", role: "user", content: input }] : input;
    const run = (this.#streaming = await this.#run((session) => Run.start(session, items)));
    let result: StreamedRun | undefined;
    let isCut = true;
    const end = async () => {
      // The SDK stores the input of a run that was stopped only after its stream has closed.
      const isRefused = await result?.completed.then(() => false, isRefusal);
      this.#streaming = undefined;
      await this.#jobs.take(() => (isCut && !isRefused ? run.keepText() : run.discard()));
    };
    try {
      result = await start();
      for await (const event of result) {
        run.take(event);
        yield event;
      }
      isCut = result.cancelled;
    } finally {
      await atMost(STOPPING_MS, end());
    }
  }

  /** Removes the last item, and returns it. */
  popItem(): Promise<AgentInputItem | undefined> {
    return this.#run(async (session) => {
      const page = await session.tail({ limit: 2 });
      const last = page.records.at(-1);
      if (last) await rewriteFrom(session, page, page.records.length - 1, {});
      return last && itemOf(last);
    });
  }

  /** Removes every item, and forgets the transactions. The session's info stays. */
  clearSession(): Promise<void> {
    return this.#run(async (session) => {
      const info = await session.info();
      if (!info) return;
      const removals = (await session.documents())
        .filter(({ name }) => name.startsWith(OPERATION))
        .map(({ name }) => [name, { remove: true }] as const);
      await session.rewind(0, { expect: info.cursor, documents: Object.fromEntries(removals) });
    });
  }

  /** Swaps the whole history for its compacted form, atomically. */
  async replaceHistoryWithCompaction(items: AgentInputItem[]): Promise<void> {
    const { events, turn } = additionOf(items);
    await this.#run((session) => session.replace(events, { turn }));
  }

  /** Rewrites the history from the first item that the mutations change. */
  applyHistoryMutations({ mutations }: SessionHistoryRewriteArgs): Promise<void> {
    return this.#run(async (session) => {
      const page = await session.read();
      const before = page.records.map(itemOf);
      const after = applySessionHistoryMutations(before, mutations);
      const kept = commonStart(before.map(stringifyWithBytes), after.map(stringifyWithBytes));
      if (kept < before.length)
        await rewriteFrom(session, page, kept, additionOf(after.slice(kept)));
    });
  }

  /**
   * Applies a transaction once, however often and in whichever tab it is repeated. An ID that was used
   * for another, or a suffix that is not the history's, is a `UserError` and changes nothing.
   */
  async applyHistoryTransaction(args: SessionHistoryTransactionArgs): Promise<void> {
    const { name, suffix, addition } = planOf(args);
    const content = canonical([
      args.transaction.type,
      ...[suffix, addition.events].map(comparable),
    ]);
    await this.#run(async (session, store) => {
      // The ID of a text is its hash. `crypto.subtle` would need HTTPS.
      const digest = JSON.stringify(store.sessionFromText(content).id);
      // Read first, so that a twin of this transaction shows in the document or as a conflict.
      const page = await session.tail({ limit: suffix.length + 1 });
      const applied = await session.document<string>(name);
      if (applied?.value === digest) return;
      if (applied) throw new UserError("This operation ID was used for another transaction.");

      const start = page.records.length - suffix.length;
      const found = page.records.slice(start).map(({ event }) => event);
      if (start < 0 || comparable(found) !== comparable(suffix))
        throw new UserError("The history doesn't end with the transaction's expected suffix.");
      const documents = { [name]: { value: digest, ifVersion: 0 } };
      await rewriteFrom(session, page, start, { ...addition, documents });
    });
  }

  #run<T>(job: (session: RawSession, store: Store) => Promise<T>): Promise<T> {
    return this.#jobs.take(async () => {
      const store = await this.#store;
      return uncontended(async () => {
        const session = store.session(this.#id).raw;
        if (!this.#streaming) await recover(session, false);
        return job(session, store);
      });
    });
  }
}

/** Waits for `work` for at most `ms`. If it fails later, it has left its draft for the next reader to recover. */
async function atMost(ms: number, work: Promise<void>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  } finally {
    clearTimeout(timer);
  }
}

/** Either kind of transaction, as a suffix to swap for an addition. */
function planOf({ operationId, transaction }: SessionHistoryTransactionArgs) {
  if (!operationId.trim()) throw new UserError("A transaction needs an operation ID.");
  const name = OPERATION + operationId;
  switch (transaction.type) {
    case "append_items":
      return { name, suffix: [], addition: additionOf(transaction.items) };
    case "replace_suffix": {
      const suffix = transaction.expectedSuffix.map(stringifyWithBytes);
      return { name, suffix, addition: additionOf(transaction.replacement) };
    }
    default:
      throw new UserError("This kind of transaction is unknown to logkeel.");
  }
}
