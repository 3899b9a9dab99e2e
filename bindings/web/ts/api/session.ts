// The handle on a session. Reads wait for the writes made before them, and writes go through the queue.

import type { Ref } from "../engine/engine.js";
import type { AppendOptions, Cursor, LogRecord, Page } from "../types/log.js";
import type { Session } from "../types/session.js";
import { copyOf, eventTexts } from "../values/checks.js";
import { prepare } from "./attachment.js";
import {
  type Connection,
  deferred,
  once,
  type Schedule,
  type SessionContext,
} from "./connection.js";
import { accumulated, draftOf, draftState } from "./draft.js";
import { followed, itemsOf, type OpenFeed, type Signal, stoppable } from "./feed.js";
import { infoOf } from "./info.js";
import { fill } from "./intake.js";
import { inTools, NO_RECORDS, orInTools } from "./tools.js";
import { commit, infoText } from "./update.js";

/** A new handle on the session `id`. It throws if that is no ID. */
export function contextOf(connection: Connection, id: string): SessionContext {
  const { root, store, isNamespace } = connection;
  // In a namespace, this call only checks the ID, since the namespace's engine may not be loaded yet.
  const inRoot = root.call("session", { id });
  const core = isNamespace
    ? once(async () => (await store()).call("session", { id }))
    : () => inRoot;
  const context: SessionContext = {
    id,
    core,
    write: (work) => orInTools(context, work),
    isRaw: false,
    connection,
  };
  return context;
}

function rawOf(context: SessionContext): SessionContext {
  return { ...context, isRaw: true, core: async () => (await context.core()).withRaw(true) };
}

export function sessionOf<E, C>(context: SessionContext): Session<E, C> {
  const { id, core, connection } = context;
  const { queue } = connection;
  const settled = () => queue.settled(id);
  const asRead: Schedule = (work) => settled().then(work);
  const asWrite: Schedule = (work) => queue.enqueue(id, work);
  const tools = () => inTools(context);
  const [read, readWithTools] = [deferred(asRead, core), deferred(asRead, tools)];
  const [write, writeWithTools] = [deferred(asWrite, core), deferred(asWrite, tools)];
  const atOnce = deferred((work) => work(), core);
  const history = (branch: Cursor | undefined) =>
    branch === undefined
      ? core
      : async () => (await tools()).withRaw(context.isRaw).call("onBranch", { branch });
  const follow = <T>(open: OpenFeed<T>, ...signals: Signal[]) =>
    followed(connection.closers, open, settled, ...signals);

  const session: Session<E, C> = {
    id,
    get raw() {
      return sessionOf<string, string>(rawOf(context));
    },
    append: (event, options) => append(context, [event], options),
    appendAll: (events, options) => append(context, events, options),
    read: async (options) => joined(session.stream(options)),
    stream(given) {
      const { branch, ...options } = copyOf(given);
      return itemsOf(async () => (await history(branch)()).call("stream", options), settled);
    },
    follow(given) {
      const options = copyOf(given);
      const open = () => atOnce("follow", options);
      return stoppable((stop) => recordsOf<E>(follow(open, options.signal, stop), options.signal));
    },
    async tail(given) {
      const { branch, ...options } = copyOf(given);
      return deferred(asRead, history(branch))("tail", options);
    },
    search(text, given) {
      const options = copyOf(given);
      return itemsOf(() => readWithTools("search", { text, options }), settled, options.signal);
    },
    update: (update) => commit(context, (core, change) => core.call("update", { change }), update),
    replace: (events, update) =>
      commit(context, (core, change) => core.call("replace", { change }), update, { events }),
    rewind: (to, update) =>
      commit(context, (core, change) => core.call("rewind", { to, change }), update),
    branches: () => readWithTools("branches"),
    switchTo: async (id, options) => writeWithTools("switchTo", { id, options: copyOf(options) }),
    removeBranch: (id) => writeWithTools("removeBranch", { id }),
    async fork(forkId, given) {
      const { info, ...rest } = copyOf(given);
      const options = { ...rest, info: infoText(info, forkId) };
      const fork = contextOf(connection, forkId);
      // A fork reads one session and writes another, so it comes after the writes to both.
      const before = queue.settled(forkId);
      const forking = asWrite(async () => {
        await before;
        await (await tools()).call("fork", { id: forkId, options });
        await meet(fork);
      });
      await queue.enqueue(forkId, () => forking);
      return sessionOf(context.isRaw ? rawOf(fork) : fork);
    },
    async trim(given) {
      const options = copyOf(given);
      return asWrite(() => context.write((core) => core.call("trim", options)));
    },
    startDraft: async () => draftOf(await write("startDraft"), context),
    resumeDraft: () =>
      write("resumeDraft").then((draft) => (draft ? draftOf(draft, context) : null)),
    draft: () => read("draft").then((draft) => draft && draftState<C>(draft)),
    followDraft(given) {
      const options = copyOf(given);
      const open = () => atOnce("followDraft", options);
      return stoppable((stop) => accumulated<C>(follow(open, options.signal, stop)));
    },
    prepareAttachment: (data, options) => prepare(context, data, options),
    async attachment(hash) {
      const stored = await readWithTools("attachment", { hash });
      if (!stored) return null;
      // Each piece becomes a Blob at once, since the browser may keep a Blob out of memory.
      const pieces: Blob[] = [];
      for await (const piece of itemsOf(() => stored.call("readAttachment"), settled))
        pieces.push(new Blob([piece]));
      return new Blob(pieces, { type: stored.call("describeAttachment").mediaType ?? "" });
    },
    attachments: () => readWithTools("attachments"),
    info: () => read("info").then((info) => info && infoOf(info)),
    document: (name) => read("document", { name }),
    documents: () => read("documents"),
    async import(file, given) {
      const options = copyOf(given);
      return asWrite(async () => {
        const filled = await fill("Import", (await tools()).call("import", options), file, id);
        const imported = await filled.call("finishImport");
        await meet(context);
        return imported;
      });
    },
    check: () => readWithTools("check"),
    repair: (options) => writeWithTools("repair", options),
    // After the tools have deleted the session, the handle must still forget it.
    delete: () =>
      asWrite(() =>
        orInTools(context, remove, (tools, own) => remove(tools).finally(() => remove(own))),
      ),
  };
  // Each `raw` has a `raw` of its own, so code that walks the members, such as a logger, would never end.
  return Object.defineProperty(session, "raw", { enumerable: false });
}

const remove = (core: Ref<"Session">) => core.call("delete");

/** Nothing is awaited before the append is queued, so the caller may change the events afterwards. */
async function append(context: SessionContext, events: readonly unknown[], given?: AppendOptions) {
  const { id, write, isRaw, connection } = context;
  if (given === undefined) return connection.queue.append(id, write, eventTexts(events, isRaw, id));
  const { attachments, ...options } = copyOf(given);
  const { expect, ts, turn, key, ...unknown } = options;
  // Attachments need an update. An unknown option still goes to the append, which refuses it.
  if ((attachments ?? null) === null || Object.values(unknown).some((value) => value !== undefined))
    return connection.queue.append(id, write, eventTexts(events, isRaw, id), options);
  const update = { expect, ts, turn, key, attachments };
  const made = await commit(context, (core, change) => core.call("update", { change }), update, {
    events,
  });
  return {
    seq: parseInt(made.cursor, 10),
    ts: made.ts,
    cursor: made.cursor,
    setAside: made.setAside,
  };
}

/**
 * Shows a handle the session that the tools have just stored, so that it notices a later deletion. That write
 * has succeeded, so a failure here is not reported: the handle's next operation meets it.
 */
async function meet({ core }: SessionContext): Promise<void> {
  await (await core()).call("tail", NO_RECORDS).catch(() => undefined);
}

async function joined<E>(pages: AsyncIterable<Page<E>>): Promise<Page<E>> {
  let all: Page<E> | undefined;
  for await (const page of pages) {
    if (all) for (const record of page.records) all.records.push(record);
    all = all ? { ...page, records: all.records, damage: all.damage.concat(page.damage) } : page;
  }
  if (!all) throw new Error("the core gave no first page");
  return all;
}

async function* recordsOf<E>(
  pages: AsyncIterable<Page<E>>,
  signal: Signal,
): AsyncGenerator<LogRecord<E>, void> {
  for await (const { records } of pages)
    for (const record of records) {
      if (signal?.aborted) return;
      yield record;
    }
}
