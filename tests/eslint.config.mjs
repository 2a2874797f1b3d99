import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { files: ['{tests,docs}/**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['templates/**/*.js'], languageOptions: { globals: globals.browser } },
];
