import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { has, openApp, openTab, press, send } from "./app.js";

test("an answer survives a reload, goes on from its last word, and streams in a second tab", async (t) => {
  const [page, browser] = await openApp(t);
  await page.getByText("a scripted agent, not an AI").waitFor();
  await send(page, "Hello");
  await page.getByText("Reload this page now").waitFor();
  await page.reload();
  await has(page, ".state", ["interrupted"]);
  const kept = await page.textContent(".draft .prose");
  assert.match(kept, /^I am a scripted agent.*slowly/);

  const other = await openTab(t, browser);
  await press(page, "Continue");
  await has(other, ".state", ["answering in another tab"]);
  await other.locator(".draft").getByText("Then try these").waitFor();
  for (const tab of [page, other]) {
    await has(tab, ".block > header b", ["You", "Scripted agent"]);
    const whole = await tab.textContent(".block .prose");
    assert.equal(
      whole.match(/I am a scripted agent|Reload this page now, while I am still talking/g).length,
      2,
    );
    await has(tab, ".sessions :is(b, small)", ["Hello", "2 records"]);
  }
});

/** Stands in for a model. Each request gets the next reply: pieces to stream, or a status. */
async function modelServer(t, replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    response
      .setHeader("access-control-allow-origin", "*")
      .setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method === "OPTIONS") return response.end();
    requests.push({
      url: request.url,
      key: request.headers.authorization,
      ...(await json(request)),
    });
    const reply = replies.shift();
    if (typeof reply === "number") return response.writeHead(reply).end("overloaded");
    for (const content of reply)
      response.write(
        `data: ${content === "[DONE]" ? content : JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`,
      );
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return [`http://127.0.0.1:${server.address().port}/v1`, requests];
}

test("an endpoint's cut answer is continued, its failure is shown, and its key is in no export", async (t) => {
  const [url, requests] = await modelServer(t, [["Once ", "upon"], 503, [" a time.", "[DONE]"]]);
  const [page] = await openApp(t);
  await page.getByRole("button", { name: /^Model/ }).click();
  await page.getByLabel("Address").fill(url);
  await page.getByLabel("Model name").fill("tiny");
  await page.getByLabel("API key").fill("made-up-key");
  await page.keyboard.press("Enter");

  await send(page, "A story");
  await page.getByRole("alert").getByText("ended before its answer").waitFor();
  await page.reload();
  await press(page, "Continue");
  await page.getByRole("alert").getByText("503: overloaded").waitFor();
  await press(page, "Continue");
  await has(page, ".block .prose", ["Once upon a time."]);

  const { messages, ...rest } = requests.at(-1);
  assert.deepEqual(rest, {
    url: "/v1/chat/completions",
    key: "Bearer made-up-key",
    model: "tiny",
    stream: true,
  });
  assert.deepEqual(
    messages.slice(0, 2).map(({ content }) => content),
    ["A story", "Once upon"],
  );
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export all")]);
  const stored =
    readFileSync(await download.path(), "utf8") +
    (await page.evaluate(() => JSON.stringify(localStorage)));
  assert.ok(stored.includes("Once upon a time.") && !stored.includes("made-up-key"));
});

test("a stopped answer is kept by the next question, or discarded", async (t) => {
  const [page] = await openApp(t);
  for (const question of ["One", "Two"]) {
    await send(page, question);
    await page.locator('.draft[aria-busy="true"]').getByText("I am a").waitFor();
    await press(page, "Stop");
    await has(page, ".state", ["interrupted"]);
  }
  await press(page, "Discard");
  await has(page, ".state", []);
  await has(page, ".block > header b", ["You", "Assistant", "You"]);
});

test("a full quota is shown, and the message stays in its box", async (t) => {
  const [page, browser] = await openApp(t);
  const devtools = await browser.context.newCDPSession(page);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin: browser.url, quotaSize: 1 });
  const text = Array.from({ length: 20_000 }, (_, n) => Math.imul(n, 0x9e3779b1).toString(36)).join(
    " ",
  );
  await send(page, text);
  await page.getByRole("alert").getByText("storage is full").waitFor();
  assert.equal(await page.getByLabel("Message").inputValue(), text);
});
