import js from '@eslint/js';
import angular from 'angular-eslint';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const TESTS = ['**/*.spec.ts', '**/*.e2e.ts', '**/*.interop.ts', '**/test/scenarios/*.ts'];

/** Imports point one way: ui → angular → core ← protocols. */
const forbid = (files, message, regex) => ({
  files,
  ignores: TESTS,
  rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
});

export default defineConfig(
  { ignores: ['**/dist', '**/.angular', '**/.cache', '**/test-results'] },
  js.configs.recommended,
  {
    files: ['**/*.{js,mjs,cjs}'],
    languageOptions: {
      globals: Object.fromEntries(
        ['console', 'process', 'URL', 'fetch'].map((name) => [name, 'readonly']),
      ),
    },
  },
  {
    files: ['**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true },
    },
    rules: {
      curly: ['error', 'multi-line'],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-floating-promises': [
        'error',
        // A turn runs whether or not it is awaited, and leaves no unhandled rejection.
        { allowForKnownSafePromises: ['Turn'] },
      ],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, argsIgnorePattern: '^_' },
      ],
      '@typescript-eslint/only-throw-error': ['error', { allow: ['HttpErrorResponse'] }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: TESTS,
    extends: [typescript.configs.disableTypeChecked],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc']",
          message: 'Await this call. Otherwise the test passes before the property is checked.',
        },
      ],
    },
  },
  {
    files: ['projects/{angular,ui,demo}/src/**/*.ts'],
    extends: [angular.configs.tsRecommended],
    processor: angular.processInlineTemplates,
    rules: { '@angular-eslint/prefer-on-push-component-change-detection': 'error' },
  },
  {
    files: ['projects/{angular,ui,demo}/src/**/*.html'],
    extends: [angular.configs.templateRecommended, angular.configs.templateAccessibility],
  },
  forbid(
    ['projects/core/src/**/*.ts'],
    'The core knows no protocol, no Angular and no Node.',
    '^(@angular/|@ngrx/|node:|turnstream)|/(protocols|testing)(/|$)',
  ),
  forbid(
    ['projects/core/src/protocols/**/*.ts'],
    "A protocol imports only the core's entries and its own directory.",
    '^(@angular/|@ngrx/|node:|turnstream/(?!internal$)|\\.\\./)',
  ),
  forbid(
    ['projects/core/src/testing/**/*.ts'],
    'The test kit imports only entries, and runs without Angular or Node.',
    '^(@angular/|@ngrx/|node:|turnstream/(angular|ui)|\\.\\./\\.\\./)',
  ),
  forbid(
    ['projects/angular/src/**/*.ts'],
    "The Angular layer imports only the core's entries.",
    '^turnstream/(?!internal$)|/(core|ui)/src',
  ),
  forbid(
    ['projects/ui/src/**/*.ts'],
    'The components import only the entries of the core and the Angular layer.',
    '^turnstream/(?!(angular|internal)$)|/(core|angular)/src',
  ),
);
