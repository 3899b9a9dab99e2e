/**
 * React hooks that keep up with what any tab or worker writes. On a server they render as loading.
 *
 * Each takes a store or the promise of one. Open it outside the component: a new one starts anew.
 *
 * @module
 */

import type { DraftState, ListOptions, LogRecord, SessionInfo, Store } from "logkeel";
import { useCallback, useEffect, useState } from "react";
import { draftsOf } from "./shared/follow.js";
import { followWindow, type Window } from "./shared/window.js";

/** What every hook tells. */
export interface Status {
  /** Whether nothing has been read yet. */
  isLoading: boolean;
  /** What stopped it. The data is then the last that it had. */
  error: Error | undefined;
}

/** The end of a session's log. */
export interface LiveRecords<E = unknown> extends Status {
  /** The records loaded so far, oldest first. */
  records: readonly LogRecord<E>[];
  /** Whether there are records before those. */
  hasOlder: boolean;
  /** Puts one more page before `records`. Calls that are made before it shows count as one. */
  loadOlder: () => void;
}

/** A session's draft. */
export interface LiveDraft<C = unknown> extends Status {
  /** The draft, or `null` if there is none. */
  draft: DraftState<C> | null;
}

/** The session list. */
export interface LiveSessions<T = unknown> extends Status {
  /** The sessions, most recently active first. */
  sessions: readonly SessionInfo<T>[];
  /** Whether the `limit` left any out. */
  hasMore: boolean;
}

/** Options of `useRecords`. */
export interface RecordsOptions {
  /** How many records it loads at first, and at each `loadOlder`. The default is 50. */
  pageSize?: number | undefined;
}

type Source<T> = (show: (value: T) => void, signal: AbortSignal) => Promise<void>;

const NO_RECORDS: Window<never> = { records: [], hasOlder: false, loadOlder: () => undefined };
const NO_DRAFT = { draft: null };
const NO_SESSIONS = { sessions: [], hasMore: false };

function useLive<T>(source: Source<T>, empty: NoInfer<T>): T & Status {
  // It names its source, so that one session's data is never rendered as another's.
  const [state, setState] = useState<{ source: Source<T>; value: T; error?: Error }>();
  useEffect(() => {
    const stopper = new AbortController();
    let value = empty;
    const show = (next: T, failure?: { error: Error }) => {
      value = next;
      if (!stopper.signal.aborted) setState({ source, value, ...failure });
    };
    source(show, stopper.signal).catch((error: unknown) => {
      show(value, { error: error instanceof Error ? error : new Error(String(error)) });
      stopper.abort();
    });
    return () => {
      stopper.abort();
    };
  }, [source, empty]);
  return state?.source === source
    ? { ...state.value, isLoading: false, error: state.error }
    : { ...empty, isLoading: true, error: undefined };
}

/** A session's last records, and each new one. It starts over after a rewind or a deletion. */
export function useRecords<E>(
  store: Store<E> | PromiseLike<Store<E>>,
  id: string,
  { pageSize = 50 }: RecordsOptions = {},
): LiveRecords<E> {
  const source = useCallback<Source<Window<E>>>(
    async (show, signal) => {
      const opened = await store;
      await followWindow(() => opened.session(id), pageSize, show, signal);
    },
    [store, id, pageSize],
  );
  return useLive(source, NO_RECORDS);
}

/** The answer being streamed into a session, or the one that was interrupted. */
export function useDraft<C>(
  store: Store<unknown, C> | PromiseLike<Store<unknown, C>>,
  id: string,
): LiveDraft<C> {
  const source = useCallback<Source<Pick<LiveDraft<C>, "draft">>>(
    async (show, signal) => {
      const opened = await store;
      for await (const draft of draftsOf(() => opened.session(id), signal)) show({ draft });
    },
    [store, id],
  );
  return useLive(source, NO_DRAFT);
}

/** The store's sessions. `options` may be a new object at each render. */
export function useSessions<T = unknown>(
  store: Store | PromiseLike<Store>,
  options: ListOptions = {},
): LiveSessions<T> {
  const query = JSON.stringify(options);
  const source = useCallback<Source<Omit<LiveSessions<T>, keyof Status>>>(
    async (show, signal) => {
      const listings = (await store).followList<T>({
        ...(JSON.parse(query) as ListOptions),
        signal,
      });
      for await (const { items, next } of listings)
        show({ sessions: items, hasMore: next !== null });
    },
    [store, query],
  );
  return useLive(source, NO_SESSIONS);
}
