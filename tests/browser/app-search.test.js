// Finding things in the app, and keeping one's place.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../processes.js";
import { fromRoot } from "../root.js";
import { conversation, drop, has, openApp, openTab, press } from "./app.js";

const fill = async () => {
  const said = (text) => ({ type: "user_message", text });
  await store
    .session("chat")
    .appendAll(Array.from({ length: 250 }, (_, n) => said(`loaf ${n + 1}.`)));
  await store
    .session("code")
    .update({ events: [said("#include <stdio.h>")], info: { tags: ["Work"] } });
};
const isInView = (page, text) =>
  eventually(
    () =>
      conversation(page).evaluate((view, text) => {
        const block = [...view.querySelectorAll(".block")].find((one) =>
          one.textContent.includes(text),
        );
        return (
          block?.offsetTop + 50 > view.scrollTop &&
          block.offsetTop < view.scrollTop + view.clientHeight
        );
      }, text),
    true,
  );

test("a hit leads to its message each time, also one that was taken back", async (t) => {
  const [page] = await openApp(t, fill);
  await page.getByLabel("Search").fill('"loaf 120."');
  for (let time = 0; time < 2; time++) {
    await page.getByLabel("Matches").getByRole("link").click();
    await has(page, ".target .plain", ["loaf 120."]);
    await isInView(page, "loaf 120.");
    await press(page, "Go to the end");
    await isInView(page, "loaf 250.");
  }
  await drop(page, "tree.jsonl", readFileSync(fromRoot("tests/logs/claude-tree.jsonl"), "utf8"));
  await page.getByLabel("Search").fill("abandoned");
  await page.getByLabel("Matches").getByRole("link").first().click();
  await has(page, ".target mark", ["abandoned"]);
  await conversation(page).getByText("This was taken back").waitFor();
});

test("a # finds tags in any case and text, and hits come a hundred at a time", async (t) => {
  const [page] = await openApp(t, fill);
  await page.getByLabel("Search").fill("#include");
  await has(page, ".snippet", ["#include <stdio.h>"]);
  await page.getByLabel("Search").fill("#work");
  await has(page, ".sessions b", ["code"]);
  await page.getByLabel("Search").fill("loaf");
  for (const count of [100, 200]) {
    await page.getByText(`The first ${count} results`).waitFor();
    await press(page, "Show more");
  }
  await page.getByText("250 results").waitFor();
});

test("a deleted session leaves the results, and a rename in another tab doesn't bring it back", async (t) => {
  const [page, browser] = await openApp(t, fill, "#code");
  const other = await openTab(t, browser, "#code");
  await press(other, "Rename or tag");
  await other.getByLabel("Title").fill("Back again");
  const save = await other.getByRole("dialog").locator("form").elementHandle();
  await page.getByLabel("Search").fill("stdio");
  await page.getByText("1 result").waitFor();
  // It saves before the tab has heard of the deletion, which would close the dialog.
  await other.evaluate(async (form) => {
    await (
      await (await import("/logkeel/index.js")).openStore("logkeel-app")
    )
      .session("code")
      .delete();
    form.requestSubmit();
  }, save);
  await page.getByText("0 results").waitFor();
  await other.getByRole("alert").getByText("has been deleted").waitFor();
  await has(other, ".sessions b", ["chat"]);
});

test("Raw and back keeps the place", async (t) => {
  const [page] = await openApp(t, fill);
  await conversation(page)
    .getByText("loaf 220.")
    .evaluate((text) => text.parentElement.scrollIntoView());
  await page.getByRole("button", { name: "Go to the end" }).waitFor();
  for (const raw of [1, 0, 1, 0]) {
    await press(page, "Raw");
    await eventually(() => page.locator(".raw.target").count(), raw);
    await isInView(page, "loaf 220.");
  }
  assert.match(await page.textContent(".target"), /loaf 2(19|20)\./);
});
