// The handle on a store. Its operations wait for the writes made before them, to any session.

import type { ExportOptions } from "../types/archive.js";
import type { SessionFilter } from "../types/info.js";
import type { Store } from "../types/store.js";
import { arrayOf, copyOf, refusal, stringify } from "../values/checks.js";
import { agentOf } from "./actor.js";
import {
  CONNECTION,
  type Connection,
  connectToNamespace,
  deferred,
  type Schedule,
} from "./connection.js";
import { followed, itemsOf, stoppable, streamOf } from "./feed.js";
import { listingOf } from "./info.js";
import { fill } from "./intake.js";
import { contextOf, sessionOf } from "./session.js";

/** Gives the methods that only the host can answer, for the root or one of its namespaces. */
export type HostMethods = (connection: Connection) => Pick<Store, "storage" | "persist">;

export function storeOf<E, C>(connection: Connection, host: HostMethods): Store<E, C> {
  const { root, store, queue, tools } = connection;
  const settled = () => queue.allSettled();
  const settledEverywhere = () => queue.settledEverywhere();
  const asRead: Schedule = (work) => settled().then(work);
  const read = deferred(asRead, store);
  const afterAllWrites = deferred((work) => settledEverywhere().then(work), tools);
  const session = (id: string) => sessionOf<E, C>(contextOf(connection, id));
  const checkNamespace = (name: string) => {
    root.call("checkName", { name });
    if (connection.isNamespace)
      throw refusal(
        "InvalidArgument",
        "a namespace can't hold namespaces; use the store that it is in",
      );
  };

  const handle: Store<E, C> = {
    ...host(connection),
    session,
    sessionFromText: (text) => session(root.call("sessionIdFromText", { text })),
    agent: (name) => agentOf(connection, name),
    // An erasure may remove any session, so it keeps its place among the writes to all of them.
    eraseActor: (name) =>
      deferred((work) => queue.enqueueForAll(work), tools)("eraseActor", { name }),
    namespace(name) {
      checkNamespace(name);
      return storeOf(connectToNamespace(connection, name), host);
    },
    namespaces: () => afterAllWrites("namespaces"),
    async removeNamespace(name) {
      checkNamespace(name);
      return deferred((work) => queue.ofNamespace(name).enqueueForAll(work), tools)(
        "removeNamespace",
        { name },
      );
    },
    async list(options) {
      const { limit, after, withDocument, ...filter } = copyOf(options);
      return listingOf(
        await read("list", { filter: filterOf(filter), limit, after, withDocument }),
      );
    },
    followList(options) {
      const { limit, after, withDocument, signal, ...filter } = copyOf(options);
      const request = { filter: filterOf(filter), limit, after, withDocument };
      const open = async () => (await store()).call("followList", request);
      return stoppable(async function* (stop) {
        for await (const listing of followed(connection.closers, open, settled, signal, stop))
          yield listingOf(listing);
      });
    },
    search(text, options) {
      const { signal, branches, ...filter } = copyOf(options);
      const request = { text, branches, filter: filterOf(filter) };
      return itemsOf(async () => (await tools()).call("searchAll", request), settled, signal);
    },
    export(given) {
      const { sessions, ...options } = copyOf(given);
      const open = async () => {
        const request = { ...options, sessions: chosen(sessions) };
        return (await tools()).call("export", request);
      };
      // The export waits only for the writes made so far, since a later one may be waiting for this stream.
      const ready = settledEverywhere();
      return streamOf(itemsOf(open, () => ready));
    },
    // An import doesn't hold back later writes: its stream may be waiting for one, or be this store's export.
    async import(archive, options) {
      const start = await afterAllWrites("importArchive", options);
      return (await fill("ArchiveImport", start, archive)).call("finishArchiveImport");
    },
    removeExpired: () => afterAllWrites("removeExpired"),
    check(given) {
      const options = copyOf(given);
      const open = async () => (await tools()).call("checkAll", options);
      return itemsOf(open, settledEverywhere, options.signal);
    },
    supports: (capability) => root.call("supports", { capability }),
    close: connection.close,
  };
  return Object.defineProperty(handle, CONNECTION, { value: connection });
}

function filterOf({ custom, ...others }: SessionFilter) {
  const wanted = copyOf(custom, "custom");
  // JSON would drop an `undefined`, and the filter would then take every session.
  if (Object.values(wanted).includes(undefined))
    throw refusal("InvalidArgument", "a filter's custom can't hold undefined");
  return { ...others, custom: stringify(wanted) };
}

/** The sessions to export, each in the one form that the request takes. */
function chosen(sessions: ExportOptions["sessions"]) {
  if (sessions === undefined) return undefined;
  return arrayOf(sessions, "sessions").map((one) => {
    const { id, after } = typeof one === "string" ? { id: one, after: undefined } : { ...one };
    return { id, after };
  });
}
