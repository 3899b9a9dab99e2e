// Fetching the wasm. It happens inside a call, since service workers forbid top-level await.

import { messageOf, noOthers, record, refusal } from "./boundary.js";
import { packaged, type PackagedFile } from "./files.js";
import { share } from "./link.js";
import type { LoadOptions, WasmSource } from "./types/store.js";
import init, { link } from "./wasm/core.js";

/** What a page fetches only if it is used. `ts/core.ts` says which operations each has. */
export type Part = "editing" | "tools";

/** What `scripts/bundle.js` puts here, and `scripts/shrink.js` in each wasm file. */
declare const BUILD: string;

/** A part that never comes would hold back its session's writes for ever. */
const PATIENCE_MS = 60_000;

interface NodeGlobals {
  process?: { getBuiltinModule?(name: string): { readFile(url: URL): Promise<BufferSource> } };
}

let locate: LoadOptions["wasm"];
const loading = new Map<string, Promise<unknown>>();

/** Runs `work` until it has succeeded once. */
function once<T>(name: string, work: () => Promise<T>): Promise<T> {
  const result =
    (loading.get(name) as Promise<T> | undefined) ??
    work().catch((error: unknown) => {
      loading.delete(name);
      throw error;
    });
  loading.set(name, result);
  return result;
}

async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source !== "string" && !(source instanceof URL)) return WebAssembly.compile(source);
  // Node can't fetch a file, and an import of its module would trouble bundlers.
  const files = (globalThis as NodeGlobals).process?.getBuiltinModule?.("node:fs/promises");
  if (files && String(source).startsWith("file:"))
    return WebAssembly.compile(await files.readFile(new URL(source)));
  const response = await fetch(source, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  // Streaming is quicker, and lets the browser keep the compiled code.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** The files share a memory and a table, so one of another build would run the wrong code. */
async function moduleOf(file: PackagedFile): Promise<WebAssembly.Module> {
  const module = await compile(await (locate ?? packaged)(file));
  const [build] = WebAssembly.Module.customSections(module, "logkeel");
  if (new TextDecoder().decode(build) !== BUILD) throw new Error("it is of another version");
  return module;
}

function loadFile<T>(
  file: PackagedFile,
  start: (module: WebAssembly.Module) => Promise<T>,
): Promise<T> {
  return once(file, () =>
    moduleOf(file)
      .then(start)
      .catch((cause: unknown) => {
        const advice = "the `wasm` option can say where it is; a CSP must allow 'wasm-unsafe-eval'";
        throw refusal(
          "Unavailable",
          `can't load ${file} (${messageOf(cause)}); ${advice}`,
          undefined,
          cause,
        );
      }),
  );
}

function loadBase(): Promise<WebAssembly.Imports> {
  return loadFile("base.wasm", async (module) => share(await init({ module_or_path: module })));
}

export async function load(options: LoadOptions): Promise<void> {
  const { wasm, ...others } = record(options);
  noOthers(others);
  if (wasm !== undefined && typeof wasm !== "function")
    throw refusal("InvalidArgument", "wasm must be a function of a file's name");
  locate = wasm ?? (loading.size > 0 ? locate : undefined);
  await loadBase();
}

/** Runs `work` once a part is loaded. */
export async function withPart<T>(part: Part, work: () => T | Promise<T>): Promise<T> {
  await once(part, async () => {
    const instantiate = async (module: WebAssembly.Module) =>
      WebAssembly.instantiate(module, await loadBase());
    await Promise.all([
      loadFile("common.wasm", instantiate),
      loadFile(`${part}.wasm`, instantiate),
    ]);
    await link(part === "tools");
  });
  return work();
}

/**
 * Fetches all of the wasm now. Otherwise drafts, documents, updates and the live list fetch a small part on first
 * use, and attachments, forks, search, archives, repair and actors a larger one. So call this if
 * the page must go on working offline, or after its files are replaced.
 */
export async function preload(options: LoadOptions = {}): Promise<void> {
  await load(options);
  await Promise.all([withPart("editing", () => undefined), withPart("tools", () => undefined)]);
}
