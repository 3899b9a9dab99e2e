// Importing and searching 1 GB of logs in 1,000 files, and importing a download of 1 GB. It prints JSON Lines.

import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { timed } from "../browser/timing.js";
import { compare, eventsOf, fromRoot, isWanted, report, withPath } from "./rig.js";

const [FILES, FILE_BYTES] = [1000, 1e6];
const COMMAND = fromRoot("target/release/logkeel");
const [RARE, COMMON] = ["sourdough starter", "baking time"];

const lines = eventsOf(50_000).map((event) => `${JSON.stringify(event)}\n`);

/** The events under another session's ID, if they start with one. It ends with the rare words, or the common ones. */
function logOf(number) {
  const [first, ...rest] = lines;
  let log = `${JSON.stringify({ ...JSON.parse(first), id: `session-${number}` })}\n`;
  for (let at = 0; log.length < FILE_BYTES; at++) log += rest[at % rest.length];
  const rare = { type: "message", message: { role: "user", content: `A ${RARE}` } };
  const common = { type: "message", message: { role: "user", content: COMMON } };
  return `${log}${JSON.stringify(number % 100 === 0 ? rare : common)}\n`;
}

/** A contender that runs a line of shell. It starts with nothing waiting for the disk, and without `fresh`. */
const shell = (line, fresh) => () => {
  if (fresh) rmSync(fresh, { recursive: true, force: true });
  execFileSync("sync");
  return timed(() =>
    execFileSync("bash", ["-o", "pipefail", "-c", `{ ${line}; } | cat >/dev/null`]),
  );
};

await withPath(async (store) => {
  const [logs, copy] = [`${store}-logs`, `${store}-copy`];
  const logkeel = `'${COMMAND}' --store '${store}'`;
  mkdirSync(logs);
  for (let number = 0; number < FILES; number++)
    writeFileSync(`${logs}/${number}.jsonl`, logOf(number));

  await compare("importing 1 GB in 1,000 files", 1, {
    logkeel: shell(`${logkeel} import '${logs}' && sync`, store),
    "cp -r, sync": shell(`cp -r '${logs}' '${copy}' && sync`, copy),
  });
  const importing = shell(`${logkeel} import '${logs}'`);
  await importing();
  await compare("importing them again", 1, { logkeel: importing });
  for (const [kind, text] of Object.entries({ "10 logs": RARE, "990 logs": COMMON }))
    for (const mode of ["--conversation", "--raw"])
      await compare(`search ${mode}, for what is in ${kind}`, 1, {
        logkeel: shell(`${logkeel} search ${mode} '${text}'`),
        "rg -i -F": shell(`rg -i -F '${text}' '${logs}'`),
      });
});

const DOWNLOAD = "peak memory in importing a download of 1 GB, MB";
if (isWanted(DOWNLOAD))
  await withPath((store) => {
    const [file, text] = [`${store}-conversations.json`, lines.join("").slice(0, 5000)];
    for (let chat = 0; chat < 2000; chat++) {
      const messages = Array.from({ length: 100 }, (_, n) => ({
        uuid: `${chat}-${n}`,
        sender: n % 2 ? "assistant" : "human",
        text,
      }));
      const value = {
        uuid: `chat-${chat}`,
        name: "",
        updated_at: "2026-01-01T00:00:00Z",
        chat_messages: messages,
      };
      appendFileSync(file, `${chat === 0 ? "[" : ","}${JSON.stringify(value)}`);
    }
    appendFileSync(file, "]");
    const ran = spawnSync("time", ["-f", "%M", COMMAND, "--store", store, "import", file], {
      encoding: "utf8",
    });
    if (ran.status !== 0 || ran.stdout.match(/"created"/g)?.length !== 2000)
      throw new Error(ran.stderr);
    report({ row: DOWNLOAD, values: { logkeel: Math.round(Number(ran.stderr) / 1000) } });
  });
