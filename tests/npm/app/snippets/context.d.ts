// What the docs' snippets take as given.

import type * as logkeel from "logkeel";
import type * as model from "logkeel/model";

declare global {
  type AgentSnapshot = model.AgentSnapshot;
  const openStore: typeof logkeel.openStore;
  const store: logkeel.Store,
    otherStore: logkeel.Store,
    copy: logkeel.Store,
    original: logkeel.Store;
  const chat: logkeel.Session;
  const answer: AsyncIterable<string>;
  const message: unknown, userMessage: unknown, snapshot: AgentSnapshot;
  const id: string, requestId: string, cursor: logkeel.Cursor;
  const signal: AbortSignal;
  const file: File;
  const db: {
    chats: { toArray(): Promise<{ id: string; title: string; updatedAt: number }[]> };
    messages: { where(equals: object): { sortBy(field: string): Promise<unknown[]> } };
    delete(): Promise<void>;
  };
  function render(record: logkeel.LogRecord): void;
  function show(chunks: unknown[]): void;
  function sidebar(sessions: logkeel.SessionInfo[]): void;
  function signedInUser(request: Request): Promise<string | null>;
  function list(text: string): void;
}
