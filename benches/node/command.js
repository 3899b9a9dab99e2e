// How quickly the command goes through one session of 200 MB, into a pipe that is emptied at once. It prints JSON
// Lines.

import { execFileSync } from "node:child_process";
import { openStore } from "../../bindings/node/dist/index.js";
import { timed } from "../browser/timing.js";
import { compare, eventsOf, fromRoot, withPath } from "./rig.js";

const BYTES = 200e6;

await withPath(async (path) => {
  const chat = (await openStore(path, { durability: "relaxed" })).session("chat");
  do await chat.appendAll(eventsOf(1000));
  while ((await chat.info()).bytes < BYTES);

  const command = [fromRoot("target/release/logkeel"), "--store", path];
  const run =
    (...args) =>
    () =>
      timed(() =>
        execFileSync("bash", ["-o", "pipefail", "-c", '"$@" | cat >/dev/null', "", ...args]),
      );
  for (const args of [["check"], ["read", "chat"], ["search", "sourdough starter"], ["export"]])
    await compare(`${args[0]}, 200 MB`, 1, {
      logkeel: run(...command, ...args),
      floor: run("cat", `${path}/sessions/chat/events.jsonl`),
    });
});
