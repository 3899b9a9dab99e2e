// The LangGraph saver beside LangGraph's own on SQLite, and a long chat beside a short one. It prints JSON Lines.

import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { openStore } from "../../bindings/node/dist/index.js";
import { chatHandler } from "../../bindings/web/dist/ai.js";
import { LogkeelSaver } from "../../bindings/web/dist/langgraph.js";
import { check, mean, timed } from "../browser/timing.js";
import { compare, isWanted, report, withPath } from "./rig.js";

const TURNS = 200;
const QUESTION = "And what came then? ".repeat(10);
const ANSWER = QUESTION.repeat(20);
const config = { configurable: { thread_id: "thread" } };

async function saverOn(location) {
  const store = await openStore(location, { durability: "relaxed" });
  return { saver: new LogkeelSaver(store), close: () => store.close() };
}

/** Relaxed durability is what LangGraph's saver has: SQLite in WAL mode, with `synchronous = NORMAL`. */
const SAVERS = {
  logkeel: saverOn,
  "logkeel on SQLite": (path) => saverOn(`sqlite://${path}`),
  SQLite(path) {
    const saver = SqliteSaver.fromConnString(path);
    return { saver, close: () => saver.db.close() };
  },
};

async function withSaver(name, path, work) {
  const { saver, close } = await SAVERS[name](path);
  try {
    return await timed(() => work(saver));
  } finally {
    await close();
  }
}

async function converse(checkpointer, turns) {
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("answer", () => ({ messages: [{ role: "assistant", content: ANSWER }] }))
    .addEdge(START, "answer")
    .compile({ checkpointer });
  for (let turn = 0; turn < turns; turn++)
    await graph.invoke({ messages: [{ role: "user", content: QUESTION }] }, config);
}

function kilobytesBeside(path) {
  const paths = readdirSync(dirname(path), { recursive: true });
  const files = paths
    .map((name) => statSync(join(dirname(path), name)))
    .filter((one) => one.isFile());
  return Math.round(files.reduce((sum, { size }) => sum + size, 0) / 1000);
}

const forEachSaver = (job) =>
  Object.fromEntries(Object.keys(SAVERS).map((name) => [name, job(name)]));

async function measureThreads(paths) {
  for (const [name, path] of Object.entries(paths))
    await withSaver(name, path, (saver) => converse(saver, TURNS));
  const values = forEachSaver((name) => kilobytesBeside(paths[name]));
  report({ row: `LangGraph: kB stored for ${TURNS} turns`, values });
  const load = async (saver) =>
    check((await saver.get(config)).channel_values.messages.length, 2 * TURNS);
  await compare(
    "LangGraph: loading that thread, in a new saver",
    1,
    forEachSaver((name) => () => withSaver(name, paths[name], load)),
  );
  await compare(
    "LangGraph: one more turn, in a new saver",
    1,
    forEachSaver((name) => () => withSaver(name, paths[name], (saver) => converse(saver, 1))),
  );
  await compare(
    "LangGraph: the first turns of a thread",
    20,
    forEachSaver(
      (name) => () => withPath((path) => withSaver(name, path, (saver) => converse(saver, 20))),
    ),
  );
}

const message = (id, role, text) => ({ id, role, parts: [{ type: "text", text }] });

async function chatWith(store, messages) {
  const id = `chat-${messages}`;
  const turn = (_, n) => [
    message(`q${n}`, "user", QUESTION),
    message(`a${n}`, "assistant", ANSWER),
  ];
  const { cursor } = await store.session(id).update({
    turns: Array.from({ length: messages / 2 }, turn),
    info: { title: id },
  });
  const answer = ({ messages: context }) => {
    check(context.length, 19);
    return ReadableStream.from([
      { type: "text-start", id: "t" },
      { type: "text-delta", id: "t", delta: ANSWER },
      { type: "text-end", id: "t" },
    ]);
  };
  const handle = chatHandler({ store: () => store, answer, window: 10 });
  const fetch = (path, init) => handle(new Request(`http://app/api/chat${path}`, init));
  const post = (n) => ({
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ id, messages: [message(`new-${n}`, "user", QUESTION)] }),
  });
  let sent = 0;
  return {
    opening: () =>
      mean(async () => check((await (await fetch(`/${id}?turns=10`)).json()).messages.length, 20)),
    async sending() {
      const time = await mean(async () => (await fetch("", post(sent++))).text());
      check((await store.session(id).info()).records, messages + 60);
      await store.session(id).rewind(cursor);
      return time;
    },
  };
}

if (isWanted("LangGraph"))
  await withPath((logkeel) =>
    withPath((own) =>
      withPath((SQLite) => measureThreads({ logkeel, "logkeel on SQLite": own, SQLite })),
    ),
  );
if (isWanted("chat"))
  await withPath(async (path) => {
    const store = await openStore(path);
    const [long, short] = [await chatWith(store, 20_000), await chatWith(store, 20)];
    for (const job of ["opening", "sending"])
      await compare(`a chat of 20,000 messages: ${job}`, 1, {
        logkeel: long[job],
        "at 20 messages": short[job],
      });
    await store.close();
  });
