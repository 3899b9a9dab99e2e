// Tabs that hold others up.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../processes.js";
import { browserFor, launchOptions } from "./browser.js";

/** A Chromium driven by its own protocol. Playwright keeps every page visible, so that none can be frozen. */
function bareBrowser(profile) {
  const flags = [
    "--headless",
    "--no-sandbox",
    "--remote-debugging-pipe",
    `--user-data-dir=${profile}`,
  ];
  const child = spawn(launchOptions.executablePath, [...launchOptions.args, ...flags], {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const [, , , requests, replies] = child.stdio;
  const resolvers = [];
  let partial = "";
  replies.setEncoding("utf8").on("data", (data) => {
    const texts = `${partial}${data}`.split("\0");
    partial = texts.pop();
    for (const reply of texts.map((text) => JSON.parse(text))) resolvers[reply.id]?.(reply);
  });
  async function call(method, params, sessionId) {
    requests.write(`${JSON.stringify({ id: resolvers.length, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((resolve) => resolvers.push(resolve));
    assert.ifError(error ?? result.exceptionDetails);
    return result;
  }
  return {
    async openTab(url) {
      const { targetId } = await call("Target.createTarget", {
        url: "about:blank",
        newWindow: true,
      });
      const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
      await call("Page.navigate", { url }, sessionId);
      return {
        evaluate: async (expression) =>
          (await call("Runtime.evaluate", { expression, awaitPromise: true }, sessionId)).result
            .value,
        become: (state) => call("Page.setWebLifecycleState", { state }, sessionId),
      };
    },
    async close() {
      void call("Browser.close");
      await once(child, "exit");
    },
  };
}

test("a tab that is frozen in mid-append holds up no other, and loses nothing", async (t) => {
  const { url, folder } = await browserFor(t);
  const browser = bareBrowser(join(folder, "bare"));
  try {
    const tabs = [await browser.openTab(`${url}/blank`), await browser.openTab(`${url}/blank`)];
    for (const [index, tab] of tabs.entries())
      await tab.evaluate(`import("/logkeel/index.js").then(async ({ openStore }) => {
        window.chat = (await openStore("test", { timeout: 600 })).session("chat-${index}");
        window.count = 0;
        window.writing = (async () => { for (; !window.isOver; count++) await chat.append(count); })();
      })`);
    const goesOn = async (tab) => {
      const count = await tab.evaluate("count");
      await eventually(() => tab.evaluate(`count > ${count + 5}`), true);
    };
    const [sleeper, other] = tabs;
    for (let round = 0; round < 8; round++) {
      await goesOn(sleeper);
      await sleeper.become("frozen");
      await sleep(50);
      await goesOn(other);
      await sleeper.become("active");
    }
    const isWhole = `(window.isOver = true) && writing.then(() => chat.read()).then(
      ({ records }) => records.length === count && records.every(({ event }, at) => event === at))`;
    assert.equal(await sleeper.evaluate(isWhole), true);
  } finally {
    await browser.close();
  }
});

test("a transaction that never ends fails others by their timeout, and they store nothing", async (t) => {
  const browser = await browserFor(t);
  const [page, hog] = [await browser.blankPage(), await browser.blankPage()];
  await page.evaluate(async () => {
    window.chat = (await logkeel.openStore("test", { timeout: 0.2 })).session("chat");
    await chat.append(1);
  });
  await hog.evaluate(async () => {
    const request = indexedDB.open("logkeel:test");
    await new Promise((resolve) => (request.onsuccess = resolve));
    const heads = request.result.transaction("heads", "readwrite").objectStore("heads");
    const spin = () => (heads.count().onsuccess = () => window.isOver || spin());
    await new Promise((resolve) => (heads.count().onsuccess = () => resolve(spin())));
  });
  const failure = await page.evaluate(() =>
    chat.append(2).catch(({ code, message }) => `${code}: ${message}`),
  );
  assert.match(failure, /^Timeout: .*0\.2 s for .*tab/);
  await hog.evaluate(() => (window.isOver = true));
  await eventually(
    () => page.evaluate(() => chat.read().then(({ records }) => records.length, String)),
    1,
  );
});
