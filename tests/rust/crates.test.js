// The crates as their users get them, outside the checkout and with no tool but cargo.

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { before, test } from "node:test";
import { run, temporaryFolder } from "../processes.js";
import { fromRoot } from "../root.js";

const folder = temporaryFolder();
const [repository, target] = [`${folder}/logkeel`, `${folder}/target`];
const CRATES = ["logkeel", "logkeel-cli", "logkeel-core", "logkeel-reader", "logkeel-web"];
const [, version] = readFileSync(fromRoot("Cargo.toml"), "utf8").match(/^version = "(.*)"/m);

// With one profile and one folder, the builds share their dependencies.
const env = {
  CARGO_TARGET_DIR: target,
  CARGO_PROFILE_DEV_OPT_LEVEL: "0",
  CARGO_PROFILE_DEV_DEBUG: "false",
};
const cargo = (cwd, ...args) => run("cargo", args, { cwd, env });

/** A repository of the files as they are now, committed or not. */
before(async () => {
  const files = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter((file) => file && existsSync(fromRoot(file))))
    cpSync(fromRoot(file), `${repository}/${file}`, { verbatimSymlinks: true });
  const git = (...args) =>
    run("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: repository });
  await git("init");
  await git("add", "--all");
  await git("commit", "--no-gpg-sign", "--message", "All");
});

/** Runs the README's example in a new project. */
async function assertReadmeRuns(name, dependencies) {
  const [, example] = readFileSync(fromRoot("README.md"), "utf8").match(/^```rust.*?\n(.*?)^```/ms);
  const project = `${folder}/${name}`;
  await cargo(folder, "new", "--vcs", "none", name);
  writeFileSync(`${project}/Cargo.toml`, `serde_json = "1"\n${dependencies}\n`, { flag: "a" });
  writeFileSync(`${project}/src/main.rs`, example);
  assert.match(await cargo(project, "run"), /^2 .*"hello"/);
}

test("each crate packages with its licences, and the README's example runs on those", async () => {
  await cargo(repository, "package", "--locked", ...CRATES.flatMap((name) => ["--package", name]));
  mkdirSync(`${folder}/unpacked`);
  const unpacked = (name) => `${folder}/unpacked/${name}-${version}`;
  for (const name of CRATES) {
    await run("tar", [
      "-xzf",
      `${target}/package/${name}-${version}.crate`,
      "-C",
      `${folder}/unpacked`,
    ]);
    for (const file of ["LICENSE-APACHE", "LICENSE-MIT", "README.md"])
      assert.ok(readdirSync(unpacked(name)).includes(file), `${name} has no ${file}`);
  }
  const patches = ["logkeel", "logkeel-core", "logkeel-reader"].map(
    (name) => `${name} = { path = "${unpacked(name)}" }`,
  );
  await assertReadmeRuns(
    "from-crates",
    [`logkeel = "${version}"`, "[patch.crates-io]", ...patches].join("\n"),
  );
});

test("the README's example runs on a git URL", () =>
  assertReadmeRuns("from-git", `logkeel = { git = "file://${repository}" }`));

test("cargo install of a git URL gives the command", async () => {
  await cargo(
    folder,
    "install",
    "--debug",
    "--locked",
    "--root",
    folder,
    "--git",
    `file://${repository}`,
    "logkeel-cli",
  );
  const script = `echo '"hi"' | bin/logkeel append chat && bin/logkeel read chat`;
  assert.match(await run("sh", ["-c", script], { cwd: folder }), /^1\n.*"hi"/);
});

test("SQLite links beside sqlx's and Diesel's, and with the oldest rusqlite allowed", async () => {
  const [, oldest] = readFileSync(fromRoot("bindings/native/Cargo.toml"), "utf8").match(
    /^rusqlite = { version = ">=([\d.]+)/m,
  );
  const project = `${folder}/beside`;
  await cargo(folder, "new", "--vcs", "none", "beside");
  const manifest = `${readFileSync(`${project}/Cargo.toml`)}
    logkeel = { path = "${repository}/bindings/native", default-features = false, features = ["sqlite"] }
  `;
  writeFileSync(
    `${project}/src/main.rs`,
    `fn main() -> logkeel::Result<()> {
      let chat = logkeel::open("sqlite:a.db").wait()?.session("chat")?;
      Ok(println!("{}", chat.append(&1).wait()?.seq))
    }`,
  );
  const dependOn = (dependency) => {
    writeFileSync(`${project}/Cargo.toml`, manifest + dependency);
    return cargo(project, "generate-lockfile");
  };
  // Cargo refuses to resolve two crates that link SQLite.
  await dependOn('sqlx = { version = "0.8", default-features = false, features = ["sqlite"] }');
  await dependOn('diesel = { version = "2", default-features = false, features = ["sqlite"] }');
  await dependOn(`rusqlite = "~${oldest}"`);
  assert.equal((await cargo(project, "run", "--quiet")).trim(), "1");
});
