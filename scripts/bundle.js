// Bundles the npm package's code: node scripts/bundle.js BUILD

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const [source, dist] = ["bindings/web/ts", "bindings/web/dist"];
const adapters = `${source}/adapters`;
const BUILD = JSON.stringify(process.argv[2]);

/** @type {import("esbuild").BuildOptions} */
const common = { bundle: true, format: "esm", target: "es2022", outdir: dist, logLevel: "warning" };

/** @type {import("esbuild").BuildOptions} */
const main = { ...common, minify: true, logOverride: { "duplicate-object-key": "silent" } };

/**
 * An adapter imports the package by name, and so gets the same build of it as the app.
 *
 * @type {import("esbuild").BuildOptions}
 */
const adapter = { ...common, packages: "external" };

/** @type {import("esbuild").Plugin} */
const inlineFiles = {
  name: "inline files",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/files\.js$/ }, () => ({
      path: resolve(source, "browser/files-inline.ts"),
    }));
    bundler.onResolve({ filter: /^\.\/tools-inline\.js$/ }, () => ({ external: true }));
  },
};

/** @param {string} file */
const inlined = (file) =>
  JSON.stringify(gzipSync(readFileSync(`${dist}/${file}`), { level: 9 }).toString("base64"));

await Promise.all([
  build({ ...main, entryPoints: [`${source}/index.ts`], define: { BUILD }, sourcemap: true }),
  build({
    ...main,
    entryPoints: { inline: `${source}/index.ts` },
    define: { BUILD, INLINE_WASM: inlined("base.wasm") },
    plugins: [inlineFiles],
  }),
  build({
    ...main,
    entryPoints: [`${source}/browser/tools-inline.ts`],
    define: { INLINE_WASM: inlined("tools.wasm") },
  }),
  build({ ...main, entryPoints: { sync: `${source}/sync/index.ts` }, sourcemap: true }),
  build({
    ...main,
    entryPoints: { "sync-inline": `${source}/sync/index.ts` },
    define: { INLINE_WASM: inlined("sync.wasm") },
    plugins: [inlineFiles],
  }),
  build({ ...common, entryPoints: [`${source}/types/model.ts`] }),
  build({ ...adapter, entryPoints: { ai: `${adapters}/ai/index.ts` } }),
  build({ ...adapter, entryPoints: { "claude-agent": `${adapters}/claude-agent/index.ts` } }),
  build({ ...adapter, entryPoints: { langgraph: `${adapters}/langgraph/index.ts` } }),
  build({ ...adapter, entryPoints: { "openai-agents": `${adapters}/openai-agents/index.ts` } }),
  build({
    ...adapter,
    entryPoints: [`${adapters}/react.ts`, `${adapters}/ai-react.ts`],
    banner: { js: '"use client";' },
  }),
]);
