import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  ...typescript.config({
    files: ["src/**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { hooks },
    rules: {
      "hooks/rules-of-hooks": "error",
      "hooks/exhaustive-deps": "error",
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  }),
];
