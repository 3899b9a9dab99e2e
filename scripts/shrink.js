// Optimises a wasm file for size with Binaryen, and marks it with its build: node scripts/shrink.js BUILD INPUT OUTPUT GLUE

import { readFileSync, writeFileSync } from "node:fs";
import binaryen from "binaryen";

const {
  BulkMemory,
  BulkMemoryOpt,
  Multivalue,
  MutableGlobals,
  NontrappingFPToInt,
  ReferenceTypes,
  SignExt,
  SIMD128,
} = binaryen.Features;

binaryen.setOptimizeLevel(2);
binaryen.setShrinkLevel(2);
// These two save bytes that gzip would have saved, and more.
binaryen.addPassToSkip("local-cse");
binaryen.addPassToSkip("merge-similar-functions");
// The stack comes first in memory, so a low address is one that it has overflowed to.
binaryen.setLowMemoryUnused(true);

const [build, input = "", output = "", glue = ""] = process.argv.slice(2);
const module = binaryen.readBinary(readFileSync(input));
module.setFeatures(
  BulkMemory |
    BulkMemoryOpt |
    Multivalue |
    MutableGlobals |
    NontrappingFPToInt |
    ReferenceTypes |
    SignExt |
    SIMD128,
);
module.runPasses([
  "strip-debug",
  "strip-producers",
  "strip-target-features",
  "flatten",
  "rereloop",
]);
module.optimize();
module.optimize();
module.addCustomSection("logkeel", new TextEncoder().encode(build));
if (!module.validate()) throw new Error(`${output} is not valid`);

/** @type {Map<string, string[]>} The hashes of the imports that have each name. */
const hashes = new Map();

/**
 * wasm-bindgen ends the name of each import with a hash, which gzip can't shrink. A number tells imports apart as
 * well, and one of the same length leaves the rest of the wasm in place.
 * @param {string} text
 */
const withNumberedImports = (text) =>
  text.replace(/__wbg_\w+?_[0-9a-f]{16}/g, (whole) => {
    const [name, hash] = [whole.slice(0, -16), whole.slice(-16)];
    const known = [...new Set(hashes.get(name)).add(hash)];
    hashes.set(name, known);
    return name + String(known.indexOf(hash)).padStart(16, "0");
  });

const binary = Buffer.from(module.emitBinary()).toString("latin1");
writeFileSync(glue, withNumberedImports(readFileSync(glue, "utf8")));
writeFileSync(output, withNumberedImports(binary), "latin1");
