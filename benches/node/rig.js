// What the benchmarks in Node share: their events, places for stores, and their output.
//
// Each takes parts of rows' names as arguments, to run only those rows.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { timesOf } from "../browser/timing.js";

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const { LOGKEEL_SESSION } = process.env;
const workload = LOGKEEL_SESSION ? "session" : "tokens";
const events = LOGKEEL_SESSION
  ? readFileSync(LOGKEEL_SESSION, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
  : readFileSync(fromRoot("benches/answer.txt"), "utf8")
      .split(/(?<=[ \n])/)
      .map((delta) => ({ type: "assistant_text", delta }));

export const eventsOf = (length) => Array.from({ length }, (_, n) => events[n % events.length]);

export const isWanted = (row) =>
  process.argv.length === 2 || process.argv.slice(2).some((part) => row.includes(part));

export const report = (result) => console.log(JSON.stringify({ workload, ...result }));

export async function compare(row, count, contenders) {
  if (isWanted(row)) report({ row, count, times: await timesOf(Object.entries(contenders)) });
}

/** Runs `work` with a path that is not in use. It is not in the system's temporary folder, which may be in memory. */
export async function withPath(work) {
  const folder = mkdtempSync(fromRoot("target/bench-"));
  try {
    return await work(join(folder, "store"));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs `work` with the URL of a new server. */
export async function withServer(kind, work) {
  const server = spawn(fromRoot("scripts/server"), [kind], { stdio: ["pipe", "pipe", "inherit"] });
  const [line] = await once(createInterface(server.stdout), "line");
  try {
    return await work(line.split(" ")[0]);
  } finally {
    await once((server.stdin.end(), server), "exit");
  }
}

/** Calls `measure` with the name of each wanted backend, and a function from a name to a new store's location. */
async function onEachBackend(measure) {
  for (const [backend, scheme] of Object.entries({ files: "", SQLite: "sqlite://" }))
    if (isWanted(backend))
      await withPath((path) => measure(backend, (name) => scheme + path + name));
  for (const [backend, kind] of Object.entries({ PostgreSQL: "postgres", Redis: "redis" }))
    if (isWanted(backend))
      await withServer(kind, (url) => measure(backend, (name) => `${url}?prefix=${name}`));
}

/** On each backend, times each of `jobs` on a store with `many` other sessions, beside one with `few`. */
export function compareBySize(jobs, storeWith, [few, many]) {
  return onEachBackend(async (backend, locationOf) => {
    const small = await storeWith(locationOf("few"), few);
    const large = await storeWith(locationOf("many"), many);
    for (const [job, run] of Object.entries(jobs))
      await compare(`${backend}: ${job}`, 1, {
        logkeel: () => run(large),
        [`beside ${few.toLocaleString("en")}`]: () => run(small),
      });
    await Promise.all([small.close(), large.close()]);
  });
}
