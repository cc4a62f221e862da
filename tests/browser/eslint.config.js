// Paths are relative to the repository's root, where `npm run lint` runs ESLint.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["tests/services/.tools"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["server/playground/**"],
    languageOptions: {
      globals: {
        ...globals.browser,
        GraphiQL: "readonly",
        graphqlWs: "readonly",
        React: "readonly",
        ReactDOM: "readonly",
      },
    },
  },
  { files: ["server/reader/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
  // Some of their functions run in the page.
  { files: ["tests/browser/{graphiql,reader*}.js"], languageOptions: { globals: globals.browser } },
];
