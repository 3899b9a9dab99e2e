import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, promisify, stripVTControlCharacters } from "node:util";
import { fromRoot } from "./root.js";

const optionsOf = ({ cwd = fromRoot(""), env }) => ({ cwd, env: { ...process.env, ...env } });

/** The runner's own `after` would belong to the running test, and remove a folder before that test's store has closed. */
const cleanUps = [];
const atExit = { after: (cleanUp) => cleanUps.push(cleanUp) };
process.on("exit", () => cleanUps.forEach((cleanUp) => cleanUp()));

/** A folder that goes with the test, or else with the file of tests. */
export function temporaryFolder(test = atExit) {
  const folder = mkdtempSync(join(tmpdir(), "logkeel-"));
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs a command to its end, and gives its output. */
export async function run(command, args, options = {}) {
  try {
    return (
      await promisify(execFile)(command, args, { ...optionsOf(options), maxBuffer: 64 << 20 })
    ).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Starts a server that stops with the test at the latest, and gives the URL that it prints. */
export function serve(test, command, args, options = {}) {
  const server = spawn(command, args, {
    ...optionsOf(options),
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(server, "exit");
  async function stop() {
    if (server.exitCode === null && server.signalCode === null)
      process.kill(-server.pid, "SIGKILL");
    await exit;
  }
  test.after(stop);
  return new Promise((resolve, reject) => {
    let output = "";
    exit.then(() => reject(new Error(`${command} ended: ${output}`)), reject);
    server.stdout.on("data", (data) => {
      output += stripVTControlCharacters(String(data));
      const [url] = output.match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/) ?? [];
      if (url) resolve({ url, stop });
    });
  });
}

/** Waits until `get` gives what is expected. */
export async function eventually(get, expected) {
  const deadline = Date.now() + 30_000;
  while (Date.now() < deadline) {
    if (isDeepStrictEqual(await get(), expected)) return;
    await sleep(20);
  }
  assert.deepEqual(await get(), expected);
}
