import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  {
    ignores: [
      ".tools",
      "target",
      "bindings/web/dist",
      "bindings/web/ts/wasm",
      "www/logkeel",
      "examples/*/pkg",
    ],
  },
  js.configs.recommended,
  {
    files: ["bindings/web/{js,ts}/**/*.{js,ts}", "www/*.js", "scripts/*.js"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // The type checker knows the globals.
      "no-undef": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["tests/**/*.jsx"],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
  {
    // These run in Node, and hand functions to a page.
    files: ["tests/**/*.js", "benches/**/*.js"],
    languageOptions: {
      globals: {
        ...globals.node,
        ...globals.browser,
        logkeel: false,
        codeOf: false,
        store: false,
        chat: false,
        seen: false,
      },
    },
  },
);
