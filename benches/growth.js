// Time and peak memory of the command at a usual size and at ten times that. It needs GNU time, and
// about 5 GB of disk.

import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const command = fileURLToPath(new URL("../target/release/logkeel", import.meta.url));

/** Makes `input` of this many lines, each with a text of this length. */
function lines(folder, count, length) {
  const line = `{"type":"text","text":"${"x".repeat(length)}"}\n`;
  for (let left = count; left > 0; left -= 10_000)
    appendFileSync(join(folder, "input"), line.repeat(Math.min(left, 10_000)));
}

/** Copies one session's folder, as a user restoring them by hand would. */
function sessions(folder, count) {
  execFileSync(command, ["--store", join(folder, "store"), "append", "s0"], { input: '"hi"' });
  const path = (n, name = "") => join(folder, `store/sessions/s${n}`, name);
  const files = ["events.jsonl", "info.json"].map((name) => [name, readFileSync(path(0, name))]);
  for (let n = 1; n < count; n++) {
    mkdirSync(path(n));
    for (const [name, bytes] of files) writeFileSync(path(n, name), bytes);
  }
}

const jobs = [
  [
    "a record of 1 MiB",
    (folder, times) => lines(folder, 1, times << 20),
    ["append chat <input", "read chat"],
  ],
  [
    "a log of 102 MiB",
    (folder, times) => lines(folder, times * 100_000, 1000),
    ["import - --id chat <input", "tail chat", "read chat", "search absent", "check", "export"],
  ],
  [
    "10,000 sessions",
    (folder, times) => sessions(folder, times * 10_000),
    ["ls --limit 50", "check", "export"],
  ],
];

console.log("| usual size | command | usual | ten times | time ratio |\n|---|---|---|---|---|");
for (const [name, prepare, commands] of jobs) {
  const [usual, large] = [1, 10].map((times) => {
    const cwd = mkdtempSync(join(tmpdir(), "logkeel-"));
    prepare(cwd, times);
    // Or writing the input back would be counted against the command.
    execFileSync("sync");
    const results = commands.map((args) => {
      const start = performance.now();
      execFileSync(
        "sh",
        ["-c", `env time -f %M -o peak "$0" --store store ${args} >/dev/null`, command],
        { cwd },
      );
      const seconds = (performance.now() - start) / 1000;
      const mebibytes = Math.round(readFileSync(join(cwd, "peak"), "utf8") / 1024);
      return { seconds, text: `${seconds.toPrecision(2)} s, ${mebibytes} MiB` };
    });
    rmSync(cwd, { recursive: true });
    return results;
  });
  commands.forEach((args, at) => {
    const ratio = (large[at].seconds / usual[at].seconds).toFixed(1);
    console.log(
      `| ${name} | \`${args.split(" ")[0]}\` | ${usual[at].text} | ${large[at].text} | ${ratio} |`,
    );
  });
}
