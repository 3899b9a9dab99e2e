import { syncHandler } from "logkeel/sync";
import { userStore } from "../store";

/** The hub that the user's devices sync with. */
export const POST = syncHandler(userStore);
