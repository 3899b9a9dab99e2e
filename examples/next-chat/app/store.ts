import type { Session, Store } from "logkeel";
import { openStore } from "logkeel-node";

interface Message {
  role: "user" | "assistant";
  text: string;
}

let store: Store<Message> | undefined;

/** Each user has a namespace, so no query can reach another's chats. The store is not opened during the build. */
export async function chatOf(user: string): Promise<Session<Message>> {
  store ??= await openStore<Message>(process.env.LOGKEEL_STORE ?? "./chats");
  return store.namespace(user).session("chat");
}
