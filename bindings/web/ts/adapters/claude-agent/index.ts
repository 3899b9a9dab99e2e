/**
 * A session store for the Claude Agent SDK.
 *
 * ```ts
 * query({ prompt, options: { sessionStore: new LogkeelSessionStore(openStore("./chats")) } });
 * ```
 *
 * @module
 */

import type {
  SessionKey,
  SessionStore,
  SessionStoreEntry,
  SessionSummaryEntry,
} from "@anthropic-ai/claude-agent-sdk";
import type { Session, Store } from "logkeel";
import { JobQueue, uncontended } from "../shared/order.js";
import { Transcript } from "./transcript.js";

/** The document of a main transcript that has the SDK's summary of it. */
const SUMMARY = "claude-agent:summary";
/** Starts the name of the document that a main transcript has for each of its subpaths. */
const SUBPATH = "claude-agent:subpath:";
/** How many transcripts are remembered. One that is forgotten is read again before its next append. */
const MOST_REMEMBERED = 1000;

type MainKey = Pick<SessionKey, "projectKey" | "sessionId">;

/** Different keys give different texts. The SDK's session ID comes first, so that it shows in the ID that is made from the text. */
const textOf = ({ projectKey, sessionId, subpath }: SessionKey) =>
  JSON.stringify([sessionId, projectKey, subpath]).slice('["'.length);

const mainOf = ({ projectKey, sessionId }: MainKey): MainKey => ({ projectKey, sessionId });

const sessionOf = (store: Store, key: SessionKey) =>
  store.sessionFromText(textOf(key)) as Session<SessionStoreEntry>;

/**
 * Keeps each transcript in a session of the store, an entry in each record. Processes may share it. An entry
 * whose `uuid` the transcript has is not stored again, and neither is a batch that has such an entry or whose
 * last append failed.
 */
export class LogkeelSessionStore implements SessionStore {
  readonly #store: Store | PromiseLike<Store>;
  readonly #jobs = new JobQueue();
  /** In order of their last use. */
  readonly #transcripts = new Map<string, Transcript>();

  /** Give it a namespace to keep one tenant's transcripts apart, and its lists quick. */
  constructor(store: Store | PromiseLike<Store>) {
    this.#store = store;
  }

  /** Appends the entries that are new, all or none, and updates the summary in the same commit. */
  append(key: SessionKey, entries: SessionStoreEntry[]): Promise<void> {
    const batch = [...entries];
    return this.#inTurn(key, async (store) => {
      if (batch.length === 0) return;
      const transcript = this.#remembered(key);
      await uncontended(async () => {
        const session = sessionOf(store, key);
        await transcript.catchUp(session, store);
        const added = transcript.newAmong(batch, store);
        if (added.length === 0) return;
        const { projectKey, sessionId, subpath } = key;
        // The subpath is noted first, so that no crash leaves a transcript which a deletion can't find.
        if (subpath !== undefined && transcript.isEmpty)
          await sessionOf(store, mainOf(key)).update({
            documents: { [SUBPATH + subpath]: { value: subpath } },
          });
        await transcript.append(session, added, {
          info: transcript.isEmpty ? { custom: { projectKey, sessionId, subpath } } : undefined,
          documents:
            subpath === undefined
              ? { [SUMMARY]: { value: transcript.summaryWith(added) } }
              : undefined,
        });
      });
    });
  }

  /** The entries, oldest first, or `null` if there is none. */
  load(key: SessionKey): Promise<SessionStoreEntry[] | null> {
    return this.#inTurn(key, async (store) => {
      const { records } = await sessionOf(store, key).read();
      return records.length > 0 ? records.map(({ event }) => event) : null;
    });
  }

  /** The main transcripts of a project, each with the time of its last append in milliseconds. */
  async listSessions(
    projectKey: string,
  ): Promise<Pick<SessionSummaryEntry, "sessionId" | "mtime">[]> {
    const summaries = await this.listSessionSummaries(projectKey);
    return summaries.map(({ sessionId, mtime }) => ({ sessionId, mtime }));
  }

  /** The same, with the SDK's summary of each. It reads no transcript. */
  async listSessionSummaries(projectKey: string): Promise<SessionSummaryEntry[]> {
    const store = await this.#store;
    const { items } = await store.list<SessionSummaryEntry>({
      custom: { projectKey },
      withDocument: SUMMARY,
    });
    return items.flatMap(({ id, document, error }) => {
      if (error) throw error;
      // A fork has its parent's summary, but is not that transcript.
      const isOwn =
        document && sessionOf(store, { projectKey, sessionId: document.value.sessionId }).id === id;
      return isOwn ? [document.value] : [];
    });
  }

  /** The subpaths of a session, such as its subagents' transcripts. */
  listSubkeys(key: MainKey): Promise<string[]> {
    return this.#inTurn(key, async (store) => {
      const subpaths = await notedSubpaths(store, key);
      const infos = await Promise.all(
        subpaths.map((subpath) => sessionOf(store, { ...key, subpath }).info()),
      );
      return subpaths.filter((_, index) => infos[index]);
    });
  }

  /** Deletes a transcript. A main one goes last, after those of its subpaths, so a failed call can be repeated. */
  delete(key: SessionKey): Promise<void> {
    return this.#inTurn(key, async (store) => {
      if (key.subpath === undefined)
        for (const subpath of await notedSubpaths(store, key))
          await sessionOf(store, { ...key, subpath }).delete();
      await sessionOf(store, key).delete();
      if (key.subpath !== undefined)
        await sessionOf(store, mainOf(key)).update({
          documents: { [SUBPATH + key.subpath]: { remove: true } },
        });
    });
  }

  /** A session and its subpaths take their calls in order, since deleting it deletes those too. */
  #inTurn<T>(key: MainKey, job: (store: Store) => Promise<T>): Promise<T> {
    return this.#jobs.take(async () => job(await this.#store), textOf(mainOf(key)));
  }

  #remembered(key: SessionKey): Transcript {
    const text = textOf(key);
    const transcript = this.#transcripts.get(text) ?? new Transcript(key);
    this.#transcripts.delete(text);
    const [leastRecent = text] = this.#transcripts.set(text, transcript).keys();
    if (this.#transcripts.size > MOST_REMEMBERED) this.#transcripts.delete(leastRecent);
    return transcript;
  }
}

async function notedSubpaths(store: Store, key: MainKey): Promise<string[]> {
  const documents = await sessionOf(store, mainOf(key)).documents();
  return documents
    .filter(({ name }) => name.startsWith(SUBPATH))
    .map(({ value }) => value as string);
}
