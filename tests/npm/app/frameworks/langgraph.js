import { AIMessage } from "@langchain/core/messages";
import { Annotation, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph/web";
import { openStore } from "logkeel";
import { LogkeelSaver } from "logkeel/langgraph";

export { emptyCheckpoint, MemorySaver } from "@langchain/langgraph-checkpoint";

export const store = openStore("test");
export const saver = new LogkeelSaver(store);
export const ran = [];

const State = Annotation.Root({ ...MessagesAnnotation.spec, file: Annotation() });

const node = (name) => () => {
  ran.push(name);
  return { messages: [new AIMessage(name)] };
};

export const graphOn = (checkpointer, options) =>
  new StateGraph(State)
    .addNode("plan", node("plan"))
    .addNode("act", node("act"))
    .addEdge(START, "plan")
    .addEdge("plan", "act")
    .compile({ checkpointer, ...options });
