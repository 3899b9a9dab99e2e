// Optimises a wasm file for size with Binaryen, and marks it with its build: node scripts/shrink.js BUILD INPUT OUTPUT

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

const [build, input = "", output = ""] = process.argv.slice(2);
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
writeFileSync(output, module.emitBinary());
