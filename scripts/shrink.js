// Makes wasm files small: node scripts/shrink.js BUILD INPUT OUTPUT [INPUT OUTPUT…]

import { readFileSync, writeFileSync } from "node:fs";
import binaryen from "binaryen";

/** Where a panic starts, and what only its message needs. Nothing prints its message in a page, so it may as well trap at once. */
const PANICS =
  /panicking|Debug|PadAdapter|escape_debug|_fail(ed)?\b|_fail(ed)?17h|handle_alloc_error|capacity_overflow|raw_vec.*handle_error/;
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

// Its types leave this out.
const { setBody } = /** @type {{ Function: { setBody: (func: number, body: number) => void } }} */ (
  /** @type {unknown} */ (binaryen)
).Function;

binaryen.setOptimizeLevel(2);
binaryen.setShrinkLevel(2);
// These two save bytes that gzip would have saved, and more.
binaryen.addPassToSkip("local-cse");
binaryen.addPassToSkip("merge-similar-functions");
// The stack comes first in memory, so a low address is one that it has overflowed to.
binaryen.setLowMemoryUnused(true);

const [build, ...paths] = process.argv.slice(2);
while (paths.length > 0) {
  const [input = "", output = ""] = paths.splice(0, 2);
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
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const reference = module.getFunctionByIndex(index);
    const { name, body } = binaryen.getFunctionInfo(reference);
    if (body && PANICS.test(name)) setBody(reference, module.unreachable());
  }
  module.runPasses(["strip-debug", "strip-producers", "strip-target-features"]);
  for (let round = 0; round < 2; round++) {
    module.runPasses(["flatten", "rereloop"]);
    module.optimize();
    module.optimize();
  }
  module.addCustomSection("logkeel", new TextEncoder().encode(build));
  if (!module.validate()) throw new Error(`${output} is not valid`);
  writeFileSync(output, module.emitBinary());
  module.dispose();
}
