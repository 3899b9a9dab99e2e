// Finding and importing other programs' stores.

import type { Store } from "logkeel";
import { errorOf, rethrow } from "../../web/ts/engine/engine.js";
import type { WireError } from "../../web/ts/engine/protocol.js";
import { copyOf, refusal } from "../../web/ts/values/checks.js";
import { type Answer, type Handle, loadAddon, type Scan } from "./addon.js";
import { replyOf } from "./engine.js";
import { connectionOf, textOf } from "./store.js";
import type {
  FailedFile,
  Found,
  ImportedSource,
  SkippedFile,
  Source,
  SourceImportOptions,
} from "./types.js";

type Described =
  Omit<Source, "import"> | SkippedFile | (Omit<FailedFile, "error"> & { error: WireError });

export async function find(path: string | URL): Promise<Found[]> {
  const scan = await valueOf<Scan>(loadAddon().scan(textOf(path, "path")));
  return (await valueOf<Described[]>(scan.describe())).map((found, index) => {
    if (found.kind === "skipped") return found;
    if (found.kind === "failed") return { ...found, error: errorOf(found.error) };
    return { ...found, import: (store, options) => importSource(scan, index, store, options) };
  });
}

async function importSource(
  scan: Scan,
  index: number,
  store: Pick<Store, "storage">,
  given?: SourceImportOptions,
) {
  const [{ queue, tools }, options] = [connectionOf(store), copyOf(given)];
  const types: Record<string, string> = {
    id: "string",
    replace: "boolean",
    skipBadLines: "boolean",
  };
  for (const [name, value] of Object.entries<unknown>({ ...options })) {
    const problem = types[name]
      ? `${name} must be a ${types[name]}`
      : `there is no option "${name}" here`;
    if ((value ?? null) !== null && typeof value !== types[name])
      throw refusal("InvalidArgument", problem);
  }
  const { id, replace, skipBadLines } = options;
  await queue.allSettled();
  const request = {
    id: id ?? undefined,
    replace: replace ?? false,
    skipBadLines: skipBadLines ?? false,
  };
  return valueOf<ImportedSource>(scan.import(index, (await tools()).handle as Handle, request));
}

async function valueOf<T>(answer: Promise<Answer<T>>): Promise<T> {
  const reply = await answer.then(replyOf).catch(rethrow);
  return (
    typeof reply === "string" ? JSON.parse(reply) : Array.isArray(reply) ? reply[0] : reply
  ) as T;
}
