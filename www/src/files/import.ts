// Taking files in: exports, logs, and downloads of chats.

import { type InfoChange, loadCodec, type Session, type Store } from "logkeel";
import { loadReader } from "../conversation/reader.js";
import { LEFT_OUT } from "../conversation/rows.js";
import { notice } from "../state/notices.js";
import { goTo } from "../state/route.js";
import { store, titleFrom } from "../state/store.js";
import { counted } from "../views/format.js";
import { leftOutOf } from "./left-out.js";
import { chatsInZip, isZip } from "./zip.js";

/** How many files, or chats of one file, are stored at once. Those share their transactions. */
const AT_ONCE = 24;
const MOST_NAMED_FAILURES = 3;
/** The progress is shown in steps of this size, since each renders the page. */
const PROGRESS_STEP = 0.01;

/** What the reader says of a log or a chat. Only a chat has `events`. */
interface Facts {
  id: string | null;
  title: string | null;
  cwd: string | null;
  parent: string | null;
  lastActive: number | null;
  events: string[];
}

export async function importFiles(files: File[]): Promise<void> {
  const [job, queue] = [new Job(await store, files), files.values()];
  const [outcomes, failures] = [[] as string[], [] as Error[]];
  const work = async () => {
    for (const file of queue) {
      try {
        outcomes.push(`${file.name}: ${await job.import(file)}.`);
      } catch (thrown) {
        const error = thrown instanceof Error ? thrown : new Error(String(thrown));
        failures.push(Object.assign(error, { message: `${file.name}: ${error.message}` }));
      }
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  if (job.firstSession) goTo(job.firstSession);
  const [failure] = failures;
  if (failure && files.length === 1) throw failure;
  const summary = files.length === 1 ? outcomes : [`${counted(outcomes.length, "file")} came in.`];
  const named = failures.slice(0, MOST_NAMED_FAILURES).map(({ message }) => `${message}.`);
  const more =
    failures.length > named.length ? [`${failures.length - named.length} more failed.`] : [];
  notice.set({ text: [...summary, ...named, ...more].join(" "), isError: failures.length > 0 });
}

/** The import of the files of one drop. */
class Job {
  readonly #store: Store;
  readonly #label: string;
  readonly #bytes: number;
  #bytesRead = 0;
  #shown = -1;
  /** The IDs that its sessions have taken, though they may not be stored yet. */
  readonly #taken = new Set<string>();
  firstSession: string | undefined;

  constructor(opened: Store, files: File[]) {
    this.#store = opened;
    this.#label = files.length === 1 && files[0] ? files[0].name : counted(files.length, "file");
    this.#bytes = files.reduce((sum, { size }) => sum + size, 0);
  }

  /** It gives a few words on what came in. */
  async import(file: File): Promise<string> {
    const start = new Uint8Array(await file.slice(0, 512).arrayBuffer());
    if ((await loadCodec()).isArchive(start)) {
      const { sessions } = await this.#store.import(this.#read(file));
      this.firstSession ??= sessions[0]?.id;
      return counted(sessions.length, "session");
    }
    const { log, chats, leftOut } = await this.#importChats(file, isZip(start));
    if (log) return this.#importLog(file, log);
    return (
      counted(chats, "chat") +
      (leftOut > 0 ? `, and ${counted(leftOut, "damaged one")} left out` : "")
    );
  }

  /** Stores the file's chats. If it has none, it is a log, and this gives its facts. */
  async #importChats(
    file: File,
    isZipped: boolean,
  ): Promise<{ log: Facts | undefined; chats: number; leftOut: number }> {
    const reader = await loadReader();
    let [intake, log, chats, leftOut] = [
      new reader.Intake(),
      undefined as string | undefined,
      0,
      0,
    ];
    const waiting: string[] = [];
    for await (const chunk of isZipped ? chatsInZip(this.#read(file)) : withEnd(this.#read(file))) {
      waiting.push(...intake.push(chunk));
      if (waiting.length >= AT_ONCE || !chunk) {
        chats += waiting.length;
        await Promise.all(
          waiting.splice(0).map((chat) => this.#storeChat(JSON.parse(chat) as Facts, file)),
        );
      }
      if (chunk) continue;
      leftOut += intake.leftOut();
      [log, intake] = [intake.finish(), new reader.Intake()];
    }
    intake.free();
    return { log: log && !isZipped ? (JSON.parse(log) as Facts) : undefined, chats, leftOut };
  }

  async #storeChat(chat: Facts, file: File): Promise<void> {
    const session = await this.#unused(chat.id ?? stemOf(file));
    await session.raw.update({
      events: chat.events,
      ts: chat.lastActive ?? undefined,
      info: infoOf(chat, file),
    });
    this.firstSession ??= session.id;
  }

  async #importLog(file: File, facts: Facts): Promise<string> {
    const session = await this.#unused(stemOf(file));
    const imported = await session.import(file, { skipBadLines: true });
    const leftOut = await leftOutOf(imported, file);
    await session.update({
      info: infoOf(facts, file),
      documents: leftOut.length > 0 ? { [LEFT_OUT]: { value: leftOut } } : {},
    });
    this.firstSession ??= session.id;
    const bad = imported.skipped.count + (imported.torn > 0 ? 1 : 0);
    return (
      counted(imported.records, "record") +
      (bad > 0 ? `, and ${counted(bad, "damaged line")} left out` : "")
    );
  }

  async #unused(name: string): Promise<Session> {
    for (let copy = 1; ; copy++) {
      const id = copy === 1 ? idFrom(name) : `${idFrom(name)}-${copy}`;
      if (this.#taken.has(id)) continue;
      this.#taken.add(id);
      const session = this.#store.session(id);
      if (!(await session.info())) return session;
    }
  }

  async *#read(file: File): AsyncGenerator<Uint8Array> {
    const chunks = file.stream().getReader();
    for (let next = await chunks.read(); !next.done; next = await chunks.read()) {
      const progress = (this.#bytesRead += next.value.length) / this.#bytes;
      if (progress >= this.#shown + PROGRESS_STEP)
        notice.set({ text: `Opening ${this.#label}`, progress: (this.#shown = progress) });
      yield next.value;
    }
  }
}

async function* withEnd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array | undefined> {
  yield* chunks;
  yield undefined;
}

function stemOf({ name }: File): string {
  return name.replace(/\.[^.]*$/, "");
}

function idFrom(name: string): string {
  return name.replace(/[^\w-]+/g, "-").slice(0, 150) || "log";
}

function infoOf({ title, cwd, parent }: Facts, file: File): InfoChange {
  return {
    title: title ?? titleFrom(file.name),
    source: { file: file.name },
    custom: cwd ? { cwd } : undefined,
    // A subagent has no record in common with its parent.
    parent: parent ? { id: idFrom(parent), cursor: "0-00000000" } : undefined,
  };
}
