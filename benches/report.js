// Turns the samples in a folder into tables and a chart, and leaves those beside them.
//
// node benches/report.js FOLDER

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chart } from "./chart.js";

const PLACES = {
  native: "Files",
  chromium: "Chromium",
  firefox: "Firefox",
  node: "Node",
  namespaces: "A namespace beside 100,000 sessions",
  filters: "Filters among 20,000 sessions",
  frameworks: "Frameworks",
  command: "The command",
  logs: "Other programs' logs",
  sync: "Sync",
};
const WORKLOADS = { session: "a real session", tokens: "tokens" };
const COLUMNS = [
  "logkeel",
  "logkeel on SQLite",
  "Dexie",
  "Dexie, all or nothing",
  "SQLite",
  "pg",
  "beside 100",
  "beside 1,000",
  "at 20 messages",
  "JSON Lines",
  "written in bulk",
  "export, import",
  "cp -r, sync",
  "rg -i -F",
  "one log",
  "floor",
  "less garbage collection",
];

const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
const rounded = (number) =>
  Number(number.toPrecision(number < 1 ? 2 : 3)).toLocaleString("en", { maximumFractionDigits: 3 });

/** Half of the range between the quartiles, as a share of the median. */
function spread(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const quarter = sorted.length >> 2;
  return Math.round((50 * (sorted.at(-1 - quarter) - sorted[quarter])) / median(samples));
}

/** Of each round's own ratio, so that a slow spell of the machine cancels out. */
const ratio = (times, peer) =>
  median(times[peer].map((time, round) => time / times.logkeel[round]));

function cell({ times, values }, name) {
  if (values) return values[name]?.toLocaleString("en") ?? "";
  if (!times[name]) return "";
  const time = `${rounded(median(times[name]))} ±${spread(times[name])}%`;
  return name === "logkeel" ? time : `${time} · **${rounded(ratio(times, name))}×**`;
}

const title = ({ row, count }) => (count > 1 ? `${row} (${count.toLocaleString("en")})` : row);

function table(results) {
  const columns = COLUMNS.filter((name) =>
    results.some(({ times, values }) => name in (times ?? values)),
  );
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const timedFirst = results.toSorted((a, b) => !a.times - !b.times);
  const rows = timedFirst.map((result) =>
    line([title(result), ...columns.map((name) => cell(result, name))]),
  );
  return [line(["", ...columns]), `|${"---|".repeat(columns.length + 1)}`, ...rows].join("\n");
}

const [folder] = process.argv.slice(2);
const [sections, groups] = [[], []];
const charted = process.env.LOGKEEL_SESSION ? "session" : "tokens";
for (const [place, heading] of Object.entries(PLACES)) {
  const path = join(folder, `${place}.jsonl`);
  if (!existsSync(path)) continue;
  const all = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const [workload, events] of Object.entries(WORKLOADS)) {
    const results = all.filter((result) => result.workload === workload);
    if (results.length > 0) sections.push(`### ${heading}, ${events}\n\n${table(results)}\n`);
  }
  const bars = ({ times }) =>
    ["Dexie", "SQLite"]
      .filter((peer) => times?.[peer])
      .map((peer) => ({ peer, ratio: ratio(times, peer) }));
  const rows = all
    .filter(({ workload }) => workload === charted)
    .map((result) => ({ title: title(result), bars: bars(result) }))
    .filter(({ bars }) => bars.length > 0);
  if (rows.length > 0) groups.push({ heading, rows });
}
writeFileSync(join(folder, "tables.md"), sections.join("\n"));
writeFileSync(join(folder, "benchmarks.svg"), chart(WORKLOADS[charted], groups, rounded));
console.log(sections.join("\n"));
