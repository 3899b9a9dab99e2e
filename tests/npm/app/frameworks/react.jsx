import { useChat } from "@ai-sdk/react";
import { openStore } from "logkeel";
import { LogkeelChatTransport } from "logkeel/ai";
import { useDraft, useRecords, useSessions } from "logkeel/react";
import { StrictMode, useEffect } from "react";
import { createRoot } from "react-dom/client";

export { version } from "react";
export const store = openStore("test");
/** The ID and the records of every render. */
export const renders = [];

function Session({ id }) {
  const { records, hasOlder, loadOlder, isLoading, error } = useRecords(store, id, { pageSize: 3 });
  const { draft } = useDraft(store, id);
  const { sessions, hasMore } = useSessions(store, { limit: 2 });
  const events = records.map(({ event }) => event).join();
  renders.push([id, events]);
  const twice = () => [loadOlder(), loadOlder()];
  return (
    <>
      <p id="records">{isLoading ? "loading" : (error?.code ?? `[${events}]`)}</p>
      <button disabled={!hasOlder} onClick={twice} />
      <p id="draft">{draft ? `${draft.state} ${draft.chunks.join("")}` : "none"}</p>
      <p id="sessions">{`${sessions.map(({ id }) => id).toSorted()}${hasMore ? "…" : ""}`}</p>
    </>
  );
}

/** It begins an answer, and never ends it. */
const endless = {
  sendMessages: async () =>
    new ReadableStream({
      start(controller) {
        controller.enqueue({ type: "text-start", id: "t" });
        controller.enqueue({ type: "text-delta", id: "t", delta: "Once upon" });
      },
    }),
};
const transport = new LogkeelChatTransport(store, endless);

function Chat({ id }) {
  const { messages, setMessages, sendMessage } = useChat({ id, transport });
  useEffect(() => transport.watch(id, setMessages), [id, setMessages]);
  const lines = messages.map(
    ({ parts, metadata }) => `${parts[0]?.text}${metadata?.interrupted ? "…" : ""}`,
  );
  return (
    <>
      <p id="chat">{lines.join(" / ")}</p>
      <button onClick={() => sendMessage({ text: "A story" })} />
    </>
  );
}

const root = createRoot(document.body.appendChild(document.createElement("main")));
const render = (element) => root.render(<StrictMode>{element}</StrictMode>);

export const showSession = (id) => render(<Session id={id} />);
export const showChat = (id) => render(<Chat id={id} />);
export const hide = () => render(null);
