import type { Config } from 'jest';

const ESM_ONLY_PACKAGES = ['eventsource-parser', 'fast-check', 'pure-rand', 'hono'];
const tsconfig = '<rootDir>/tsconfig.spec.json';

const sharedConfig = {
  testMatch: ['**/*.spec.ts'],
  moduleNameMapper: {
    '^turnstream$': '<rootDir>/projects/core/src/index.ts',
    '^turnstream/(internal|testing)$': '<rootDir>/projects/core/src/$1',
    '^turnstream/(angular|ui|ui/testing)$': '<rootDir>/projects/$1/src',
    '^turnstream/(.*)$': '<rootDir>/projects/core/src/protocols/$1',
  },
  transformIgnorePatterns: [`node_modules/(?!(.*\\.mjs$|(${ESM_ONLY_PACKAGES.join('|')})/))`],
};

const config: Config = {
  testTimeout: 30_000,
  projects: [
    {
      ...sharedConfig,
      displayName: 'core',
      roots: ['<rootDir>/projects/core'],
      transform: { '\\.[jt]s$': ['ts-jest', { tsconfig }] },
    },
    {
      ...sharedConfig,
      displayName: 'angular',
      roots: [
        '<rootDir>/projects/angular',
        '<rootDir>/projects/ui',
        '<rootDir>/projects/package/recipes',
      ],
      testEnvironment: '<rootDir>/projects/angular/test/jsdom-environment.cjs',
      setupFilesAfterEnv: ['<rootDir>/projects/angular/test/setup.ts'],
      transform: {
        '\\.(ts|m?js|html)$': [
          'jest-preset-angular',
          { tsconfig, stringifyContentPathRegex: '\\.html$' },
        ],
      },
    },
  ],
};

export default config;
