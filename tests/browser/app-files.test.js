// Dropping files and folders on the app, and keeping it in step with a hub.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, run, serve } from "../processes.js";
import { fromRoot } from "../root.js";
import { drop, has, openApp, openTab, press, send, startDrop } from "./app.js";
import { browserFor } from "./browser.js";

const logOf = (...texts) =>
  texts.map((text) => `{"type":"user_message","text":"${text}"}\n`).join("");

async function dropAgain(page, name, text) {
  await press(page, "Dismiss");
  return drop(page, name, text);
}

test("of several files, a bad one is named and the others come in", async (t) => {
  const [page] = await openApp(t);
  const logs = Array.from({ length: 30 }, (_, n) => [
    `${n}.jsonl`,
    `{"type":"user_message","text":"${n}"}\n`,
  ]);
  await startDrop(page, [["notes.txt", "plain text\n"], ...logs]);
  assert.match(await page.textContent(".notice.error"), /30 files came in. notes.txt: .*line 1/);
  await eventually(() => page.locator(".sessions a").count(), 30);
});

test("a file that is empty or no log makes no session", async (t) => {
  const [page] = await openApp(t);
  assert.equal(await drop(page, "empty.jsonl", ""), "empty.jsonl: it is empty.");
  for (const [name, text] of [
    ["blank.jsonl", "\n\n"],
    ["package.json", '{\n  "name": "a"\n}\n'],
    ["list.txt", "Eggs\n12\nFlour\n"],
  ])
    assert.match(await drop(page, name, text), /no log|empty/);
  await page.getByText("No sessions yet").waitFor();
});

test("a log or a download that is dropped again adds only what is new", async (t) => {
  const [page] = await openApp(t);
  await drop(page, "run.jsonl", logOf("one", "two"));
  assert.equal(await dropAgain(page, "run.jsonl", logOf("one", "two")), "run.jsonl: nothing new.");
  assert.match(await drop(page, "run (1).jsonl", logOf("one", "two", "three")), /1 new record/);
  assert.match(await dropAgain(page, "run.jsonl", logOf("one")), /nothing new/);
  await has(page, ".plain", ["one", "two", "three"]);
  assert.match(await dropAgain(page, "run.jsonl", logOf("another")), /1 record/);
  await page.waitForURL("**/#run-2");

  const chats = JSON.parse(readFileSync(fromRoot("tests/logs/claude-ai/conversations.json")));
  await drop(page, "old.json", JSON.stringify(chats));
  chats[0].chat_messages.push({ uuid: "new", sender: "human", text: "And milk?" });
  assert.equal(
    await drop(page, "new.json", JSON.stringify(chats)),
    "new.json: 2 chats, 1 with nothing new.",
  );
  await has(page, ".user .plain", ["Which glaze shines most?", "And milk?"]);
  assert.equal(await page.locator(".sessions a").count(), 4);
});

test("an export that has parted from the store's copy becomes another version, once", async (t) => {
  const [page, browser] = await openApp(t);
  const archive = await (
    await browser.blankPage()
  ).evaluate(async () => {
    const store = await logkeel.openStore("logkeel-app");
    const [chat, said] = [store.session("chat"), (text) => ({ type: "user_message", text })];
    await chat.appendAll([said("both"), said("theirs")], { ts: 1 });
    const text = await new Response(store.export()).text();
    await chat.rewind(1, { events: [said("ours")] });
    return text;
  });
  for (const name of ["first.jsonl", "second.jsonl"]) {
    assert.equal(await drop(page, name, archive), `${name}: 1 session.`);
    await has(page, ".plain, .versions span", ["both", "2/2", "ours"]);
  }
  await press(page, "Previous version");
  await has(page, ".plain, .versions span", ["both", "1/2", "theirs"]);
});

test("a dropped folder gives its known logs, and passes over the rest", async (t) => {
  const [page, browser] = await openApp(t);
  const devtools = await browser.context.newCDPSession(page);
  const data = { items: [], files: [fromRoot("tests/logs/subagents")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data });
  await has(page, ".notice span", ["3 files came in."]);
  await page.locator("input[webkitdirectory]").setInputFiles(fromRoot("tests/logs/gemini"));
  await has(page, ".notice span", ["2 files came in."]);
  await eventually(() => page.locator(".sessions a").count(), 5);
});

test("a reload in an import frees what it had staged", async (t) => {
  const [page, browser] = await openApp(t);
  const observer = await browser.blankPage();
  const isStaging = () =>
    observer.evaluate(async () => {
      const resultOf = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await resultOf(indexedDB.open("logkeel:logkeel-app"));
      const keys = await resultOf(database.transaction("heads").objectStore("heads").getAllKeys());
      database.close();
      return keys.some((key) => key.includes("/staged-"));
    });
  await page.evaluate(() => {
    // The file's second reading, which stores it, never ends.
    const { stream } = Blob.prototype;
    let readings = 0;
    Blob.prototype.stream = function () {
      return stream
        .call(this)
        .pipeThrough(new TransformStream(), { preventClose: ++readings === 2 });
    };
  });
  await startDrop(page, [["large.jsonl", logOf("x".repeat(10_000)).repeat(300)]]);
  await eventually(isStaging, true);
  await page.reload();
  await eventually(isStaging, false);
});

test("the demo's hub has what is typed in the page, and the page what the command imports", async (t) => {
  const [browser, command] = [await browserFor(t), fromRoot("target/debug/logkeel")];
  const env = { LOGKEEL_STORE: join(browser.folder, "hub"), PORT: "0" };
  const { url } = await serve(t, "node", ["scripts/serve.js", "www/dist", command], { env });
  const page = await openTab(t, { context: browser.context, url });
  await send(page, "On disk");
  await eventually(
    async () => (await run(command, ["tail", "chat"], { env }).catch(String)).includes("On disk"),
    true,
  );
  await press(page, "Stop");
  await run(command, ["import", "tests/logs/glued"], { env });
  await page.getByRole("link", { name: "Is the van loaded?" }).waitFor();

  await page.getByRole("button", { name: /^In step with/ }).click();
  await page.getByLabel("Token").fill("a-wrong-one");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: /refuses the token/ }).waitFor();
});

test("the page finds the demo's hub again after a restart, and says what both had changed meanwhile", async (t) => {
  const [browser, command] = [await browserFor(t), fromRoot("target/debug/logkeel")];
  const env = { LOGKEEL_STORE: join(browser.folder, "hub"), PORT: "0" };
  const start = () => serve(t, "node", ["scripts/serve.js", "www/dist", command], { env });
  const rename = (title) => run(command, ["set", "chat", JSON.stringify({ title })], { env });
  await rename("First");
  const { url, stop } = await start();
  const page = await openTab(t, { context: browser.context, url });
  await has(page, "h1", ["First"]);

  await stop();
  await page.getByRole("button", { name: /^Can't reach/ }).waitFor();
  await rename("By the command");
  await press(page, "Rename or tag");
  await page.getByLabel("Title").fill("By the page");
  await page.keyboard.press("Enter");
  await has(page, "h1", ["By the page"]);
  env.PORT = new URL(url).port;
  await start();
  await has(page, "h1", ["By the command"]);
  await has(page, ".notice span", [
    `Another device changed chat too. Its title replaced this one's: "By the page".`,
  ]);
});
