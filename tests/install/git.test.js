// Installing from a git URL, which builds both packages from nothing. That takes about ten minutes, so
// only `scripts/soak install` runs it. It installs the last commit.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { run, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";

const repository = `git+${pathToFileURL(fromRoot("")).href.replace(/\/$/, "")}`;
const install = ["install", "--no-audit", "--no-fund"];

function newProject(t) {
  const cwd = temporaryFolder(t);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  return cwd;
}

test("without Rust, the install fails and says what it needs", async (t) => {
  const [cwd, linked] = [newProject(t), new Set()];
  mkdirSync(join(cwd, "bin"));
  for (const folder of process.env.PATH.split(delimiter).filter((folder) => existsSync(folder)))
    for (const name of readdirSync(folder))
      if (!/^(cargo|rust|(micro)?mamba|conda)/.test(name) && !linked.has(name) && linked.add(name))
        symlinkSync(join(folder, name), join(cwd, "bin", name));
  await assert.rejects(
    run("npm", [...install, repository], { cwd, env: { PATH: join(cwd, "bin") } }),
    /This needs Rust/,
  );
});

test("both packages install, and work together", async (t) => {
  const cwd = newProject(t);
  await run("npm", [...install, repository], { cwd });
  const program = `
    import * as wasm from "logkeel";
    import { openStore } from "logkeel-node";
    const [inMemory, onDisk] = [await wasm.openStore("a", { backend: "memory" }), await openStore("chats")];
    await inMemory.session("chat").append("hi");
    await onDisk.import(inMemory.export());
    console.log((await onDisk.session("chat").read()).records[0].event);`;
  assert.equal(await run("node", ["--input-type=module", "--eval", program], { cwd }), "hi\n");
});
