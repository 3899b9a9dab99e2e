import { chatHandler } from "logkeel/ai";
import { after } from "next/server";
import { answer, summarize } from "../../../agent";
import { userStore } from "../../../store";

const handler = chatHandler({ store: userStore, answer, summarize, window: 20, waitUntil: after });
export { handler as GET, handler as POST };
