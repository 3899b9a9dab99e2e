// A real Chromium with a profile on disk, and www served to it on loopback.

import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const { args } = JSON.parse(readFileSync(fromRoot("bindings/web/webdriver.json")))[
  "goog:chromeOptions"
];
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();

export class Browser {
  /** Holds the profile, and whatever else a test needs on disk. */
  folder = mkdtempSync(join(tmpdir(), "logkeel-"));
  /** Exceptions that no page code caught. */
  uncaught = [];
  context;
  url;
  #server;

  static async start() {
    const browser = new Browser();
    const files = sirv(fromRoot("www"), { dev: true });
    browser.#server = createServer((request, response) =>
      request.url === "/blank"
        ? response.setHeader("content-type", "text/html").end("<!doctype html>")
        : files(request, response),
    );
    await once(browser.#server.listen(0, "127.0.0.1").unref(), "listening");
    browser.url = `http://127.0.0.1:${browser.#server.address().port}`;
    await browser.#launch();
    return browser;
  }

  async #launch() {
    this.context = await chromium.launchPersistentContext(join(this.folder, "profile"), {
      executablePath,
      args,
    });
    this.context.on("weberror", (error) => this.uncaught.push(error.error()));
  }

  /** Ends the browser's process, and starts another on the same profile. */
  async restart() {
    await this.context.close();
    await this.#launch();
  }

  /** A page with the package as `logkeel`, and `codeOf(work)` to tell how some work fails. */
  async blankPage(reloaded) {
    const page = reloaded ?? (await this.context.newPage());
    await (reloaded ? page.reload() : page.goto(`${this.url}/blank`));
    await page.evaluate(async () => {
      window.logkeel = await import("/logkeel/index.js");
      window.codeOf = async (work) => {
        try {
          await work();
          return "no error";
        } catch (error) {
          return error instanceof logkeel.LogkeelError ? error.code : String(error);
        }
      };
    });
    return page;
  }

  async stop() {
    await this.context.close();
    this.#server.close();
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
    if (this.uncaught.length > 0) throw this.uncaught[0];
  }
}

/** Starts a browser that stops with the test. */
export async function browserFor(test) {
  const browser = await Browser.start();
  test.after(() => browser.stop());
  return browser;
}
