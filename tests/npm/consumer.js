// The app that scripts/consumers has installed outside the checkout, with the packed tarball in it.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as processes from "../processes.js";

export { eventually } from "../processes.js";

assert.ok(process.env.LOGKEEL_CONSUMER, "run this through scripts/consumers");

export const inApp = (...path) => join(process.env.LOGKEEL_CONSUMER, ...path);
export const toolOfApp = (name) => import(pathToFileURL(createRequire(inApp("app")).resolve(name)));

const optionsOf = ({ cwd = inApp(), env } = {}) => ({
  cwd,
  env: {
    PATH: `${inApp("node_modules/.bin")}:${process.env.PATH}`,
    NEXT_TELEMETRY_DISABLED: "1",
    ...env,
  },
});

export const run = (command, args, options) => processes.run(command, args, optionsOf(options));
export const serve = (test, command, args, options) =>
  processes.serve(test, command, args, optionsOf(options));

/** Bundles a file of `frameworks`. It gives a function that opens or reloads a page with that as `app`. */
export async function framework(file, options) {
  const { build } = await toolOfApp("esbuild");
  const { outputFiles } = await build({
    absWorkingDir: inApp(),
    entryPoints: [`frameworks/${file}`],
    bundle: true,
    format: "esm",
    jsx: "automatic",
    write: false,
    ...options,
  });
  return async (browser, reloaded) => {
    browser.serve("/app.js", outputFiles[0].text, { "content-type": "text/javascript" });
    const page = reloaded ?? (await browser.context.newPage());
    await (reloaded ? page.reload() : page.goto(`${browser.url}/blank`));
    await page.evaluate(async () => void (window.app = await import("/app.js")));
    return page;
  };
}
