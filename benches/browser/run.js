// Runs page.js in a real browser with a profile on disk, and prints its results as JSON Lines.
//
// node benches/browser/run.js chromium|firefox [part of a row's name…]

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const [place, ...rows] = process.argv.slice(2);
const {
  CHROMIUM = "chromium",
  FIREFOX = "firefox-esr",
  LOGKEEL_SESSION,
  WITHOUT = "",
} = process.env;

const words = readFileSync(fromRoot("benches/answer.txt"), "utf8").split(/(?<=[ \n])/);
const workloads = [
  { name: "tokens", events: words.map((delta) => ({ type: "assistant_text", delta })) },
];
if (LOGKEEL_SESSION) {
  const lines = readFileSync(LOGKEEL_SESSION, "utf8").trim().split("\n");
  workloads.push({ name: "session", events: lines.map((line) => JSON.parse(line)), isLarge: true });
}

const pages = {
  "/": '<!doctype html><body><script type="module" src="/page.js"></script>',
  "/frame":
    '<!doctype html><script type="module">import * as all from "/contenders.js"; self.contenders = all</script>',
  "/settings": JSON.stringify({ workloads, rows, without: WITHOUT.split(",") }),
};
const folders = Object.entries({
  "/logkeel": "bindings/web/dist",
  "/dexie": "node_modules/dexie/dist",
  "/sqlite": "node_modules/@sqlite.org/sqlite-wasm/dist",
  "": "benches/browser",
}).map(([prefix, folder]) => [prefix, sirv(fromRoot(folder), { maxAge: 3600 })]);

const server = createServer(async (request, response) => {
  // Isolation gives the page a fine clock. No contender needs it.
  response.setHeader("cross-origin-opener-policy", "same-origin");
  response.setHeader("cross-origin-embedder-policy", "require-corp");
  if (request.url === "/result") {
    const result = JSON.parse(await text(request));
    response.end();
    if (result.isDone || result.failure) server.emit("ended", result.failure);
    else console.log(JSON.stringify({ place, ...result }));
  } else if (request.url in pages) {
    response.setHeader("content-type", "text/html").end(pages[request.url]);
  } else {
    const [prefix, serve] = folders.find(([prefix]) => request.url.startsWith(`${prefix}/`));
    request.url = request.url.slice(prefix.length);
    serve(request, response);
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");

// Not the system's temporary folder, which may be in memory.
const profile = mkdtempSync(fromRoot("target/profile-"));
const { args } = JSON.parse(readFileSync(fromRoot("bindings/web/webdriver.json")))[
  "goog:chromeOptions"
];
const [program, ...options] =
  place === "firefox"
    ? [FIREFOX, "--no-remote", "--profile", profile]
    : [
        CHROMIUM,
        ...args,
        `--user-data-dir=${profile}`,
        ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
      ];
const url = `http://127.0.0.1:${server.address().port}/`;
const browser = spawn(program, ["--headless", ...options, url], { stdio: "ignore" });
const exited = once(browser, "exit");
const [failure] = await Promise.race([
  once(server, "ended"),
  exited.then(() => ["the browser ended"]),
]);
browser.kill();
await exited;
server.closeAllConnections();
server.close();
// Its other processes may still be writing.
await rm(profile, { recursive: true, maxRetries: 10 });
if (failure) throw new Error(failure);
