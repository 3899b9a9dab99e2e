// The app against llama.cpp's server, with a real model. `scripts/llama` runs it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { act, ANSWERS, has, openApp, press, send, untilAnswered } from "../browser/app.js";
import { chooseModel } from "../browser/model.js";
import { eventually, serve } from "../processes.js";

assert.ok(process.env.LOGKEEL_MODEL, "run this through scripts/llama");

const KEY = "made-up-key";
const LONG = "Write a long story about a baker.";

async function chatWithLlama(t, options, key = KEY) {
  const common = ["--model", process.env.LOGKEEL_MODEL, "--api-key", KEY, "--temp", "0"];
  // It prints its address to standard error.
  const command = 'exec llama-server --host 127.0.0.1 --port 0 "$@" 2>&1';
  const { url } = await serve(t, "sh", ["-c", command, "sh", ...common, ...options]);
  await eventually(async () => (await fetch(`${url}/health`)).ok, true);
  const [page] = await openApp(t);
  await chooseModel(page, `${url}/v1`, key);
  return page;
}

test("a question is answered, regenerated, and there after a reload", async (t) => {
  const page = await chatWithLlama(t, ["--predict", "200"]);
  await send(page, "What is the capital of France?");
  await page.locator(ANSWERS, { hasText: "Paris" }).waitFor();
  await untilAnswered(page);
  await act(page, "Paris", "Regenerate");
  await has(page, ".versions span", ["2/2"]);
  await page.locator(ANSWERS, { hasText: "Paris" }).waitFor();
  await page.reload();
  await page.locator(ANSWERS, { hasText: "Paris" }).waitFor();
});

test("an answer that reaches the length limit says so, and can be continued", async (t) => {
  const page = await chatWithLlama(t, ["--predict", "12"]);
  await send(page, LONG);
  await has(page, ".block .note", ["Cut off at the length limit"]);
  const start = (await page.textContent(ANSWERS)).trim();
  await press(page, "Continue");
  const hasGrown = (text) => text.startsWith(start) && text.trim().length > start.length;
  await eventually(async () => hasGrown(await page.textContent(ANSWERS)), true);
});

test("a reload in mid-answer keeps what had come", async (t) => {
  const page = await chatWithLlama(t, ["--predict", "2000", "--ignore-eos"]);
  await send(page, LONG);
  const streamed = page.locator(".draft .prose");
  await eventually(async () => (await streamed.textContent()).length > 100, true);
  const start = (await streamed.textContent()).slice(0, 30);
  await page.reload();
  await has(page, ".state", ["interrupted"]);
  assert.ok((await streamed.textContent()).startsWith(start));
});

test("a wrong key is explained", async (t) => {
  const page = await chatWithLlama(t, [], "a-wrong-one");
  await send(page, "Hello");
  await page.getByRole("alert").getByText("refused the API key").waitFor();
});

test("a chat that is too long for the model is explained", async (t) => {
  const page = await chatWithLlama(t, ["--ctx-size", "256"]);
  await send(page, "rye and spelt ".repeat(500));
  await page.getByRole("alert").getByText("too long for it").waitFor();
});
