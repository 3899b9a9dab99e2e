/* global app, load, shown, prompts */

// What the adapters of released versions stored.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { restore, sample } from "../formats/stored.js";
import { temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { inNode, lineOf, storeFor, withEachVersion } from "./chats.js";
import { eventually, framework, toolOfApp } from "./consumer.js";

function storeInFormat2(t) {
  const file = join(temporaryFolder(), "adapters.db");
  copyFileSync(fromRoot("tests/formats/v2/adapters.db"), file);
  return storeFor(t, `sqlite://${file}`);
}

async function openOnStored(t, file) {
  const browser = await browserFor(t);
  await (await browser.blankPage()).evaluate(restore, ["test", sample("v1/adapters.json")]);
  return (await framework(file))(browser);
}

test("an AI SDK chat in format 1 has its interrupted answer, and goes on", async (t) => {
  const page = await openOnStored(t, "ai.js");
  const [lines, roles] = await page.evaluate(async () => {
    await load();
    const [lines, asked] = [shown(), chat.sendMessage({ text: "And?" })];
    await model.say("That's all.").then(model.end);
    await asked;
    return [lines, prompts[0].map(({ role }) => role).join(" ")];
  });
  assert.deepEqual(lines, [
    "user: Weather?",
    "assistant: [tool-weather sunny in Oslo]Sunny.",
    "user: Tomorrow?",
    "assistant: Cloudy, and (interrupted)",
  ]);
  assert.equal(roles, "user assistant tool assistant user assistant user");
});

test("an OpenAI Agents session in format 1 has its bytes, and knows its transaction", async (t) => {
  const page = await openOnStored(t, "openai-agents.js");
  const found = await page.evaluate(async () => {
    const session = app.sessionOf("agents");
    const transaction = { type: "append_items", items: [app.user("Once")] };
    await session.applyHistoryTransaction({ operationId: "first", transaction });
    const items = await session.getItems();
    const { image } = items[1].content[0];
    return [items.length, items[0], image instanceof Uint8Array && [...image]];
  });
  assert.deepEqual(found, [2, { type: "message", role: "user", content: "Once" }, [1, 2]]);
});

test("a LangGraph thread in format 1 resumes where it was interrupted", async (t) => {
  const page = await openOnStored(t, "langgraph.js");
  const found = await page.evaluate(async () => {
    const config = { configurable: { thread_id: "ann@example.com/Thread 1" } };
    const before = (await Array.fromAsync(app.saver.list({}))).length;
    const { messages, file } = await app.graphOn(app.saver).invoke(null, config);
    return [before, app.ran, messages.map(({ content }) => content), [...file]];
  });
  assert.deepEqual(found, [3, ["act"], ["go", "plan", "act"], [1, 2]]);
});

test("an OpenAI Agents session in format 2 has the run that was cut short", async (t) => {
  const { LogkeelSession } = await inNode("openai-agents.js");
  const items = await new LogkeelSession(await storeInFormat2(t), "agents").getItems();
  assert.deepEqual(
    items.map(({ type }) => type),
    ["message", "function_call", "function_call_result", "message"],
  );
  assert.deepEqual([items[3].status, items[3].content[0].text], ["incomplete", "It is"]);
});

test("a LangGraph thread in format 2 has its list at every checkpoint, and goes on", async (t) => {
  const { LogkeelSaver, MessagesAnnotation, START, StateGraph } = await inNode("langgraph-kit.js");
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("answer", () => ({ messages: [{ role: "assistant", content: "new" }] }))
    .addEdge(START, "answer")
    .compile({ checkpointer: new LogkeelSaver(await storeInFormat2(t)) });
  const [config, lengths] = [{ configurable: { thread_id: "thread" } }, []];
  for await (const { values } of graph.getStateHistory(config))
    lengths.push(values.messages.length);
  assert.deepEqual(lengths, [6, 5, 4, 4, 3, 2, 2, 1, 0]);
  const { messages } = await graph.invoke({ messages: [{ role: "user", content: "q3" }] }, config);
  assert.equal(messages.map(({ content }) => content.trim()).join(" "), "q0 a0 q1 a1 q2 a2 q3 new");
});

test("a Claude Agent transcript in format 2 has its subagent, and knows its entries", async (t) => {
  const { LogkeelSessionStore } = await toolOfApp("logkeel/claude-agent");
  const transcripts = new LogkeelSessionStore(await storeInFormat2(t));
  const key = { projectKey: "/a project", sessionId: "Any text" };
  const [a, b, c] = ["a", "b", "c"].map((uuid) => ({ type: "user", uuid }));
  await transcripts.append(key, [b, c]);
  assert.deepEqual(await transcripts.load(key), [a, b, c]);
  assert.deepEqual(await transcripts.listSubkeys(key), ["subagents/one"]);
  assert.deepEqual(await transcripts.load({ ...key, subpath: "subagents/one" }), [c]);
  const [{ sessionId }] = await transcripts.listSessions(key.projectKey);
  assert.equal(sessionId, key.sessionId);
});

await withEachVersion(({ agent, page }) => {
  test("a chat in format 2 has its file, alternatives, summary and interrupted answer", async (t) => {
    const [inner, summarize] = [agent("a5"), () => "made anew"];
    const options = { attachments: true, window: 4, summarize };
    const chat = await page(await storeInFormat2(t), inner, options);
    chat.watch(t);
    assert.equal(chat.line(), "[file]q0 | a0 | q1 | a1 | q2 | a2 | q3 | a3 again | q4 | Half…");
    assert.equal(await (await fetch(chat.messages[0].parts[0].url)).text(), "\x01\x02\x03");
    const counts = () => Object.values(chat.watched?.alternatives ?? {}).map(({ count }) => count);
    await eventually(counts, [2]);
    await chat.sendMessage({ text: "q5" });
    assert.match(
      lineOf(inner.asked[0]),
      /as it was stored \| q3 \| a3 again \| q4 \| Half… \| q5$/,
    );
  });
});
