import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', 'tests/cases/'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' },
  },
  {
    files: ['extension-static/**/*.js'],
    languageOptions: { globals: { ...globals.browser, ...globals.serviceworker, chrome: 'readonly' } },
    rules: { 'no-eval': 'error', 'no-implied-eval': 'error', 'no-new-func': 'error' },
  },
  {
    // The files of each folder are joined into one scope at run time. tsc sees them together; ESLint does not.
    files: ['extension-static/{page,main-world}/**/*.js'],
    languageOptions: { sourceType: 'script' },
    rules: {
      'no-undef': 'off',
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-unused-vars': ['error', { vars: 'local' }],
    },
  },
  {
    // Each file is the body of one function, which calls one of its declarations.
    files: ['native-host/evidence/page/*.js'],
    languageOptions: { sourceType: 'script', globals: globals.browser },
    rules: { 'no-unused-vars': ['error', { vars: 'local' }] },
  },
  { files: ['native-host/hub/panel/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['tests/**/*.{js,mjs}'], ignores: ['tests/widgets/'], languageOptions: { globals: globals.node } },
  {
    files: ['tests/widgets/*.{js,jsx}', 'cli/**/*.js'],
    languageOptions: {
      globals: { ...globals.browser, report: 'readonly' },
      parserOptions: { ecmaFeatures: { jsx: true } },
    },
  },
];
