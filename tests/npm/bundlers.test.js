// The tarball in each kind of app, with no plugin or setting of its own.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { browserFor } from "../browser/browser.js";
import { eventually, inApp, run, serve, toolOfApp } from "./consumer.js";

const FIRST = "asked,answered (found at 2)";
const SECOND = "asked,answered,asked,answered (found at 2)";

/** The page and its worker each append and read, and find that again after a reload. */
async function assertWorks(t, { root, url }) {
  const browser = await browserFor(t, { root });
  const page = await browser.context.newPage();
  const output = () => page.textContent("output");
  await page.goto(url ?? browser.url);
  await eventually(output, `${FIRST} | ${FIRST}`);
  await page.reload();
  await eventually(output, `${SECOND} | ${SECOND}`);
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
}

function outputFolder(name) {
  rmSync(inApp("out", name), { recursive: true, force: true });
  cpSync(inApp("page/index.html"), inApp("out", name, "index.html"));
  return inApp("out", name);
}

const wasmFilesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".wasm"));

/** The page's own files, which import the package by its URL. */
function unbundled(name) {
  const root = outputFolder(name);
  cpSync(inApp("page"), root, { recursive: true });
  cpSync(inApp("node_modules/logkeel/dist"), `${root}/logkeel`, { recursive: true });
  writeFileSync(
    `${root}/use.js`,
    readFileSync(`${root}/use.js`, "utf8").replace('"logkeel"', '"./logkeel/index.js"'),
  );
  return root;
}

test("Vite's dev server", async (t) => {
  await assertWorks(t, await serve(t, "vite", ["page", "--host", "127.0.0.1", "--port", "0"]));
});

test("Vite's build", async (t) => {
  const root = outputFolder("vite");
  await run("vite", ["build", "page", "--outDir", root]);
  assert.equal(wasmFilesIn(root).length, 2);
  await assertWorks(t, { root });
});

for (const mode of ["development", "production"]) {
  test(`webpack for ${mode}`, async (t) => {
    const [{ default: webpack }, root] = [await toolOfApp("webpack"), outputFolder(mode)];
    const stats = await promisify(webpack)({
      mode,
      context: inApp(),
      entry: "./page/main.js",
      output: { path: root },
    });
    // Its hints on size are all that it may warn of.
    const { errors, warnings } = stats.toJson();
    assert.deepEqual(
      [...errors, ...warnings.filter(({ message }) => !/size limit|performance/.test(message))],
      [],
    );
    assert.equal(wasmFilesIn(root).length, 2);
    await assertWorks(t, { root });
  });
}

test("esbuild", async (t) => {
  const root = outputFolder("esbuild");
  await run("esbuild", [
    "page/main.js",
    "page/worker.js",
    "--bundle",
    "--format=esm",
    `--outdir=${root}`,
  ]);
  await assertWorks(t, { root });
});

test("esbuild with splitting, which leaves the tools for later", async (t) => {
  const root = outputFolder("esbuild-split");
  const options = ["--bundle", "--format=esm", "--splitting", "--minify", `--outdir=${root}`];
  await run("esbuild", ["page/main.js", "page/worker.js", ...options]);
  const gzipped = (file) => gzipSync(readFileSync(file)).length;
  const total = (sizes) => sizes.reduce((sum, size) => sum + size);
  const first = readdirSync(root).filter((file) => !file.startsWith("tools-inline"));
  const fetched = ["index.js", "base.wasm"].map((file) => inApp("node_modules/logkeel/dist", file));
  assert.ok(
    total(first.map((file) => gzipped(`${root}/${file}`))) < 1.1 * total(fetched.map(gzipped)),
  );
  await assertWorks(t, { root });
});

test("esbuild, with the wasm beside the bundle", async (t) => {
  const root = outputFolder("esbuild-small");
  const options = ["--bundle", "--format=esm", "--conditions=production", `--outdir=${root}`];
  await run("esbuild", ["page/main.js", "page/worker.js", ...options]);
  const dist = inApp("node_modules/logkeel/dist");
  for (const file of wasmFilesIn(dist)) cpSync(`${dist}/${file}`, `${root}/${file}`);
  assert.ok(readFileSync(`${root}/main.js`).length < 100_000);
  await assertWorks(t, { root });
});

test("a module script with no bundler", (t) => assertWorks(t, { root: unbundled("plain") }));

test("a service worker", async (t) => {
  const browser = await browserFor(t, { root: unbundled("service-worker") });
  const page = await browser.context.newPage();
  await page.goto(`${browser.url}/blank`);
  const answer = await page.evaluate(async () => {
    const { serviceWorker } = navigator;
    await serviceWorker.register("/service-worker.js", { type: "module" });
    (await serviceWorker.ready).active.postMessage("go");
    return new Promise((resolve) => (serviceWorker.onmessage = ({ data }) => resolve(data)));
  });
  assert.equal(answer, FIRST);
});

test("a Manifest V3 extension", async (t) => {
  const extension = outputFolder("extension");
  cpSync(inApp("extension/manifest.json"), `${extension}/manifest.json`);
  await run("esbuild", [
    "extension/background.js",
    "--bundle",
    "--format=esm",
    `--outdir=${extension}`,
  ]);
  const { context } = await browserFor(t, { extension });
  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent("serviceworker"));
  await eventually(() => worker.evaluate(() => globalThis.result), FIRST);
});

for (const bundler of ["--turbopack", "--webpack"]) {
  test(`Next.js with ${bundler}, rendered on the server`, async (t) => {
    await run("next", ["build", "next", bundler]);
    const { url } = await serve(t, "next", [
      "start",
      "next",
      "--hostname",
      "127.0.0.1",
      "--port",
      "0",
    ]);
    assert.match(await (await fetch(url)).text(), /<p>loading<\/p>/);
    const page = await (await browserFor(t)).context.newPage();
    await page.goto(url);
    await eventually(() => page.textContent("p"), "0 records");
    await page.click("button");
    await eventually(
      () => Promise.all([page.textContent("output"), page.textContent("p")]),
      [FIRST, "2 records"],
    );
  });
}

test("in Node, the codec and a store in memory work, and IndexedDB is refused", async () => {
  const program = `
    import { loadCodec, openStore } from "logkeel";
    import { use } from "./page/use.js";
    openStore("never awaited");
    const codec = await loadCodec();
    const encoder = codec.encoder();
    encoder.push(['"hi"'], 1);
    console.log(codec.decoder().push(encoder.take()).records[0].event);
    console.log(await use("test", openStore("test", { backend: "memory" })));
    await openStore("test").catch((error) => console.log(error.code, error.message));`;
  const [decoded, used, refused] = (
    await run("node", ["--input-type=module", "--eval", program])
  ).split("\n");
  assert.deepEqual([decoded, used], ['"hi"', FIRST]);
  assert.match(refused, /^Unavailable .*no IndexedDB.*memory/);
});

test("Vite's build of a page that syncs", async (t) => {
  const [source, root] = [outputFolder("sync-source"), outputFolder("sync")];
  writeFileSync(
    `${source}/main.js`,
    `import { openStore } from "logkeel";
    import { sync, syncHandler } from "logkeel/sync";
    const [store, hub] = await Promise.all([openStore("device"), openStore("hub")]);
    store.session("chat").append("hi");
    const report = await sync(store, { url: "/", fetch: (url, init) => syncHandler(() => hub)(new Request(url, init)) });
    document.querySelector("output").textContent = report.recordsSent;`,
  );
  await run("vite", ["build", source, "--outDir", root]);
  assert.equal(wasmFilesIn(root).length, 3);
  const browser = await browserFor(t, { root });
  const page = await browser.context.newPage();
  await page.goto(browser.url);
  await eventually(() => page.textContent("output"), "1");
});
