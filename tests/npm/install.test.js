// Installing the tarball in a project that has its own versions of the optional peers.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { run, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";

test("an optional peer of any version blocks no install", async (t) => {
  const cwd = temporaryFolder(t);
  const dependencies = { ai: "5", react: "17", "@langchain/core": "0.3" };
  writeFileSync(`${cwd}/package.json`, JSON.stringify({ dependencies }));
  const install = ["install", "--package-lock-only", "--no-audit", "--no-fund"];
  await run("npm", [...install, fromRoot("target/logkeel.tgz")], { cwd });
  assert.ok(existsSync(`${cwd}/package-lock.json`));
});
