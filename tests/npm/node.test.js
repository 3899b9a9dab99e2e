// The package for Node in an app: each runtime, and the adapters.

/* global load, shown */

import assert from "node:assert/strict";
import { test } from "node:test";
import { temporaryFolder } from "../processes.js";
import { eventually, inApp, run, toolOfApp } from "./consumer.js";

const { openStore } = await toolOfApp("logkeel-node");

for (const [runtime, ...args] of [
  ["node"],
  ["bun", "--no-install"],
  ["deno", "run", "--allow-all", "--cached-only"],
])
  for (const program of ["import.js", "require.cjs", "worker.js"])
    test(
      `${runtime} runs ${program}, and exits once its writes have landed`,
      { timeout: 60_000 },
      async (t) => {
        const folder = temporaryFolder(t);
        const env = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NO_COLOR: "1" };
        const output = await run(runtime, [...args, `node/${program}`, folder], { env });
        assert.deepEqual(JSON.parse(output), [{ text: "hé" }, "abc", true, true]);
        const chat = (await openStore(folder)).namespace("ana").session("chat");
        assert.deepEqual(
          [(await chat.read()).records[1].event, (await chat.draft()).chunks],
          ["last", ["last"]],
        );
      },
    );

/**
 * Bundles a file of `frameworks` onto the addon, as a server's bundler would: the adapter gets its own copy of
 * logkeel. Each call of the result loads it anew, on the same store.
 */
async function onAddon(t, file) {
  process.env.STORES = temporaryFolder(t);
  const outfile = inApp("out/node", file);
  const setup = (bundler) =>
    bundler.onResolve({ filter: /^logkeel$/ }, ({ importer }) =>
      importer.endsWith(`frameworks/${file}`) ? { path: inApp("node/store.js") } : undefined,
    );
  await (
    await toolOfApp("esbuild")
  ).build({
    entryPoints: [inApp("frameworks", file)],
    bundle: true,
    format: "esm",
    external: ["logkeel-node", "node:*"],
    plugins: [{ name: "the addon", setup }],
    outfile,
  });
  let loads = 0;
  return () => import(`${outfile}?${loads++}`);
}

test("the Vercel AI SDK's transport keeps a chat, and an answer that was cut short", async (t) => {
  const start = await onAddon(t, "ai.js");
  await start();
  const asked = chat.sendMessage({ text: "Hi" });
  await globalThis.model.say("Hello");
  await globalThis.model.end();
  await asked;
  const cut = chat.sendMessage({ text: "More" });
  await globalThis.model.say("Wel");
  await eventually(() => shown().at(-1), "assistant: Wel");
  await chat.stop();
  await cut;
  await start();
  await eventually(
    () => load().then(shown),
    ["user: Hi", "assistant: Hello", "user: More", "assistant: Wel (interrupted)"],
  );
});

test("the OpenAI Agents SDK's session keeps its history, and settles races between two servers", async (t) => {
  const start = await onAddon(t, "openai-agents.js");
  const apps = [await start(), await start()];
  for (const app of apps) await app.turn(app.sessionOf(), "Hi", [[app.assistantMessage("Hello")]]);
  await apps[0].sessionOf().addItems(Array.from({ length: 36 }, (_, n) => apps[0].user(`${n}`)));
  const popped = await Promise.all(
    apps.flatMap((app) => Array.from({ length: 18 }, () => app.sessionOf().popItem())),
  );
  assert.equal(new Set(popped.map(({ content }) => content)).size, 36);
  assert.deepEqual(
    (await apps[1].sessionOf().getItems()).map(({ role }) => role),
    ["user", "assistant", "user", "assistant"],
  );
});
