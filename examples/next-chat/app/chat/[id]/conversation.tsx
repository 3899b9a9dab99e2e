"use client";

import { isToolUIPart } from "ai";
import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { Composer } from "./composer";
import { useConversation } from "./hook";
import { MessageView } from "./message";

export function Conversation({ id }: { id: string }) {
  const { chat, stored } = useConversation(id);
  const isBusy = chat.status === "submitted" || chat.status === "streaming" || stored.isAnswering;
  const [error, last] = [chat.error ?? stored.error, chat.messages.at(-1)];
  const canGoOn =
    last?.role === "user" ||
    last?.metadata?.interrupted === true ||
    last?.parts.some((part) => isToolUIPart(part) && part.state === "approval-responded");

  // The list is rendered on the server, and each answer changes its titles or its order.
  const router = useRouter();
  useEffect(() => router.refresh(), [router, stored.title, stored.usage.totalTokens]);

  return (
    <main>
      <header>
        <h1>{stored.title ?? (stored.isLoading ? "Loading…" : "New chat")}</h1>
        {stored.usage.totalTokens > 0 && <small>{stored.usage.totalTokens} tokens</small>}
      </header>
      <div className="scroller">
        <section aria-label="Messages">
          {stored.hasOlder && <button onClick={stored.loadOlder}>Earlier messages</button>}
          {!stored.isLoading && !last && (
            <p className="hint">Say anything, ask for a story, or have an email sent.</p>
          )}
          {chat.messages.map((message) => (
            <MessageView key={message.id} {...{ message, chat, stored, isBusy }} />
          ))}
          {error && <p role="alert">{error.message}</p>}
          {canGoOn && !isBusy && (
            <button onClick={() => chat.sendMessage()}>
              {last?.role === "user" ? "Try again" : "Continue"}
            </button>
          )}
        </section>
      </div>
      <Composer onSend={chat.sendMessage} onStop={isBusy ? stored.stop : undefined} />
    </main>
  );
}
