// The handle on a store. Its operations wait for the writes made before them, to any session.

import type { ExportOptions } from "../types/archive.js";
import type { Store } from "../types/store.js";
import { arrayOf, copyOf } from "../values/checks.js";
import { agentOf } from "./actor.js";
import { type Connection, deferred, type Schedule } from "./connection.js";
import { itemsOf, stoppable, streamOf } from "./feed.js";
import { listingOf } from "./info.js";
import { fill } from "./intake.js";
import { sessionOf } from "./session.js";

/** `host` has the methods that only the host can answer. */
export function storeOf<E, C>(
  connection: Connection,
  host: Pick<Store, "storage" | "persist">,
): Store<E, C> {
  const { store, queue, tools } = connection;
  const settled = () => queue.allSettled();
  const asRead: Schedule = (work) => settled().then(work);
  const [read, readWithTools] = [deferred(asRead, () => store), deferred(asRead, tools)];
  const session = (id: string) =>
    sessionOf<E, C>({ id, core: store.call("session", { id }), connection });

  return {
    ...host,
    session,
    sessionFromText: (text) => session(store.call("sessionIdFromText", { text })),
    agent: (name) => agentOf(connection, name),
    async list(options) {
      const { limit, after, withDocument, ...filter } = copyOf(options);
      return listingOf(await read("list", { filter, limit, after, withDocument }));
    },
    followList(options) {
      const { limit, after, withDocument, signal, ...filter } = copyOf(options);
      const open = () => store.call("followList", { filter, limit, after, withDocument });
      return stoppable(async function* (stop) {
        for await (const listing of itemsOf(open, settled, signal, stop, queue.closing))
          yield listingOf(listing);
      });
    },
    search(text, options) {
      const { signal, ...filter } = copyOf(options);
      const open = async () => (await tools()).call("searchAll", { text, filter });
      return itemsOf(open, settled, signal);
    },
    export(given) {
      const { sessions, ...options } = copyOf(given);
      const open = async () => {
        const request = { ...options, sessions: chosen(sessions) };
        return (await tools()).call("export", request);
      };
      // The export waits only for the writes made so far, since a later one may be waiting for this stream.
      const ready = settled();
      return streamOf(itemsOf(open, () => ready));
    },
    // An import doesn't hold back later writes: its stream may be waiting for one, or be this store's export.
    async import(archive, options) {
      const start = await readWithTools("importArchive", options);
      return (await fill("ArchiveImport", start, archive)).call("finishArchiveImport");
    },
    removeExpired: () => readWithTools("removeExpired"),
    check(given) {
      const options = copyOf(given);
      const open = async () => (await tools()).call("checkAll", options);
      return itemsOf(open, settled, options.signal);
    },
    supports: (capability) => store.call("supports", { capability }),
    close: connection.close,
  };
}

/** The sessions to export, each in the one form that the request takes. */
function chosen(sessions: ExportOptions["sessions"]) {
  if (sessions === undefined) return undefined;
  return arrayOf(sessions, "sessions").map((one) => {
    const { id, after } = typeof one === "string" ? { id: one, after: undefined } : { ...one };
    return { id, after };
  });
}
