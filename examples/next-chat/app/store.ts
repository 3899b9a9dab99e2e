import type { Store } from "logkeel";
import { openStore } from "logkeel-node";

interface Message {
  role: "user" | "assistant";
  text: string;
}

/** A random cookie stands in for signing in. */
export const USER = "user";

let store: Store<Message> | undefined;

/** Each user has a namespace, so no query can reach another's chats. The store is not opened during the build. */
export async function storeOf(user: string): Promise<Store<Message>> {
  store ??= await openStore<Message>(process.env.LOGKEEL_STORE ?? "./chats");
  return store.namespace(user);
}
