/**
 * A React hook that gives `useChat` its stored history.
 *
 * ```ts
 * const chat = useChat({ id, transport });
 * const stored = useStoredChat(transport, chat);
 * ```
 *
 * @module
 */

import type { ChatStatus, UIMessage } from "ai";
import type { Cursor } from "logkeel";
import { useCallback, useEffect, useState } from "react";
import type { ServerChatTransport } from "./ai/remote/transport.js";
import type { LogkeelChatTransport } from "./ai/transport.js";
import type { SetMessages, WatchedChat } from "./ai/types.js";

/** The part of the result of `useChat` that the hook uses. */
export interface ChatHelpers<Message extends UIMessage> {
  /** The chat's ID. */
  id: string;
  /** Its messages, whose tool results the hook stores. */
  messages: Message[];
  /** The hook waits with that until an answer has ended. */
  status: ChatStatus;
  /** The hook loads the history with this. */
  setMessages: SetMessages<Message>;
  /** It picks up a server's answer with this. */
  resumeStream: () => Promise<void>;
  /** Its own `stop` calls this. */
  stop: () => Promise<void>;
}

/** What the hook gives. */
export interface StoredChat extends WatchedChat {
  /** Whether nothing has been loaded yet. */
  isLoading: boolean;
  /** The last failure to load or to change the chat. */
  error: Error | undefined;
  /** Shows the `previous` or `next` of a message's alternatives. */
  switchTo: (branch: Cursor | null) => Promise<void>;
  /** Ends the answer: on a server whoever asked for it, and otherwise this page's own. */
  stop: () => Promise<void>;
}

/** Options of `useStoredChat`. */
export interface StoredChatOptions {
  /** How many turns it loads at first, and at each `loadOlder`. The default is 20. */
  turns?: number | undefined;
}

const NOT_LOADED: WatchedChat = {
  title: null,
  usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
  alternatives: {},
  isAnswering: false,
  hasOlder: false,
  loadOlder: () => undefined,
};

interface State {
  /** It names its chat, so that one chat's details are never rendered as another's. */
  id: string;
  watched?: WatchedChat | undefined;
  loadError?: Error;
  /** A failed change is followed by a load, which must not hide it. */
  changeError?: Error | undefined;
}

const errorOf = (error: unknown) => (error instanceof Error ? error : new Error(String(error)));

/**
 * Loads the last turns of `chat` and keeps them up to date, picks up an answer that a server is streaming, and
 * stores tool results as soon as the page has them. `transport` is the chat's own.
 */
export function useStoredChat<Message extends UIMessage>(
  transport: LogkeelChatTransport<Message> | ServerChatTransport<Message>,
  chat: ChatHelpers<Message>,
  { turns = 20 }: StoredChatOptions = {},
): StoredChat {
  const { id, messages, status, setMessages, resumeStream: resume, stop: stopListening } = chat;
  const [state, setState] = useState<State>({ id });
  const { watched, loadError, changeError }: State = state.id === id ? state : { id };
  const amend = useCallback(
    (change: (old: State) => Omit<State, "id">) => {
      setState((old) => ({ ...change(old.id === id ? old : { id }), id }));
    },
    [id],
  );

  useEffect(
    () =>
      transport.watch(id, setMessages, {
        turns,
        resume,
        onChange: (watched) => amend(({ changeError }) => ({ watched, changeError })),
        onError: (error) => amend((old) => ({ ...old, loadError: errorOf(error) })),
      }),
    [transport, id, setMessages, turns, resume, amend],
  );

  const report = useCallback(
    (error: unknown) => amend((old) => ({ ...old, changeError: errorOf(error) })),
    [amend],
  );
  const isIdle = status === "ready" || status === "error";
  useEffect(() => {
    if (isIdle && watched) transport.saveToolResults(id, messages).catch(report);
  }, [transport, id, messages, isIdle, watched, report]);

  const change = (work: Promise<unknown>) =>
    work.then(() => amend((old) => ({ ...old, changeError: undefined })), report);
  return {
    ...(watched ?? NOT_LOADED),
    isLoading: !watched && !loadError,
    error: changeError ?? loadError,
    switchTo: (branch) => change(branch ? transport.switchTo(id, branch) : Promise.resolve()),
    stop: () => change(Promise.all(["stop" in transport && transport.stop(id), stopListening()])),
  };
}
