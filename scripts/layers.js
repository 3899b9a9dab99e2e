// Checks that no import closes a circle or points to a higher layer: node scripts/layers.js

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The layers of a folder, from the highest to the lowest. */
const LAYERS = {
  src: ["conformance", "wire", "model", "store", "backend"],
  "src/store": [
    "api",
    "sync",
    "archive",
    "catalog",
    "namespace",
    "actor",
    "session",
    "history",
    "txn",
    "schema",
    "runtime",
  ],
  "bindings/web/ts": ["adapters", "sync", "browser", "api", "engine", "values", "types"],
};
const CHECKED = [
  "src/store",
  "src/backend",
  "src/wire",
  "bindings/native/src",
  "bindings/node/src",
  "bindings/node/ts",
  "bindings/protocol/src",
  "bindings/web/ts",
];

const files = CHECKED.flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => join(root, name)),
).filter((path) => /\.(rs|ts)$/.test(path) && !path.includes("/wasm/"));

/** The file of a Rust module. @param {string} path */
const moduleFile = (path) => [`${path}.rs`, `${path}/mod.rs`].find((file) => existsSync(file));

/**
 * The files that a Rust file imports from. A module's root, which holds its children together, counts only
 * when it is imported from outside its folder.
 * @param {string} file @param {string} text
 */
function rustImports(file, text) {
  const own = file.replace(/(\/mod|\/lib)?\.rs$/, "");
  const starts = { crate: file.replace(/(?<=^|\/)src\/.*/, "src"), super: dirname(own), self: own };
  return Array.from(
    text.matchAll(/^(?:pub\S* )?use (crate|super|self)((?:::\w+)*)(?:::\{([^}]*)\})?/gm),
  ).flatMap(([, start = "", names = "", group = ""]) =>
    group.split(",").flatMap((last) => {
      let path = starts[/** @type {keyof typeof starts} */ (start)];
      for (const name of `${names}::${last.trim()}`.split("::").filter(Boolean)) {
        if (!moduleFile(`${path}/${name}`)) break;
        path = `${path}/${name}`;
      }
      return file.startsWith(`${path}/`) ? [] : (moduleFile(path) ?? []);
    }),
  );
}

/** @param {string} file */
function importsOf(file) {
  const text = readFileSync(file, "utf8");
  if (file.endsWith(".rs")) return rustImports(file, text);
  return Array.from(text.matchAll(/from "(\.[^"]*)\.js"/g), ([, path = ""]) =>
    join(dirname(file), `${path}.ts`),
  );
}

const imports = new Map(files.map((file) => [file, importsOf(file)]));
const faults = [];
for (const [root, layers] of Object.entries(LAYERS)) {
  /** @param {string} file */
  const layerOf = (file) => layers.findIndex((layer) => file.startsWith(`${root}/${layer}/`));
  for (const [file, targets] of imports)
    for (const target of targets)
      if (layerOf(target) >= 0 && layerOf(target) < layerOf(file))
        faults.push(`${file} imports from a higher layer: ${target}`);
}

const visited = new Set();
/** @param {string} file @param {string[]} importers */
function findCircles(file, importers) {
  if (importers.includes(file))
    faults.push(`a circle: ${[...importers.slice(importers.indexOf(file)), file].join(" → ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const target of new Set(imports.get(file))) findCircles(target, [...importers, file]);
}
for (const file of files) findCircles(file, []);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
