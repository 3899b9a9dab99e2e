// What sync costs, in stores of 100 sessions and of 10,000, on files. The hub is `logkeel serve`, on loopback. It
// prints JSON Lines.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { openStore } from "../../bindings/node/dist/index.js";
import { keepSynced, sync } from "../../bindings/web/dist/sync.js";
import { check, mean, timed } from "../browser/timing.js";
import { compare, eventsOf, fromRoot, isWanted, report, withPath } from "./rig.js";

const LOGKEEL = fromRoot("target/release/logkeel");
const [BYTES, TOKEN] = [100e6, "sesame"];
/** About what a line adds to its event. */
const ENVELOPE_BYTES = 50;
const [message] = eventsOf(1);
const shell = (script, ...args) =>
  promisify(execFile)("bash", ["-eo", "pipefail", "-c", script, LOGKEEL, ...args]);

/** Appends events until the log has about this many bytes. */
async function fill(session, bytes) {
  const [events, batch] = [eventsOf(20_000), []];
  let size = 0;
  while (size < Math.min(bytes, 1e6)) {
    batch.push(events[batch.length]);
    size += JSON.stringify(batch.at(-1)).length + ENVELOPE_BYTES;
  }
  for (let written = 0; written < bytes; written += size) await session.appendAll(batch);
}

/** The sessions are copies of one folder, since creating each would take minutes. */
async function fillStore(path, sessions, bytesOfEach) {
  const store = await openStore(path, { durability: "relaxed" });
  await fill(store.session("s0"), bytesOfEach);
  await store.close();
  for (let n = 1; n < sessions; n++)
    cpSync(`${path}/sessions/s0`, `${path}/sessions/s${n}`, { recursive: true });
}

/** Runs `work` with the URL that a server prints. */
async function withProcess(command, args, work) {
  const server = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await once(createInterface(server.stdout), "line");
  try {
    return await work(JSON.parse(line).url, server.pid);
  } finally {
    await once((server.kill(), server), "exit");
  }
}

const withHub = (path, work) =>
  withProcess(
    LOGKEEL,
    ["--store", path, "serve", "--listen", "127.0.0.1:0", "--token", TOKEN],
    work,
  );

const BARE_SERVER = `const server = require("http").createServer((request, response) => request.resume().on("end", () => response.end("ok")));
server.listen(0, "127.0.0.1", () => console.log(JSON.stringify({ url: "http://127.0.0.1:" + server.address().port })));`;

const peakMegabytes = (pid) =>
  Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1000);

async function firstSync(sessions, path) {
  const row = `a first sync of 100 MB (sessions: ${sessions.toLocaleString("en")})`;
  if (!isWanted(row)) return;
  await fillStore(path, sessions, BYTES / sessions);
  const peaks = { device: 0, hub: 0 };
  const viaHub = (copy) =>
    withHub(copy, async (url, pid) => {
      const script = 'command time -f %M "$0" --store "$1" sync "$2" --token "$3" >/dev/null';
      let stderr;
      const millis = await timed(
        async () => ({ stderr } = await shell(script, `${copy}-device`, url, TOKEN)),
      );
      peaks.device = Math.max(peaks.device, Math.round(stderr / 1000));
      peaks.hub = Math.max(peaks.hub, peakMegabytes(pid));
      return millis;
    });
  // A store that has synced once has its migration and its sync state behind it, so each round takes a new copy.
  const onCopy = (work) =>
    withPath(async (copy) => (await shell('cp -r "$1" "$2-device"; sync', path, copy), work(copy)));
  const viaArchive = (copy) =>
    timed(() =>
      shell('"$0" --store "$1-device" export | "$0" --store "$1" import - >/dev/null', copy),
    );
  const times = { logkeel: [], "export, import": [] };
  // Importing 10,000 sessions takes too long to repeat.
  for (let round = 0; round < (sessions > 100 ? 1 : 5); round++) {
    times.logkeel.push(await onCopy(viaHub));
    times["export, import"].push(await onCopy(viaArchive));
  }
  report({ row, count: 1, times });
  for (const [side, peak] of Object.entries(peaks))
    report({ row: `${row}: the ${side}'s peak memory, MB`, values: { logkeel: peak } });
}

/** Reports the requests and bytes of a round, and the bytes that the hub read from its files. */
async function countRound(row, store, options, hubPid) {
  const readByHub = () =>
    Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${hubPid}/io`, "utf8"))[1]);
  const counts = { requests: 0, "bytes, both ways": 0, "bytes that the hub read": -readByHub() };
  await sync(store, {
    ...options,
    async fetch(url, init) {
      const answer = await (await fetch(url, init)).arrayBuffer();
      counts.requests++;
      counts["bytes, both ways"] += init.body.length + answer.byteLength;
      return new Response(answer);
    },
  });
  counts["bytes that the hub read"] += readByHub();
  for (const [name, logkeel] of Object.entries(counts))
    report({ row: `${row}: ${name}`, values: { logkeel } });
}

async function appendToFollower(row, [phone, laptop], options, path) {
  const stopper = new AbortController();
  const { signal } = stopper;
  for (const store of [phone, laptop])
    for (
      const statuses = keepSynced(store, { ...options, signal });
      (await statuses.next()).value.state !== "synced";
    );
  const [writer, { cursor }] = [phone.session("large"), await laptop.session("large").info()];
  const [follower, alone] = [
    laptop.session("large").follow({ after: cursor, signal }),
    await openStore(path),
  ];
  await withProcess("node", ["-e", BARE_SERVER], (url) =>
    compare(row, 1, {
      logkeel: () => mean(() => Promise.all([writer.append(message), follower.next()])),
      floor: () =>
        mean(async () => {
          await alone.session("a").append(message);
          await (await fetch(url, { method: "POST", body: JSON.stringify(message) })).text();
          await alone.session("b").append(message);
        }),
    }),
  );
  stopper.abort();
  await alone.close();
}

async function rounds(sessions, path) {
  const among = `among ${sessions.toLocaleString("en")} sessions`;
  if (!isWanted(among)) return;
  await fillStore(path, sessions - 1, 1000);
  const stores = [await openStore(path), await openStore(`${path}-laptop`)];
  const [phone, laptop] = stores;
  await fill(phone.session("large"), BYTES);
  await withHub(`${path}-hub`, async (url, pid) => {
    const options = { url, headers: { authorization: `Bearer ${TOKEN}` } };
    check((await sync(phone, options)).sent, sessions);
    check((await sync(laptop, options)).received, sessions);
    // On files, objects share generations, so writing many changes the versions of others. A round then looks at those.
    for (const store of stores) await sync(store, options);
    await countRound(`nothing to do, ${among}`, phone, options, pid);
    await compare(`nothing to do, ${among}`, 1, {
      logkeel: () => timed(() => sync(phone, options)),
    });
    await phone.session("large").append(message);
    await countRound(`sending a message in 100 MB, ${among}`, phone, options, pid);
    await countRound(`receiving it, ${among}`, laptop, options, pid);
    await appendToFollower(
      `from an append to a follower, ${among}`,
      stores,
      options,
      `${path}-alone`,
    );
    await Promise.all(stores.map((store) => store.close()));
  });
}

for (const sessions of [100, 10_000]) await withPath((path) => rounds(sessions, path));
for (const sessions of [1, 100, 10_000]) await withPath((path) => firstSync(sessions, path));
