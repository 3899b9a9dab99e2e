import { syncHandler } from "logkeel/sync";
import { cookies } from "next/headers";
import { storeOf, USER } from "../store";

/** The hub that the user's devices sync with. */
export const POST = syncHandler(async () => {
  const user = (await cookies()).get(USER)?.value;
  return user ? storeOf(user) : null;
});
