// Taking files in, and giving exports out.

import { type Imported, loadCodec, type Session, type Store } from "logkeel";
import { LEFT_OUT, type LeftOut, Reader } from "../conversation/rows.js";
import { counted } from "../views/format.js";
import { notice } from "./notices.js";
import { goTo } from "./route.js";
import { store, titleFrom } from "./store.js";

/** How many records at each end of a log are searched for its title. */
const TITLE_RECORDS = 100;
const [NEWLINE, SPACE] = [0x0a, 0x20];

export async function importFiles(files: File[]): Promise<void> {
  for (const file of files) {
    try {
      const start = new Uint8Array(await file.slice(0, 512).arrayBuffer());
      const isArchive = (await loadCodec()).isArchive(start);
      const outcome = await (isArchive ? importArchive : importLog)(await store, file);
      notice.set({ text: `${file.name}: ${outcome}.` });
    } catch (error) {
      if (error instanceof Error) error.message = `${file.name}: ${error.message}`;
      throw error;
    }
  }
}

function withProgress(file: File): ReadableStream<Uint8Array> {
  let done = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      notice.set({ text: `Opening ${file.name}`, progress: (done += chunk.length) / file.size });
      output.enqueue(chunk);
    },
  });
  return file.stream().pipeThrough(counter);
}

async function importArchive(opened: Store, file: File): Promise<string> {
  const { sessions } = await opened.import(withProgress(file));
  if (sessions[0]) goTo(sessions[0].id);
  return counted(sessions.length, "session");
}

async function importLog(opened: Store, file: File): Promise<string> {
  const session = await unused(opened, file.name.replace(/\.[^.]*$/, ""));
  const imported = await session.import(withProgress(file), { skipBadLines: true });
  const leftOut = await leftOutOf(imported, file);
  await session.update({
    info: { title: titleFrom((await titleOf(session)) ?? file.name), source: { file: file.name } },
    documents: leftOut.length > 0 ? { [LEFT_OUT]: { value: leftOut } } : {},
  });
  goTo(session.id);
  const bad = imported.skipped.count + (imported.torn > 0 ? 1 : 0);
  return (
    counted(imported.records, "record") +
    (bad > 0 ? `, and ${counted(bad, "damaged line")} left out` : "")
  );
}

async function leftOutOf({ skipped, torn, cursor }: Imported, file: File): Promise<LeftOut[]> {
  const [end, more] = [parseInt(cursor, 10), skipped.count - skipped.first.length];
  const places = await recordsBefore(
    new Set(skipped.first.flatMap(({ line }) => line ?? [])),
    file,
  );
  return [
    ...skipped.first.map(({ line, cause }) => ({
      after: Math.min(places.get(line ?? 0) ?? end, end),
      text: `Left out of the file: ${cause}`,
    })),
    ...(more > 0
      ? [{ after: end, text: `${counted(more, "more line")} of the file left out` }]
      : []),
    ...(torn > 0
      ? [
          {
            after: end,
            text: `The file stops in the middle of a line, after ${counted(torn, "byte")}`,
          },
        ]
      : []),
  ];
}

/** For each bad line, how many records come before it: one for each line that is neither bad nor blank. */
async function recordsBefore(bad: Set<number>, file: File): Promise<Map<number, number>> {
  const [places, chunks] = [new Map<number, number>(), file.stream().getReader()];
  let [line, records, isBlank] = [1, 0, true];
  while (places.size < bad.size) {
    const { value } = await chunks.read();
    if (!value) break;
    for (const byte of value) {
      isBlank &&= byte <= SPACE;
      if (byte !== NEWLINE) continue;
      if (bad.has(line)) places.set(line, records);
      else if (!isBlank) records++;
      [line, isBlank] = [line + 1, true];
    }
  }
  await chunks.cancel();
  return places;
}

async function unused(opened: Store, name: string): Promise<Session> {
  const stem = name.replace(/[^\w-]+/g, "-").slice(0, 100) || "log";
  for (let copy = 1; ; copy++) {
    const session = opened.session(copy === 1 ? stem : `${stem}-${copy}`);
    if (!(await session.info())) return session;
  }
}

/** The name that the log gives itself, or else the user's first words. */
async function titleOf(session: Session): Promise<string | undefined> {
  const reader = await Reader.open(session);
  const [start, end] = [await reader.after(TITLE_RECORDS, 0), await reader.before(TITLE_RECORDS)];
  const prompts = start.rows
    .flatMap(({ items }) => items)
    .flatMap((item) => (item.kind === "text" && item.role === "user" ? item.text : []));
  // One that starts with a slash is a command to the program.
  return (
    [...start.rows, ...end.rows].findLast(({ title }) => title)?.title ??
    prompts.find((prompt) => !prompt.startsWith("/"))
  );
}

/** Downloads one session, or all of them. */
export async function exportFile(id?: string): Promise<void> {
  const archive = (await store).export(id === undefined ? {} : { sessions: [id] });
  const href = URL.createObjectURL(await new Response(archive).blob());
  Object.assign(document.createElement("a"), {
    href,
    download: `${id ?? "sessions"}.logkeel.jsonl`,
  }).click();
  // The browser needs it until the download has begun.
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 60_000);
}
