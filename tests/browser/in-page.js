// One browser for a file of tests, each with a page and a store of its own.

import { after } from "node:test";
import { Browser } from "./browser.js";

export const browser = await Browser.start();
after(() => browser.stop());

/** Runs `work` in a new page, on a new store, with its session "chat". */
export async function inPage(t, work) {
  const page = await browser.blankPage();
  const handle = await page.evaluateHandle(async (name) => {
    const store = await logkeel.openStore(name);
    return { name, store, chat: store.session("chat") };
  }, t.name);
  return page.evaluate(work, handle).finally(() => page.close());
}
