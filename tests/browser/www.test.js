// The page, as its user sees it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { browserFor } from "./browser.js";

async function openApp(t) {
  const browser = await browserFor(t);
  const page = await browser.context.newPage();
  await page.goto(browser.url);
  await page.getByText("no records yet").waitFor();
  return page;
}

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

const events = (page) => page.locator("#records pre").allTextContents();

test("a message survives a reload, as text, until it is deleted", async (t) => {
  const page = await openApp(t);
  const text = "<img src=x onerror=alert(1)>";
  await page.getByLabel("Message").fill(text);
  await page.keyboard.press("Enter");
  await page.getByText("1 record").waitFor();

  await page.reload();
  await page.getByText("1 record").waitFor();
  assert.deepEqual(await events(page), [JSON.stringify({ type: "user_message", text })]);
  assert.equal(await page.locator("img").count(), 0);

  page.once("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByText("no records yet").waitFor();
  assert.equal(await page.locator("#sessions li").count(), 0);
});

test("a dropped file opens at its end, pages upward and survives a reload", async (t) => {
  const page = await openApp(t);
  const lines = Array.from({ length: 70 }, (_, n) => `{"n":${n}.0}`);
  await drop(page, "run.jsonl", lines.join("\n"));
  await page.getByRole("heading", { name: "run" }).waitFor();
  assert.deepEqual(await events(page), lines.slice(20));

  await page.reload();
  const older = page.getByRole("button", { name: "Show older" });
  await older.click();
  await older.waitFor({ state: "hidden" });
  assert.deepEqual(await events(page), lines);

  await drop(page, "run.jsonl", "1\n");
  await page.getByRole("heading", { name: "run-2" }).waitFor();
  await drop(page, "my notes.jsonl", "1\nplain text\n");
  await page.getByRole("alert").getByText("line 2").waitFor();
  assert.equal(await page.locator("#sessions li").count(), 2);
});
