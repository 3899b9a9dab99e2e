// Taking files in: exports, logs, and downloads of chats.

import { loadCodec, type Store } from "logkeel";
import { loadReader } from "../conversation/reader.js";
import { explain, notice } from "../state/notices.js";
import { goTo } from "../state/route.js";
import { store } from "../state/store.js";
import { counted } from "../views/format.js";
import { importArchive } from "./archive.js";
import type { Dropped } from "./dropped.js";
import { whileImporting } from "./leftovers.js";
import { Progress } from "./progress.js";
import { type Facts, Sessions, type Stored } from "./sessions.js";
import { chatsInZip, isZip } from "./zip.js";

/** How many files, or chats of one file, are stored at once. Those share their transactions. */
const AT_ONCE = 24;
const MOST_NAMED_FAILURES = 3;

/** A file that is no log. In a folder, it is passed over. */
class NoLog extends Error {}

export async function importFiles(files: Dropped[], unreadable: string[] = []): Promise<void> {
  const [job, queue] = [new Job(await store, files), files.values()];
  const [outcomes, failures] = [
    [] as string[],
    unreadable.map((name) => `${name}: it can't be read.`),
  ];
  const work = async () => {
    for (const dropped of queue) {
      const { file, folder } = dropped;
      try {
        outcomes.push(`${file.name}: ${await job.import(dropped)}.`);
      } catch (error) {
        if (folder === undefined || !(error instanceof NoLog))
          failures.push(`${file.name}: ${explain(error).replace(/\.$/, "")}.`);
      }
      job.progress.advance(file);
    }
  };
  await whileImporting(() => Promise.all(Array.from({ length: AT_ONCE }, work)));
  if (job.firstSession) goTo({ id: job.firstSession });

  const summary = files.length === 1 ? outcomes : [`${counted(outcomes.length, "file")} came in.`];
  const named = failures.slice(0, MOST_NAMED_FAILURES);
  const more =
    failures.length > named.length ? [`${failures.length - named.length} more failed.`] : [];
  const isEmpty = outcomes.length + failures.length === 0;
  const text = isEmpty
    ? "That folder has no log of a known program."
    : [...summary, ...named, ...more].join(" ");
  notice.set({ text, isError: failures.length > 0 || isEmpty });
}

/** The import of the files of one drop. */
class Job {
  readonly #store: Store;
  readonly #sessions: Sessions;
  readonly progress: Progress;
  firstSession: string | undefined;

  constructor(opened: Store, files: Dropped[]) {
    this.#store = opened;
    this.#sessions = new Sessions(opened);
    this.progress = new Progress(files.map(({ file }) => file));
  }

  /** It gives a few words on what came in. */
  async import(dropped: Dropped): Promise<string> {
    const read = () => this.progress.read(dropped.file);
    if (dropped.file.name.endsWith(".zst"))
      throw new Error("it is compressed. Unpack it, or use logkeel import");
    if (dropped.file.size === 0) throw new NoLog("it is empty");
    const start = new Uint8Array(await dropped.file.slice(0, 512).arrayBuffer());
    if ((await loadCodec()).isArchive(start)) {
      const ids = await importArchive(this.#store, read);
      this.firstSession ??= ids[0];
      return counted(ids.length, "session");
    }
    const found = await this.#storeChats(
      dropped,
      isZip(start) ? chatsInZip(read()) : withEnd(read()),
    );
    if (typeof found === "string") return found;
    const { id, isNew, added, damaged } = await this.#sessions.storeLog(found, dropped, read);
    this.firstSession ??= id;
    const records =
      isNew || added > 0 ? counted(added, isNew ? "record" : "new record") : "nothing new";
    return records + (damaged > 0 ? `, and ${counted(damaged, "damaged line")} left out` : "");
  }

  /**
   * Stores the chats in `chunks`, in which `undefined` ends each file, and says how many there were. If it is a log
   * instead, this gives its facts.
   */
  async #storeChats(
    dropped: Dropped,
    chunks: AsyncIterable<Uint8Array | undefined>,
  ): Promise<Facts | string> {
    const reader = await loadReader();
    const [waiting, stored] = [[] as string[], [] as Stored[]];
    const storeChat = (chat: string) =>
      this.#sessions.storeChat(JSON.parse(chat) as Facts, dropped);
    let [intake, damaged, isRecognised] = [new reader.Intake(), 0, false];
    try {
      for await (const chunk of chunks) {
        waiting.push(...intake.push(chunk));
        isRecognised ||= waiting.length > 0 || intake.isRecognised();
        if (waiting.length >= AT_ONCE || !chunk)
          stored.push(...(await Promise.all(waiting.splice(0).map(storeChat))));
        if (chunk) continue;
        damaged += intake.leftOut();
        const objects = intake.objects();
        const log = intake.finish();
        intake = new reader.Intake();
        if (log && stored.length === 0)
          return checked(JSON.parse(log) as Facts, dropped, { isRecognised, objects, damaged });
      }
    } catch (error) {
      throw isRecognised ? error : new NoLog(explain(error), { cause: error });
    } finally {
      this.firstSession ??= stored[0]?.id;
      intake.free();
    }
    const unchanged = stored.filter(({ isNew, added }) => !isNew && added === 0).length;
    return [
      counted(stored.length, "chat"),
      ...(unchanged > 0 ? [`${unchanged} with nothing new`] : []),
      ...(damaged > 0 ? [`and ${counted(damaged, "damaged one")} left out`] : []),
    ].join(", ");
  }
}

/** Gives `facts` back if the file that has them is a log. One JSON value is a document, unless its name says otherwise. */
function checked(
  facts: Facts,
  { file, folder }: Dropped,
  lines: { isRecognised: boolean; objects: number; damaged: number },
): Facts {
  const fewestObjects = /\.(jsonl|ndjson)$/i.test(file.name) ? 1 : 2;
  const isPlainLog =
    folder === undefined && lines.objects >= Math.max(fewestObjects, lines.damaged);
  if (lines.isRecognised || facts.title !== null || isPlainLog) return facts;
  throw new NoLog("it is no log. Drop JSON Lines, a download of chats, or an export");
}

async function* withEnd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array | undefined> {
  yield* chunks;
  yield undefined;
}
