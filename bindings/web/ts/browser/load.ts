// Fetching the wasm modules. That happens inside a call, since service workers forbid top-level await.

import { type All, Ref } from "../engine/engine.js";
import type { LoadOptions, WasmSource } from "../types/store.js";
import { messageOf, refusal } from "../values/checks.js";
import { packaged } from "./files.js";
import { type Registry, SYNC_MODULE, type WasmModule } from "./module.js";
import initBase, { call as callBase, host as baseHost } from "./wasm/base.js";
import initTools, { call as callTools, host as toolsHost } from "./wasm/tools.js";

/** A checksum of the build, which `scripts/bundle.js` defines and `scripts/shrink.js` puts in each wasm file. */
declare const BUILD: string;

/** A module that never comes would hold back its session's writes for ever. */
const DOWNLOAD_TIMEOUT_MS = 60_000;

interface NodeGlobals {
  process?: { getBuiltinModule?(name: string): { readFile(url: URL): Promise<BufferSource> } };
}

let locate: LoadOptions["wasm"];
const loading = new Map<string, Promise<Ref<"Host", All>>>();
let loadedTools: Ref<"Host", All> | undefined;

const BASE: WasmModule = {
  file: "base.wasm",
  packaged,
  init: initBase,
  call: callBase,
  host: baseHost,
};
const TOOLS: WasmModule = {
  file: "tools.wasm",
  packaged,
  init: initTools,
  call: callTools,
  host: toolsHost,
};

/** Takes the caller's options, which then hold for every later download. */
export function configure({ wasm, ...others }: LoadOptions): void {
  for (const [name, value] of Object.entries(others))
    if (value !== undefined) throw refusal("InvalidArgument", `there is no option "${name}" here`);
  if (wasm !== undefined && typeof wasm !== "function")
    throw refusal("InvalidArgument", "wasm must be a function of a file's name");
  locate = wasm ?? (loading.size > 0 ? locate : undefined);
}

/** A module with the tools. It is `sync.wasm` if that is wanted and can be had, or is there already. */
export async function loadTools(withSync = false): Promise<Ref<"Host", All>> {
  const sync = (globalThis as Registry)[SYNC_MODULE];
  return (loadedTools = await load(sync && (withSync || loading.has(sync.file)) ? sync : TOOLS));
}

/** The module that costs least to get, and has what a chat needs. */
export async function loadBase(): Promise<Ref<"Host">> {
  return loadedTools ?? load(BASE);
}

/** Loads a module once, or again if that failed. */
function load(engine: WasmModule): Promise<Ref<"Host", All>> {
  const { file, packaged, init, host } = engine;
  const start = async () => {
    const module = await compile(await (locate ?? packaged)(file as never));
    // The generated code beside this file fits only the module that was built with it.
    const [build] = WebAssembly.Module.customSections(module, "logkeel");
    if (new TextDecoder().decode(build) !== BUILD) throw new Error("it is of another version");
    await init({ module_or_path: module });
    return new Ref<"Host", All>(engine, host());
  };
  const fail = (cause: unknown) => {
    loading.delete(file);
    const advice = "the `wasm` option can say where it is; a CSP must allow 'wasm-unsafe-eval'";
    const problem = `can't load ${file} (${messageOf(cause)}); ${advice}`;
    throw refusal("Unavailable", problem, undefined, cause);
  };
  const loaded = loading.get(file) ?? start().catch(fail);
  loading.set(file, loaded);
  return loaded;
}

async function compile(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source !== "string" && !(source instanceof URL)) return WebAssembly.compile(source);
  // Node can't fetch a file, and an import of its module would trouble bundlers.
  const files = (globalThis as NodeGlobals).process?.getBuiltinModule?.("node:fs/promises");
  if (files && String(source).startsWith("file:"))
    return WebAssembly.compile(await files.readFile(new URL(source)));
  const response = await fetch(source, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  // Streaming is quicker, and lets the browser keep the compiled code.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}
