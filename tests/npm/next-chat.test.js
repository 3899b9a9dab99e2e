// The example in Next.js, in a real browser, on two server processes and one PostgreSQL.

import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { browserFor } from "../browser/browser.js";
import { startServer } from "../node/places.js";
import { temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";
import { eventually, inApp, run, serve, toolOfApp } from "./consumer.js";

const { openStore } = await toolOfApp("logkeel-node");
const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

const button = (page, name) => page.getByRole("button", { name, exact: true });
const texts = (page) => page.locator("article .content").allTextContents();
const lastText = async (page) => (await texts(page)).at(-1) ?? "";
const isIdle = (page) => eventually(() => button(page, "Stop").count(), 0);
const endsWith = (page, end) => eventually(async () => (await lastText(page)).endsWith(end), true);
const titles = (page) => page.locator("nav li a").allTextContents();

async function say(page, words) {
  await page.getByLabel("Message", { exact: true }).fill(words);
  await button(page, "Send").click();
}

async function exchange(page, words, end = `You said: ${words}`) {
  await say(page, words);
  await endsWith(page, end);
  await isIdle(page);
}

async function startStory(page) {
  await say(page, "A story, please");
  await eventually(async () => (await lastText(page)).includes("wrote it all down"), true);
}

test("the manual shows the example's storage code, which fits on a screen", () => {
  const files = ["store.ts", "api/chat/[[...path]]/route.ts", "chat/[id]/hook.ts"];
  const code = files.map((file) =>
    readFileSync(fromRoot(`examples/next-chat/app/${file}`), "utf8"),
  );
  const manual = readFileSync(fromRoot("docs/frameworks.md"), "utf8");
  for (const text of code) assert.ok(manual.includes(text), text);
  assert.ok(code.join("").split("\n").length <= 40);
});

test("the example in Next.js", async (t) => {
  rmSync(inApp("out/next-chat/app"), { recursive: true, force: true });
  cpSync(fromRoot("examples/next-chat"), inApp("out/next-chat"), { recursive: true });
  await run("next", ["build", "out/next-chat"]);
  const env = { LOGKEEL_STORE: (await startServer("postgres", t)).url };
  const start = (port = "0") =>
    serve(t, "next", ["start", "out/next-chat", "--hostname", "127.0.0.1", "--port", port], {
      env,
    });
  // Cookies ignore the port, so one user reaches both.
  const [first, second] = await Promise.all([start(), start()]);
  const { context } = await browserFor(t);
  const [page, other] = [await context.newPage(), await context.newPage()];
  const path = () => new URL(page.url()).pathname;
  const newChat = async () => {
    await page.goto(first.url);
    await page.getByText("Say anything").waitFor();
  };
  const stored = async () => {
    const store = await openStore(env.LOGKEEL_STORE);
    t.after(() => store.close());
    return store.namespace((await context.cookies())[0].value).session(path().split("/").at(-1));
  };

  await t.test("a chat gets a title, a total and a place in the list", async () => {
    await newChat();
    await exchange(page, "<b>Hi</b>");
    await eventually(() => titles(page), ["<b>Hi</b>"]);
    await other.goto(second.url + path());
    await eventually(() => texts(other), await texts(page));
    assert.match(await other.locator("header").textContent(), /^<b>Hi<\/b>\d+ tokens$/);
  });

  await t.test("a regenerated answer and an edited question are alternatives", async () => {
    const versions = (tab) => tab.locator(".alternatives").allTextContents();
    await exchange(page, "Second");
    const before = await texts(page);
    await button(page, "Regenerate").first().click();
    await eventually(() => versions(page), ["‹2/2›"]);
    assert.equal((await texts(page)).length, 2);
    await button(page, "Previous version").click();
    await eventually(() => texts(page), before);
    await button(page, "Edit").last().click();
    await page.getByLabel("Edited message").fill("Third");
    await button(page, "Save").click();
    await eventually(() => versions(page), ["‹1/2›", "‹2/2›"]);
    await other.reload();
    await endsWith(other, "You said: Third");
    await button(other, "Previous version").last().click();
    await eventually(() => texts(other), before);
  });

  await t.test("a file is stored once, outside the log, and either process serves it", async () => {
    await newChat();
    for (const name of ["dot.png", "same.png"]) {
      const file = { name, mimeType: "image/png", buffer: PIXEL };
      await page.locator("input[type=file]").setInputFiles(file);
      await button(page, `${name} ×`).waitFor();
      await exchange(page, "Look", `I got ${name}.`);
    }
    await other.goto(second.url + path());
    const widths = () =>
      other.locator("article img").evaluateAll((all) => all.map((one) => one.naturalWidth));
    await eventually(widths, [1, 1]);
    const chat = await stored();
    assert.equal((await chat.attachments()).length, 1);
    assert.doesNotMatch(JSON.stringify(await chat.read()), /base64/);
  });

  await t.test(
    "a tool waits for its approval through a reload, and an ignored one is denied",
    async () => {
      await newChat();
      await say(page, "Write to ana@example.com");
      await button(page, "Approve").waitFor();
      await isIdle(page);
      await other.goto(second.url + path());
      await button(other, "Approve").click();
      await endsWith(other, "Sent to ana@example.com.It is sent.");
      await isIdle(other);
      await say(other, "And ben@example.com");
      await button(other, "Approve").waitFor();
      await exchange(other, "Never mind");
      await eventually(async () => (await texts(other))[3].endsWith("Denied."), true);
    },
  );

  await t.test("an answer goes on through a reload, and the other process follows it", async () => {
    await newChat();
    await startStory(page);
    await Promise.all([page.reload(), other.goto(second.url + path())]);
    for (const tab of [page, other]) await button(tab, "Stop").waitFor();
    for (const tab of [page, other]) await endsWith(tab, "The end.");
    const { records } = await (await stored()).read();
    for (const tab of [page, other]) await isIdle(tab);
    assert.deepEqual(await texts(page), await texts(other));
    assert.equal((await lastText(page)).match(/Once upon/g).length, 10);
    assert.ok(records.length <= 2);
  });

  await t.test("the other process stops it, and it can be continued", async () => {
    await startStory(page);
    await other.reload();
    await button(other, "Stop").click();
    for (const tab of [page, other]) await tab.getByText("Interrupted").waitFor();
    const partial = await lastText(page);
    await eventually(() => lastText(other), partial);
    assert.doesNotMatch(partial, /The end/);
    await button(page, "Continue").click();
    await eventually(() => lastText(page), `${partial}And that is all.`);
    await isIdle(page);
    assert.equal(await page.getByText("Interrupted").count(), 0);
  });

  await t.test("what a killed process had streamed is kept as interrupted", async () => {
    await startStory(page);
    await other.reload();
    await button(other, "Stop").waitFor();
    await first.stop();
    await other.getByText("Interrupted").waitFor();
    const partial = await lastText(other);
    assert.match(partial, /^Once upon a time/);
    await exchange(other, "Still there?");
    // The first page finds its server again by itself.
    await start(new URL(first.url).port);
    await eventually(() => texts(page), await texts(other));
    assert.equal((await texts(page)).at(-3), partial);
    await eventually(() => page.locator("main [role=alert]").count(), 0);
  });

  await t.test("a device's long chat comes by sync, and opens with its last turns", async () => {
    const [{ sync }, device] = [
      await toolOfApp("logkeel/sync"),
      await openStore(temporaryFolder(t)),
    ];
    const message = (id, role) => ({ id, role, parts: [{ type: "text", text: id }] });
    const turn = (_, n) => [message(`q${n}`, "user"), message(`a${n}`, "assistant")];
    await device.session("long").update({ turns: Array.from({ length: 50 }, turn) });
    const [{ name, value }] = await context.cookies();
    await sync(device, { url: `${second.url}/sync`, headers: { cookie: `${name}=${value}` } });
    await page.goto(`${first.url}/chat/long`);
    for (const oldest of ["q30", "q10"]) {
      await eventually(async () => (await texts(page))[0], oldest);
      await button(page, "Earlier messages").click();
    }
    await eventually(async () => (await texts(page)).length, 100);
    await exchange(page, "More");
    await eventually(() => page.locator("h1").textContent(), "q0");
    assert.equal((await texts(page)).length, 102);
  });

  await t.test("a chat can be deleted, and another visitor sees none", async () => {
    await eventually(async () => (await titles(page))[0], "q0");
    await page.getByLabel("More for q0").click();
    await button(page, "Delete").click();
    await eventually(async () => (await titles(page)).includes("q0"), false);
    await context.clearCookies();
    await other.reload();
    await other.getByText("Say anything").waitFor();
    assert.deepEqual(await titles(other), []);
  });
});
