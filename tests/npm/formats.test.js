/* global app, load, shown, prompts */

// What the adapters of released versions stored.

import assert from "node:assert/strict";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { restore, v1 } from "../formats/stored.js";
import { framework } from "./consumer.js";

async function openOnStored(t, file) {
  const browser = await browserFor(t);
  await (await browser.blankPage()).evaluate(restore, ["test", v1("adapters.json")]);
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
