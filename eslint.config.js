import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import hooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  {
    ignores: [
      ".tools",
      "target",
      "dist",
      "bindings/{node,web}/dist",
      "bindings/web/ts/browser/wasm",
      "bindings/web/ts/engine/protocol.ts",
      "www/dist",
      "www/src/conversation/wasm",
      "examples/*/{pkg,.next}",
    ],
  },
  js.configs.recommended,
  {
    files: [
      "bindings/web/{engine,js,ts}/**/*.{js,ts}",
      "bindings/node/ts/*.ts",
      "www/src/**/*.{ts,tsx}",
      "scripts/*.js",
    ],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // The type checker knows the globals.
      "no-undef": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  {
    files: ["www/src/**", "bindings/web/ts/adapters/{,ai-}react.ts"],
    plugins: { hooks },
    rules: {
      "hooks/rules-of-hooks": "error",
      "hooks/exhaustive-deps": "error",
      // A handler's result is never used.
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  {
    // Its build checks its types, in an app that has Next.js.
    files: ["examples/next-chat/**/*.{ts,tsx}"],
    extends: [typescript.configs.strict],
  },
  {
    files: ["tests/**/*.jsx"],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
  },
  {
    // These run in Node, and hand functions to a page.
    files: ["tests/**/*.{js,cjs}", "benches/**/*.js"],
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
