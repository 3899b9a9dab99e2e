// Dropping 200 logs on the app, beside one log of their total size. It prints JSON Lines.

import { mkdirSync, writeFileSync } from "node:fs";
import { Browser } from "../../tests/browser/browser.js";
import { compare, eventsOf, withPath } from "../node/rig.js";
import { timed } from "./timing.js";

const LOGS = 200;
const log = eventsOf(200)
  .map((event) => `${JSON.stringify(event)}\n`)
  .join("");

const dropping = (files) => async () => {
  const browser = await Browser.start();
  try {
    const page = await browser.context.newPage();
    await page.goto(browser.url);
    await page.waitForLoadState("networkidle");
    return await timed(async () => {
      await page.locator("input[type=file]").first().setInputFiles(files);
      await page
        .locator(".notice:not(.error)", { hasText: /records|came in/ })
        .waitFor({ timeout: 300_000 });
    });
  } finally {
    await browser.stop();
  }
};

await withPath(async (folder) => {
  mkdirSync(folder);
  const [many, one] = [
    Array.from({ length: LOGS }, (_, n) => `${folder}/${n}.jsonl`),
    `${folder}/all.jsonl`,
  ];
  for (const file of many) writeFileSync(file, log);
  writeFileSync(one, log.repeat(LOGS));
  const megabytes = Math.round((LOGS * log.length) / 1e6);
  await compare(`dropping ${LOGS} logs on the app, ${megabytes} MB in all`, 1, {
    logkeel: dropping(many),
    "one log": dropping([one]),
  });
});
