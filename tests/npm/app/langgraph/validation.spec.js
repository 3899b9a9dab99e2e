import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { openStore } from "./store.js";
import { LogkeelSaver } from "logkeel/langgraph";

const stores = new Map();

const initializer = {
  checkpointerName: "logkeel",
  async createCheckpointer() {
    const store = await openStore(crypto.randomUUID(), { durability: "relaxed" });
    const saver = new LogkeelSaver(store);
    stores.set(saver, store);
    return saver;
  },
  destroyCheckpointer: (saver) => stores.get(saver).close(),
};

validate(initializer);
deltaChannelHistoryTests(initializer);
