import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { eventually } from "../processes.js";
import { act, conversation, drop, has, openApp, openTab, press } from "./app.js";

const said = (text) => JSON.stringify({ type: "user_message", text });
const PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

test("text stays text, and only images that are stored are shown", async (t) => {
  const [page] = await openApp(t, async () => {
    const chat = store.session("chat");
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';
    const image = await chat.prepareAttachment(new Blob([svg], { type: "image/svg+xml" }));
    await chat.append({ type: "image", image }, { attachments: [image] });
  });
  const widths = () =>
    page.locator("img").evaluateAll((images) => images.map(({ naturalWidth }) => naturalWidth));
  await eventually(widths, [7]);

  const hostile = "<img src=x onerror=alert(1)> &amp; ![a](/remote.png) [b](javascript:alert(1))";
  const content = [
    { type: "text", text: hostile },
    { type: "image", data: PIXEL, mimeType: "image/gif" },
    { type: "image_url", image_url: { url: "/remote.png" } },
  ];
  await drop(
    page,
    "<b>.jsonl",
    `${said(hostile)}\n${JSON.stringify({ role: "assistant", content })}\n`,
  );
  await has(page, ".user .plain", [hostile]);
  await has(page, ".prose", ["<img src=x onerror=alert(1)> & ![a](/remote.png) b"]);
  assert.equal(await page.getAttribute(".prose a", "href"), "");
  await eventually(widths, [1]);
});

test("another tab's new title shows on a session that is not the latest", async (t) => {
  const fill = async () => {
    await store.session("old").append(1, { ts: 1 });
    await store.session("new").append(2);
  };
  const [page, browser] = await openApp(t, fill, "#old");
  await has(page, "h1", ["old"]);
  const other = await browser.blankPage();
  await other.evaluate(async () => {
    const store = await logkeel.openStore("logkeel-app");
    await store.session("old").update({ info: { title: "Renamed" } });
  });
  await has(page, "h1", ["Renamed"]);
});

test("damage is shown in its place, and a file that is no log is refused", async (t) => {
  const [page] = await openApp(t);
  const outcome = await drop(
    page,
    "run.jsonl",
    `${said("one")}\n\n{broken\n${said("two")}\n{"type":"us`,
  );
  assert.equal(outcome, "run.jsonl: 2 records, and 2 damaged lines left out.");
  await page.reload();
  await conversation(page).getByText("two").waitFor();
  const [one, bad, two, torn] = await page.locator(".plain, .damage").allTextContents();
  assert.deepEqual([one, two], ["one", "two"]);
  assert.match(`${bad} | ${torn}`, /line 3.* \| .*middle of a line/);

  assert.match(await drop(page, "notes.txt", "plain text\n"), /line 1/);
  assert.match(await drop(page, "cut.jsonl", '{"archive":"log'), /the archive is cut short/);
  await has(page, ".sessions b", ["one"]);
});

test("rename, tag, fork, rewind, export, delete and import, seen live in a second tab", async (t) => {
  const [page, browser] = await openApp(t);
  await drop(page, "run.jsonl", ["one", "two", "three"].map(said).join("\n"));
  const other = await openTab(t, browser, "#run");
  await press(page, "Rename or tag");
  await page.getByLabel("Title").fill("Counting");
  await page.getByLabel("Tags").fill("maths, easy");
  await page.keyboard.press("Enter");
  await has(other, "h1", ["Counting"]);

  await act(page, "two", "Rewind to here");
  await press(page, "Rewind");
  await has(other, ".plain", ["one", "two"]);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
  await act(page, "one", "Fork here");
  await has(page, "h1, .plain", ["Fork of Counting", "one"]);

  await press(other, "Delete");
  await other.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await has(page, ".sessions b", ["Fork of Counting"]);
  await drop(page, "back.jsonl", readFileSync(await download.path(), "utf8"));
  await has(page, "h1, .plain", ["Counting", "one", "two"]);
  await press(page, "Raw");
  await has(page, ".raw .code", ["one", "two"].map(said));
  assert.match(await page.locator(".raw header code").last().textContent(), /^2-[0-9a-f]{8}$/);

  await page.getByLabel("Search").fill("#maths");
  await eventually(() => page.locator(".sessions a").count(), 2);
  await page.getByLabel("Search").fill("#none");
  await page.getByText("No sessions with that tag").waitFor();
  assert.match(await page.textContent("nav footer"), /of .* used/);
});

test("100,000 records open at their end and page both ways in a small page, and a search leads into them", async (t) => {
  const [page] = await openApp(t, () =>
    store.session("chat").appendAll(
      Array.from({ length: 100_000 }, (_, n) => ({
        type: "user_message",
        text: `line ${n + 1}.`,
      })),
    ),
  );
  const top = () =>
    conversation(page).evaluate((view) => {
      const first = [...view.querySelectorAll(".block")].find(
        (block) => block.offsetTop >= view.scrollTop,
      );
      return Number(first?.querySelector(".plain").textContent.match(/\d+/)[0]);
    });
  const scroll = (by) =>
    conversation(page).evaluate(async (view, by) => {
      view.scrollTop += by;
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    }, by);
  await page.getByText("line 100000.").waitFor();
  let last = await top();
  assert.ok(last > 99_980);
  for (const by of [...Array(80).fill(-600), ...Array(40).fill(600)]) {
    await scroll(by);
    const now = await top();
    assert.ok(
      Math.abs(now - last) < 12 && (now - last) * by >= 0,
      `it jumped from ${last} to ${now}`,
    );
    last = now;
  }
  assert.ok(last < 99_800 && (await page.locator(".block").count()) <= 300);

  await page.keyboard.press("Control+k");
  await page.keyboard.type("line 50000.");
  await page.locator(".sessions a").waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await has(page, ".target .plain", ["line 50000."]);
  await eventually(async () => Math.abs((await top()) - 50_000) <= 2, true);
  await press(page, "Go to the end");
  await eventually(async () => (await top()) > 99_980, true);

  await page.keyboard.press("Escape");
  const end = await top();
  await page.keyboard.press("PageUp");
  await eventually(async () => (await top()) < end, true);
  await press(page, "Go to the start");
  await eventually(top, 1);
  await conversation(page).press("End");
  await eventually(async () => (await top()) > 99_980, true);
});

test("a search unfolds its match and shows it, an edit is a diff, and no cut parts a call from its result", async (t) => {
  const [page] = await openApp(t, async () => {
    const input = { path: "menu", oldText: "rye\nspelt", newText: "rye\nemmer" };
    const calls = [
      { type: "tool_use", id: "1", name: "edit", input },
      { type: "tool_use", id: "2", name: "read", input: {} },
    ];
    await store.session("chat").appendAll([
      { role: "assistant", content: [{ type: "text", text: "Looking." }, ...calls] },
      { role: "tool", tool_call_id: "1", content: "done" },
      { role: "tool", tool_call_id: "2", content: `${"hay\n".repeat(9000)}a Needle (1)\nhay` },
      { role: "assistant", content: "Found." },
    ]);
    await store.session("saved").update({ documents: { snapshot: { value: { step: 7 } } } });
  });
  await has(page, "summary small", ["+1 −1", "9,002 lines"]);
  await has(page, ".block:has(.cuts) .prose", ["Found."]);
  await page.getByText("menu").click();
  await has(page, ".changes pre", ["  rye", "- spelt", "+ emmer"]);

  await page.getByLabel("Search").fill("needle (");
  await has(page, ".sessions :is(.note, mark)", ["1 result", "Needle ("]);
  await page.locator(".sessions a").click();
  const isOnTop = (mark) => {
    const { x, y } = mark.getBoundingClientRect();
    return document.elementFromPoint(x + 3, y + 3) === mark;
  };
  await eventually(() => page.locator(".target mark").evaluate(isOnTop), true);

  await page.getByLabel("Search").fill("oun");
  await has(page, ".prose mark", ["oun"]);

  await page.evaluate(() => (location.hash = "saved"));
  await page.getByText("snapshot").click();
  await page.getByText('"step": 7').waitFor();
});

test("the list reaches the last of 2,000 sessions, and fits a phone", async (t) => {
  const [page] = await openApp(t, async () => {
    for (let n = 1; n <= 2000; n++)
      await store.session(`s${n}`).append({ n: "x".repeat(500) }, { ts: n });
  });
  await page.setViewportSize({ width: 360, height: 700 });
  await press(page, "Sessions");
  await eventually(() => page.locator(".sessions a").count(), 60);
  const scrolled = () =>
    page.locator(".sessions").evaluate((list) => {
      list.scrollTop = list.scrollHeight;
      return list.querySelector("li:last-child b").textContent;
    });
  await eventually(scrolled, "s1");
  await page.locator('a[href="#s1"]').click();
  await conversation(page).getByText("xxx").waitFor();
  assert.ok(await page.getByRole("navigation").isHidden());
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("a dialog stays in view when the screen turns narrow, and blocked storage is explained", async (t) => {
  const [page] = await openApp(t);
  await press(page, "Sync with a hub");
  await page.setViewportSize({ width: 320, height: 600 });
  await press(page, "Cancel");

  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("denied", "SecurityError");
    };
  });
  await page.reload();
  await page.getByRole("alert").getByText("lets this site keep data").waitFor();
});
