// A real Chromium with a profile on disk, and the app and the package served to it on loopback.

import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import sirv from "sirv";
import { fromRoot } from "../root.js";

const { args } = JSON.parse(readFileSync(fromRoot("bindings/web/webdriver.json")))[
  "goog:chromeOptions"
];
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();

export const launchOptions = { executablePath, args };

export class Browser {
  /** Holds the profile, and whatever else a test needs on disk. */
  folder = mkdtempSync(join(tmpdir(), "logkeel-"));
  /** Exceptions that no page code caught. */
  uncaught = [];
  context;
  url;
  #server;
  #served = new Map();

  #extension;

  /** It serves `root` instead of the app, and loads the folder `extension`, if they are given. */
  static async start({ root = fromRoot("www/dist"), extension } = {}) {
    const browser = new Browser();
    browser.#extension = extension;
    const files = sirv(root, { dev: true });
    const packaged = sirv(fromRoot("bindings/web/dist"), { dev: true });
    browser.serve("/blank", "<!doctype html>");
    browser.#server = createServer((request, response) => {
      const { body, headers } = browser.#served.get(request.url) ?? {};
      const inPackage = /^\/logkeel(\/.*)/.exec(request.url)?.[1];
      if (body !== undefined)
        response.writeHead(200, { "content-type": "text/html", ...headers }).end(body);
      else
        files(request, response, () =>
          packaged(Object.assign(request, { url: inPackage ?? "/absent" }), response),
        );
    });
    // It tells us the ID of the browser's process, which the driver doesn't.
    const script = `#!/bin/sh\necho $$ >"$0.pid"\nexec "${executablePath}" "$@"\n`;
    writeFileSync(join(browser.folder, "launch"), script, { mode: 0o755 });
    await once(browser.#server.listen(0, "127.0.0.1").unref(), "listening");
    browser.url = `http://127.0.0.1:${browser.#server.address().port}`;
    await browser.#launch();
    return browser;
  }

  async #launch() {
    this.context = await chromium.launchPersistentContext(join(this.folder, "profile"), {
      executablePath: join(this.folder, "launch"),
      args: this.#extension ? [...args, `--load-extension=${this.#extension}`] : args,
      ignoreDefaultArgs: ["--disable-back-forward-cache", "--disable-extensions"],
    });
    this.context.on("weberror", (error) => this.uncaught.push(error.error()));
  }

  /** Ends the browser's process, and starts another on the same profile. */
  async restart() {
    await this.context.close();
    await this.#launch();
  }

  /** The same, by SIGKILL to the browser and all its processes at once. */
  async killAndRestart() {
    const closed = once(this.context, "close");
    process.kill(-readFileSync(join(this.folder, "launch.pid"), "utf8"), "SIGKILL");
    await closed;
    await this.#launch();
  }

  serve(path, body, headers = {}) {
    this.#served.set(path, { body, headers });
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
export async function browserFor(test, options) {
  const browser = await Browser.start(options);
  test.after(() => browser.stop());
  return browser;
}
