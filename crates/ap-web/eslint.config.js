import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["assets/*.js"], languageOptions: { globals: globals.browser } },
  // The suite runs in Node, and hands some of its functions to the page.
  {
    files: ["browser/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
