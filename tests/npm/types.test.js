// The tarball's manifest and types, and the docs' snippets against them.

import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fromRoot } from "../root.js";
import { inApp, run, toolOfApp } from "./consumer.js";

const { default: ts } = await toolOfApp("typescript");
const tarball = fromRoot("target/logkeel.tgz");
const { exports } = JSON.parse(readFileSync(inApp("node_modules/logkeel/package.json")));

test("publint finds nothing", () => run("publint", [tarball, "--strict"]));

test("the types resolve wherever ES modules do", () =>
  run("attw", [tarball, "--profile", "esm-only"]));

test("the package for Node passes both, and its types resolve from `require` too", async () => {
  const forNode = fromRoot("target/debug/logkeel-node.tgz");
  await run("publint", [forNode, "--strict"]);
  await run("attw", [forNode]);
});

test("the root of the repository, which an install from git takes, is the same package", () => {
  const [root, own] = ["", "bindings/web/"].map((folder) =>
    JSON.parse(readFileSync(fromRoot(`${folder}package.json`))),
  );
  assert.deepEqual({ ...root, ...own }, root);
});

test("the main entry imports nothing, and an adapter only it and its own framework", () => {
  const importsOf = (file) =>
    ts.preProcessFile(readFileSync(inApp("node_modules/logkeel/dist", file), "utf8"), true, true)
      .importedFiles;
  const expected = {
    "index.js": [],
    "inline.js": ["./tools-inline.js"],
    "ai.js": ["ai", "logkeel"],
    "ai-react.js": ["react"],
    "claude-agent.js": ["@anthropic-ai/claude-agent-sdk", "logkeel"],
    "langgraph.js": ["@langchain/langgraph-checkpoint", "logkeel"],
    "openai-agents.js": ["@openai/agents-core", "logkeel"],
    "react.js": ["logkeel", "react"],
    "sync.js": [],
  };
  for (const [file, imports] of Object.entries(expected))
    assert.deepEqual(
      [...new Set(importsOf(file).map(({ fileName }) => fileName))].sort(),
      imports,
      file,
    );
});

test("everything that is exported has a doc comment, and nothing is `any`", () => {
  const entries = Object.values(exports).flatMap(({ types }) =>
    types ? inApp("node_modules/logkeel", types) : [],
  );
  entries.push(inApp("node_modules/logkeel-node/dist/index.d.ts"));
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, strict: true });
  const checker = program.getTypeChecker();
  const faults = [];
  let documented = 0;
  const visit = (node, name) => {
    if (ts.isPrivateIdentifier(node.name ?? node)) return;
    const path = node.name ? `${name} ${node.name.getText()}` : name;
    if (node.kind === ts.SyntaxKind.AnyKeyword) faults.push(`any in${path}`);
    const isTopLevel = ts.isSourceFile(node.parent);
    if (isTopLevel || ts.isTypeElement(node) || ts.isClassElement(node)) {
      if (ts.getJSDocCommentsAndTags(node).length === 0) faults.push(`no comment on${path}`);
      else documented++;
    }
    node.forEachChild((child) => void visit(child, path));
  };
  for (const entry of entries) {
    for (const symbol of checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(entry)),
    )) {
      const { declarations } =
        symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      for (const declaration of declarations) visit(declaration, "");
    }
  }
  assert.deepEqual(faults, []);
  assert.ok(documented > 200, `only ${documented} were seen`);
});

test("the docs' snippets compile", async () => {
  rmSync(inApp("out/snippets"), { recursive: true, force: true });
  cpSync(inApp("snippets"), inApp("out/snippets"), { recursive: true });
  const pages = ["README.md", ...readdirSync(fromRoot("docs")).map((page) => `docs/${page}`)];
  let count = 0;
  for (const page of pages.filter((name) => name.endsWith(".md"))) {
    for (const [, language, code] of readFileSync(fromRoot(page), "utf8").matchAll(
      /^```(tsx?)\n(.*?)^```/gms,
    ))
      writeFileSync(inApp(`out/snippets/${page.replace(/\W/g, "-")}-${++count}.${language}`), code);
  }
  assert.ok(count >= 20, `only ${count} were found`);
  await run("tsc", ["--project", "out/snippets"]);
});
