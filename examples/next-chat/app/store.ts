import type { Store } from "logkeel";
import { openStore } from "logkeel-node";
import { cookies } from "next/headers";

let store: Store | undefined;

/** Each user has a namespace, so no request can reach another's chats. */
export async function userStore(): Promise<Store | null> {
  const user = (await cookies()).get("user")?.value;
  if (!user) return null;
  store ??= await openStore(process.env.LOGKEEL_STORE ?? "./chats");
  return store.namespace(user);
}
