import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../processes.js";
import {
  act,
  ANSWERS,
  conversation,
  has,
  openApp,
  openTab,
  press,
  send,
  untilAnswered,
} from "./app.js";
import { chooseModel, event, modelServer } from "./model.js";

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
    const whole = await tab.textContent(ANSWERS);
    assert.equal(
      whole.match(/I am a scripted agent|Reload this page now, while I am still talking/g).length,
      2,
    );
    await has(tab, ".sessions :is(b, small)", ["Hello", "2 records"]);
  }
});

test("an endpoint's cut answer is continued, its failure is shown, and its key is in no export", async (t) => {
  const [url, requests] = await modelServer(t, [["Once ", "upon"], 503, [" a time.", "[DONE]"]]);
  const [page] = await openApp(t);
  await chooseModel(page, url, "made-up-key");

  await send(page, "A story");
  await page.getByRole("alert").getByText("ended before its answer").waitFor();
  await page.reload();
  await press(page, "Continue");
  await page.getByRole("alert").getByText("503: overloaded").waitFor();
  await press(page, "Continue");
  await has(page, ANSWERS, ["Once upon a time."]);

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

const whole = (text) => [text, "[DONE]"];

async function chatWith(t, replies) {
  const [[url, requests], [page, browser]] = [await modelServer(t, replies), await openApp(t)];
  await chooseModel(page, url);
  return { page, browser, requests };
}

test("a silent endpoint is pointed out, retried, and in the end given up on", async (t) => {
  const silent = (response) => response.flushHeaders();
  const { page, requests } = await chatWith(t, [silent, silent, whole("At last.")]);
  await page.clock.install();
  await page.reload();
  const afterSilence = async (request, millis) => {
    await eventually(() => requests.length, request);
    await page.clock.fastForward(millis);
  };
  await send(page, "Hello");
  await afterSilence(1, 20_000);
  await page.getByText("has sent nothing for a while").waitFor();
  await press(page, "Retry");
  await afterSilence(2, 300_000);
  await page.getByRole("alert").getByText("nothing for five minutes").waitFor();
  await press(page, "Ask again");
  await has(page, `.plain, ${ANSWERS}`, ["Hello", "At last."]);
});

test("why an answer ended is shown and stored, and one that was cut off goes on", async (t) => {
  const { page, requests } = await chatWith(t, [
    [{ delta: {}, finish_reason: "content_filter" }],
    [{ delta: { refusal: "I can't." } }, { delta: {}, finish_reason: "stop" }],
    ["Once upon", { delta: {}, finish_reason: "length" }],
    whole(" a time."),
  ]);
  const notes = ["Stopped by a content filter", "The model refused", "Cut off at the length limit"];
  for (const count of [1, 2, 3]) {
    await send(page, "A story");
    await has(page, ".block .note", notes.slice(0, count));
    await untilAnswered(page);
  }
  await page.reload();
  await press(page, "Continue");
  await has(page, ANSWERS, ["", "I can't.", "Once upon a time."]);
  await has(page, ".block .note", notes.slice(0, 2));
  assert.deepEqual(requests.at(-1).messages.at(-2), { role: "assistant", content: "Once upon" });
});

test("each failure says what to do, and the question can be asked again", async (t) => {
  const answering = (type, body) => (response) =>
    response.writeHead(200, { "content-type": type }).end(body);
  const failures = [
    [401, "refused the API key. Check it"],
    [429, "Try again in a while"],
    [answering("text/html", "<p>Welcome"), "doesn't answer as a model does"],
    [["[DONE]"], "answer was empty"],
    [answering("application/json", '{"error":{"message":"no memory"}}'), "a while. (no memory)"],
  ];
  const atOnce = answering("application/json", '{"choices":[{"message":{"content":"Hi."}}]}');
  const { page } = await chatWith(t, [...failures.map(([reply]) => reply), atOnce]);
  await send(page, "Hello");
  for (const [, advice] of failures) {
    await page.getByRole("alert").getByText(advice).waitFor();
    await press(page, "Ask again");
  }
  await has(page, `.plain, ${ANSWERS}`, ["Hello", "Hi."]);
});

test("what is typed stays through a reload and a visit to another chat, until it is sent", async (t) => {
  const [page] = await openApp(t);
  const typed = () => page.getByLabel("Message").inputValue();
  await page.getByLabel("Message").fill("Half a thought");
  await page.reload();
  await press(page, "New chat");
  await eventually(typed, "");
  await page.goBack();
  await eventually(typed, "Half a thought");
  await press(page, "Send");
  await has(page, ".plain", ["Half a thought"]);
  await page.reload();
  assert.equal(await typed(), "");
});

test("every tab uses the chosen endpoint and asks for its key, which another address never gets", async (t) => {
  const [[url, requests], [otherUrl, otherRequests]] = [
    await modelServer(t, [whole("One")]),
    await modelServer(t, [whole("Two")]),
  ];
  const [page, browser] = await openApp(t);
  const other = await openTab(t, browser);
  await chooseModel(page, url, "made-up-key");
  await other.getByRole("button", { name: /^Model: tiny/ }).waitFor();
  await send(other, "First");
  await other.getByLabel("API key", { exact: true }).fill("made-up-key");
  await other.keyboard.press("Enter");
  await has(page, ANSWERS, ["One"]);
  await has(page, ".draft", []);

  await page.getByRole("button", { name: /^Model/ }).click();
  await page.getByLabel("Address").fill(otherUrl);
  await page.keyboard.press("Enter");
  await send(page, "Second");
  await has(page, ANSWERS, ["One", "Two"]);
  assert.deepEqual([requests[0].key, otherRequests[0].key], ["Bearer made-up-key", undefined]);
});

test("a double click sends once, one tab never speaks of another, and a reader is not moved when the answer ends", async (t) => {
  const paragraphs = Array.from(
    { length: 900 },
    (_, n) => `Paragraph **${n}** of a long answer.\n\n`,
  ).join("");
  let stream;
  const { page } = await chatWith(t, [
    (response) => (stream = response).write(event({ delta: { content: paragraphs } })),
  ]);
  await page.evaluate(() => {
    const note = () => (window.seen ||= document.body.textContent.includes("another tab"));
    new MutationObserver(note).observe(document.body, {
      subtree: true,
      childList: true,
      characterData: true,
    });
  });
  await page.getByLabel("Message").fill("Go on");
  await page.getByRole("button", { name: "Send" }).dblclick({ delay: 60 });
  await page.locator(".draft strong", { hasText: "899" }).waitFor();

  const middle = () => page.getByText("450", { exact: true }).last();
  await middle().evaluate((element) => element.scrollIntoView({ block: "center" }));
  await page.getByRole("button", { name: "Go to the end" }).waitFor();
  const before = (await middle().boundingBox()).y;
  stream.end("data: [DONE]\n\n");
  await has(page, ".draft", []);
  assert.equal(await conversation(page).locator(".block strong").count(), 900);
  assert.ok(Math.abs((await middle().boundingBox()).y - before) < 10);
  await has(page, ".plain", ["Go on"]);
  assert.equal(await page.evaluate(() => seen), false);
});

test("editing and regenerating keep each version, also when the new answer fails", async (t) => {
  const { page, requests } = await chatWith(t, [
    whole("Rye."),
    whole("Spelt."),
    503,
    whole("Oats."),
  ]);
  const shows = async (...texts) => {
    await has(page, `.plain, ${ANSWERS}, .versions span`, texts);
    await untilAnswered(page);
  };
  await send(page, "A flour?");
  await shows("A flour?", "Rye.");
  await act(page, "Rye.", "Regenerate");
  await shows("A flour?", "2/2", "Spelt.");
  await act(page, "Spelt.", "Regenerate");
  await shows("A flour?", "3/3");
  await press(page, "Previous version");
  await shows("A flour?", "2/2", "Spelt.");
  await press(page, "Previous version");
  await shows("A flour?", "1/2", "Rye.");

  await act(page, "A flour?", "Edit");
  await page.getByLabel("Edited message").fill("A grain?");
  await page.getByRole("dialog").getByRole("button", { name: "Send" }).click();
  await shows("2/2", "A grain?", "Oats.");
  assert.deepEqual(requests.at(-1).messages, [{ role: "user", content: "A grain?" }]);

  await page.getByLabel("Search").fill("rye");
  await page.locator(".sessions a").click();
  await has(page, ".target .prose", ["Rye."]);
  await press(page, "Go on from this one");
  await shows("1/2", "A flour?", "1/2", "Rye.");
});

async function refuseWritesToLogs(page) {
  await page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (value, key) {
      if (String(key).endsWith("events.jsonl")) throw new DOMException("", "QuotaExceededError");
      return put.call(this, value, key);
    };
  });
}

test("an edit that can't be stored keeps its text, and the old message", async (t) => {
  const { page } = await chatWith(t, [whole("Rye.")]);
  await send(page, "A flour?");
  await has(page, ANSWERS, ["Rye."]);
  await untilAnswered(page);
  await refuseWritesToLogs(page);
  await act(page, "A flour?", "Edit");
  await page.getByLabel("Edited message").fill("A grain?");
  await page.getByRole("dialog").getByRole("button", { name: "Send" }).click();
  await page.getByRole("alert").getByText("storage is full").waitFor();
  const typed = await page.locator("textarea").evaluateAll((all) => all.map(({ value }) => value));
  assert.ok(typed.includes("A grain?"), String(typed));
  await has(page, `.plain, ${ANSWERS}`, ["A flour?", "Rye."]);
});

test("a rewind that fails leaves the partial answer", async (t) => {
  const { page } = await chatWith(t, [whole("First."), ["Half an"]]);
  await send(page, "One");
  await has(page, ANSWERS, ["First."]);
  await untilAnswered(page);
  await send(page, "Two");
  await has(page, ".state", ["interrupted"]);
  await refuseWritesToLogs(page);
  await act(page, "First.", "Rewind to here");
  await press(page, "Rewind");
  await page.getByRole("alert").getByText("storage is full").waitFor();
  await page.reload();
  await has(page, ".draft .prose", ["Half an"]);
});

test("on a phone, a tap shows a message's actions and presses none, and nothing overflows", async (t) => {
  const [page, browser] = await openApp(t, () =>
    store.session("chat").append({ type: "user_message", text: "Tap me" }),
  );
  const devtools = await browser.context.newCDPSession(page);
  await devtools.send("Emulation.setTouchEmulationEnabled", { enabled: true });
  for (const width of [900, 320]) {
    await page.setViewportSize({ width, height: 600 });
    await page.reload();
    await conversation(page).getByText("Tap me").waitFor();
    const box = await page.locator(".cuts button", { hasText: "Fork here" }).boundingBox();
    const touchPoints = [{ x: box.x + 5, y: width > 320 ? box.y + 5 : box.y - 10 }];
    await devtools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await eventually(
      () => page.locator(".cuts").evaluate((cuts) => getComputedStyle(cuts).opacity),
      "1",
    );
  }
  await has(page, ".sessions b", ["chat"]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
});
