import { useChat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithApprovalResponses as sendAutomaticallyWhen } from "ai";
import { ServerChatTransport } from "logkeel/ai";
import { useStoredChat } from "logkeel/ai-react";
import type { Message } from "../../agent";

const transport = new ServerChatTransport<Message>();

export function useConversation(id: string) {
  const chat = useChat({ id, transport, sendAutomaticallyWhen });
  return { chat, stored: useStoredChat(transport, chat) };
}
