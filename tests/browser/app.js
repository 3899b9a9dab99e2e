// The app, as its user sees it.

import assert from "node:assert/strict";
import { eventually } from "../processes.js";
import { browserFor } from "./browser.js";

/** A tab of the app. A breach of its content security policy fails the test. */
export async function openTab(t, browser, hash = "") {
  const [page, breaches] = [await browser.context.newPage(), []];
  page.on(
    "console",
    (message) => /Content Security|Trusted/.test(message.text()) && breaches.push(message.text()),
  );
  t.after(() => assert.deepEqual(breaches, []));
  await page.goto(`${browser.url}/${hash}`);
  await page.getByLabel("Message").waitFor();
  return page;
}

/** `fill` runs first, in a page that has the app's store as `store`. */
export async function openApp(t, fill, hash) {
  const browser = await browserFor(t);
  if (fill) {
    const page = await browser.blankPage();
    await page.evaluate(
      async () =>
        void (window.store = await logkeel.openStore("logkeel-app", { durability: "relaxed" })),
    );
    await page.evaluate(fill);
    await page.close();
  }
  return [await openTab(t, browser, hash), browser];
}

export const ANSWERS = ".block .prose";

export const untilAnswered = (page) => page.getByRole("button", { name: "Send" }).waitFor();
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const conversation = (page) => page.getByRole("region", { name: "Conversation" });

/** Waits until the elements have these texts. */
export const has = (page, selector, texts) =>
  eventually(() => page.locator(selector).allTextContents(), texts);

/** Presses one of the actions of the message that has this text. */
export async function act(page, text, name) {
  const block = page.locator(".block", { hasText: text });
  await block.hover();
  await block.getByRole("button", { name }).click();
}

export async function send(page, text) {
  await page.getByLabel("Message").fill(text);
  await page.keyboard.press("Enter");
}

/** Drops a file on the page, and waits for the outcome. */
export async function drop(page, name, text) {
  await startDrop(page, [[name, text]]);
  const outcome = page.locator(".notice", { hasText: `${name}:` });
  await outcome.waitFor();
  return outcome.locator("span").textContent();
}

/** Drops files, each a name with its text or bytes. */
export async function startDrop(page, files) {
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const [name, content] of files) transfer.items.add(new File([content], name));
    return transfer;
  }, files);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}
