// Loading the addon, and the types of what `bindings/node/src` exports.

import { messageOf, refusal } from "../../web/ts/values/checks.js";

/** Long JSON text, whose bulk is one array. */
export interface Pieces {
  /** The name of the member that is that array, or `null` if the value itself is. */
  member(): string | null;
  /** Gives the value with that array empty, then arrays of its elements, and then `null`. */
  shift(): string | null;
}

/** The JSON text of an error. */
export interface Failure {
  error: string;
}

/** JSON text, bytes, an instance of one of the addon's classes, or a failure. */
export type Answer<T = never> = string | Pieces | Uint8Array | T | Failure | undefined;

export interface Handle {
  call(
    name: string,
    request: unknown,
    isRaw: boolean,
    inspect: Inspector,
  ): Answer<Handle> | Promise<Answer<Handle>>;
}

type Inspector = Record<"kindOf" | "bytesOf" | "elementsOf" | "namesOf", (value: never) => unknown>;

export interface Scan {
  describe(): Promise<Answer>;
  import(index: number, store: Handle, options: ImportOptions): Promise<Answer>;
}

interface ImportOptions {
  id: string | undefined;
  replace: boolean;
  skipBadLines: boolean;
}

interface Addon {
  host(): Handle;
  scan(path: string): Promise<Answer<Scan>>;
}

let addon: Addon | undefined;

/** Loads on first use, so that importing the package never fails. */
export function loadAddon(): Addon {
  return (addon ??= load());
}

/** As in any napi-rs package, the addon is beside the code, or else in a package for its platform. */
function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  // On Linux, only loading a build shows whether it is for this system's C library.
  const suffixes = { linux: ["-gnu", "-musl"], win32: ["-msvc"] }[process.platform as string] ?? [
    "",
  ];
  const places = suffixes.flatMap((suffix) => [
    `./logkeel.${platform}${suffix}.node`,
    `logkeel-node-${platform}${suffix}`,
  ]);
  let cause: unknown;
  for (const place of places) {
    try {
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- An addon can't be imported.
      return require(place) as Addon;
    } catch (error) {
      if ((error as { code?: string }).code !== "MODULE_NOT_FOUND") cause ??= error;
    }
  }
  const problem = cause
    ? `can't load its addon (${messageOf(cause)})`
    : `was not built for ${platform}`;
  const advice =
    "to build it here, install Rust and a C compiler, run `scripts/build --npm` in a checkout of logkeel, and " +
    "install target/logkeel-node.tgz; a bundler must leave it external";
  throw refusal("Unavailable", `logkeel-node ${problem}; ${advice}`, undefined, cause);
}
