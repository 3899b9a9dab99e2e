// Lists what each entry of the npm packages exports: node scripts/api.js FOLDER

import { resolve } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import manifest from "../bindings/web/package.json" with { type: "json" };

const folder = resolve(process.argv[2] ?? "");
const quiet = { logLevel: ExtractorLogLevel.None };

/** @param {import("@microsoft/api-extractor").ExtractorMessage} message */
function messageCallback(message) {
  message.handled = message.logLevel !== ExtractorLogLevel.Error;
}

/** The package for Node takes its types from the other's declarations, as it does once it is installed. */
const forNode = {
  overrideTsconfig: {
    compilerOptions: {
      module: "preserve",
      target: "esnext",
      types: [],
      paths: { logkeel: [resolve("bindings/web/dist/index.d.ts")] },
    },
    include: [resolve("target/node-types/node/ts/index.d.ts")],
  },
};

const entries = Object.entries(manifest.exports).flatMap(([entry, target]) =>
  typeof target === "string"
    ? []
    : { name: `npm${entry.slice(1).replace("/", "-")}`, project: "web", types: target.types },
);
entries.push({
  name: "npm-node",
  project: "node",
  types: "../../target/node-types/node/ts/index.d.ts",
});

for (const { name, project, types } of entries) {
  const projectFolder = resolve("bindings", project);
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve(projectFolder, "package.json"),
    configObject: {
      projectFolder,
      mainEntryPointFilePath: resolve(projectFolder, types),
      compiler:
        project === "web" ? { tsconfigFilePath: resolve(projectFolder, "tsconfig.json") } : forNode,
      newlineKind: "lf",
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: folder,
        reportTempFolder: folder,
        // An adapter's would be the main entry's types, all over again.
        includeForgottenExports: name === "npm",
      },
      // A test checks the comments.
      messages: { extractorMessageReporting: { default: quiet } },
    },
  });
  if (!Extractor.invoke(config, { localBuild: true, messageCallback }).succeeded)
    process.exitCode = 1;
}
