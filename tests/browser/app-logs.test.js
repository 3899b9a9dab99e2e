// Other programs' logs in the app. The command's tests read the same ones.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { zipSync } from "fflate";
import { eventually } from "../processes.js";
import { fromRoot } from "../root.js";
import { conversation, drop, has, openApp, startDrop } from "./app.js";

const bytesOf = (file) => new Uint8Array(readFileSync(fromRoot(`tests/logs/${file}`)));
const CASES = JSON.parse(readFileSync(fromRoot("tests/logs/expected.json")));

async function dropAll(page, files) {
  await startDrop(page, files);
  await page.locator(".notice", { hasText: /: \d|came in/ }).waitFor();
}

async function isShown(page, { files, prompts, once, twice = [], results = [], never = [] }) {
  await conversation(page).getByText(once.at(-1)).waitFor();
  const folded = await conversation(page).textContent();
  const context = `${files}: ${folded}`;
  for (const text of once) assert.equal(folded.split(text).length, 2, `${text} in ${context}`);
  for (const text of twice) assert.equal(folded.split(text).length, 3, `${text} in ${context}`);
  const places = once.map((text) => folded.indexOf(text));
  assert.deepEqual(
    places,
    places.toSorted((a, b) => a - b),
    context,
  );
  if (prompts) await has(page, ".user .plain", prompts);
  for (const text of results)
    assert.ok(!folded.includes(text), `${text} is not folded in ${context}`);

  await page.locator("summary").evaluateAll((all) => all.forEach((summary) => summary.click()));
  for (const text of results) await page.locator(".output", { hasText: text }).waitFor();
  const unfolded = await conversation(page).textContent();
  for (const text of never) assert.ok(!unfolded.includes(text), `${text} in ${files}: ${unfolded}`);
}

test("each log reads as it does in a terminal, and nothing leaves the browser", async (t) => {
  const [page, browser] = await openApp(t);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  for (const expected of CASES) {
    await t.test(`${expected.files} ${expected.session ?? ""}`, async () => {
      await page.goto(browser.url + "/");
      await page.getByLabel("Message").waitFor();
      await dropAll(
        page,
        expected.files.map((file) => [basename(file), bytesOf(file)]),
      );
      const link = page.locator(`.sessions a[href*="${expected.session ?? "#"}"]`).first();
      await link.click();
      if (expected.title) await has(page, "h1", [expected.title]);
      await isShown(page, expected);
      for (const [phrase, count] of Object.entries(expected.hits ?? {})) {
        await page.getByLabel("Search").fill(`"${phrase}"`);
        await page.locator(".sessions .note", { hasText: "result" }).waitFor();
        assert.equal(await page.locator(".sessions a").count(), count, phrase);
      }
    });
    await emptyStore(browser);
  }
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(browser.url)),
    [],
  );
});

async function emptyStore(browser) {
  const page = await browser.blankPage();
  await page.evaluate(async () => {
    const store = await logkeel.openStore("logkeel-app");
    for (const { id } of (await store.list()).items) await store.session(id).delete();
  });
  await page.close();
}

test("subagents are listed under their parent, which leads to them", async (t) => {
  const [page] = await openApp(t);
  const { files } = CASES.find(({ session }) => session === "0801");
  await dropAll(
    page,
    files.map((file) => [basename(file), bytesOf(file)]),
  );
  await has(page, ".sessions li:first-child b", ["Find the oldest recipe."]);
  await eventually(() => page.locator(".sessions .subagent").count(), 2);
  await page.locator(".sessions a").first().click();
  await page.getByRole("link", { name: "The subagent's session" }).click();
  await page.waitForURL("**/#agent-a1f0");
});

test("a zipped download gives a session for each chat, and one that is cut short says so", async (t) => {
  const [page] = await openApp(t);
  const zip = zipSync({
    "users.json": Buffer.from("[]"),
    "conversations.json": bytesOf("chatgpt/conversations.json"),
  });
  assert.equal(await drop(page, "chats.zip", zip), "chats.zip: 2 chats.");
  await eventually(
    async () => (await page.locator(".sessions b").allTextContents()).sort(),
    ["Dough by weight", "Feeding a starter"],
  );
  assert.match(
    await drop(page, "cut.zip", zip.slice(0, 400)),
    /cut short|invalid zip|unexpected EOF/,
  );
  assert.match(
    await drop(page, "other.zip", zipSync({ a: Buffer.from("1") })),
    /no conversations.json/,
  );
});
