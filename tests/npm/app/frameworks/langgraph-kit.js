// What the tests of LangGraph in Node use.

export * from "@langchain/langgraph/web";
export { LogkeelSaver } from "logkeel/langgraph";
