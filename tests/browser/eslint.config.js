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
  { files: ["tests/**/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
  // Some of its functions run in the page.
  { files: ["tests/browser/graphiql.js"], languageOptions: { globals: globals.browser } },
];
