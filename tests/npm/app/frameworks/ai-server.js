// A process that asks a question in the folder that it is given, streams the start of an answer, and hangs.

import { chatHandler } from "logkeel/ai";
import { openStore } from "logkeel-node";

const store = await openStore(process.argv[2]);
const start = (controller) => {
  controller.enqueue({ type: "text-start", id: "t" });
  controller.enqueue({ type: "text-delta", id: "t", delta: "Once upon" });
};
const handle = chatHandler({ store: () => store, answer: () => new ReadableStream({ start }) });
const messages = [{ id: "q", role: "user", parts: [{ type: "text", text: "A story" }] }];
await handle(
  new Request("http://app/api/chat", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ id: "chat", messages }),
  }),
);
