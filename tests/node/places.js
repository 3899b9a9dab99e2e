// The package that scripts/build-node left, and new places for its stores.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";

export const PACKAGE = fromRoot("bindings/node/dist/index.js");
export const { openStore, scan } = await import(PACKAGE);

/** Starts a server that stops with the test, or else with the file of tests. `scripts/server` says what `tell` takes. */
export async function startServer(kind, test = { after }) {
  const server = spawn(fromRoot("scripts/server"), [kind], { stdio: ["pipe", "pipe", "inherit"] });
  const [exit, lines] = [
    once(server, "exit"),
    createInterface(server.stdout)[Symbol.asyncIterator](),
  ];
  test.after(() => (server.stdin.end(), exit));
  const [url] = (await lines.next()).value.split(" ");
  return { url, tell: (word) => (server.stdin.write(`${word}\n`), lines.next()) };
}

/** Gives a function from any name to the location of a store of its own, on `backend`. */
export async function placesOn(backend, test) {
  const numbers = new Map();
  const nameOf = (name) => `store${numbers.get(name) ?? numbers.set(name, numbers.size).get(name)}`;
  if (backend === "files" || backend === "sqlite") {
    const folder = temporaryFolder(test);
    return (name) => (backend === "sqlite" ? "sqlite://" : "") + join(folder, nameOf(name));
  }
  const { url } = await startServer(backend, test);
  return (name) => `${url}?prefix=${nameOf(name)}`;
}
