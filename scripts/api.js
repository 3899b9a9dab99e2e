// Lists what each entry of the npm package exports: node scripts/api.js FOLDER

import { resolve } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import manifest from "../bindings/web/package.json" with { type: "json" };

const [projectFolder, folder] = [resolve("bindings/web"), resolve(process.argv[2] ?? "")];
const quiet = { logLevel: ExtractorLogLevel.None };

/** @param {import("@microsoft/api-extractor").ExtractorMessage} message */
function messageCallback(message) {
  message.handled = message.logLevel !== ExtractorLogLevel.Error;
}

for (const [entry, target] of Object.entries(manifest.exports)) {
  if (typeof target === "string") continue;
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve(projectFolder, "package.json"),
    configObject: {
      projectFolder,
      mainEntryPointFilePath: resolve(projectFolder, target.types),
      compiler: { tsconfigFilePath: resolve(projectFolder, "tsconfig.json") },
      newlineKind: "lf",
      apiReport: {
        enabled: true,
        reportFileName: `npm${entry.slice(1).replace("/", "-")}`,
        reportFolder: folder,
        reportTempFolder: folder,
        // An adapter's would be the main entry's types, all over again.
        includeForgottenExports: entry === ".",
      },
      // A test checks the comments.
      messages: { extractorMessageReporting: { default: quiet } },
    },
  });
  if (!Extractor.invoke(config, { localBuild: true, messageCallback }).succeeded)
    process.exitCode = 1;
}
