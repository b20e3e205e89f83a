import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { tempDirectory, packTarball, runAsUser } from './workspace.ts';

const ANGULAR_PACKAGES = ['cdk', 'common', 'compiler', 'compiler-cli', 'core', 'platform-browser'];
const OTHER_PACKAGES = ['@ngrx/signals', 'jest', 'jest-environment-jsdom', 'jest-preset-angular'];

const ANGULAR_PROJECT = {
  testMatch: ['**/*.spec.ts'],
  preset: 'jest-preset-angular',
  testEnvironment: '<rootDir>/jsdom-environment.cjs',
  setupFilesAfterEnv: ['<rootDir>/setup.ts'],
};
const JEST_CONFIG = {
  projects: [
    { testMatch: ['**/node.spec.js'] },
    { ...ANGULAR_PROJECT, displayName: 'no exception' },
    {
      ...ANGULAR_PROJECT,
      // The configuration that docs/testing.md documented in 0.1.0, which must keep working.
      displayName: 'released',
      transformIgnorePatterns: ['node_modules/(?!(.*\\.mjs$|marked/))'],
    },
  ],
};
const TSCONFIG = { compilerOptions: { allowJs: true, isolatedModules: true, target: 'ES2022' } };

const NODE_SPEC = `
const { defineTool, openConversation, toolbox } = require('turnstream');
const { agUi } = require('turnstream/ag-ui');
const { scriptedAgent } = require('turnstream/testing');

it('parses server-sent events', async () => {
  const chat = openConversation(agUi({ endpoint: '/ag-ui', fetch: scriptedAgent() }));
  expect((await chat.send('Hi')).text).toBe('You said: Hi');
});

it('loads the JSON Schema validator', async () => {
  const script = ({ results: [result] }) => [result?.output ?? { type: 'call', name: 'ping', input: {} }];
  const ping = defineTool({ name: 'ping', description: '', readOnly: true, execute: () => 'pong' });
  const agent = agUi({ endpoint: '/ag-ui', fetch: scriptedAgent({ script }) });
  const chat = openConversation(agent, { tools: toolbox([ping]) });
  expect((await chat.send('Hi')).text).toBe('pong');
});`;

const MARKDOWN_SPEC = `
import { TestBed } from '@angular/core/testing';
import { TsMarkdown } from 'turnstream/ui';

it('renders math and a highlighted fence', async () => {
  const fixture = TestBed.createComponent(TsMarkdown);
  fixture.componentRef.setInput('text', '&alpha; $x^2$\\n\\n~~~python\\nimport os\\n~~~');
  await fixture.whenStable();
  const texts = ['p', 'msup', '.ts-token-keyword'].map(
    (selector) => fixture.nativeElement.querySelector(selector)?.textContent,
  );
  expect(texts).toEqual(['α x2', 'x2', 'import']);
});`;

function readComponentSpec() {
  const samples = readFileSync('projects/package/released-samples.md', 'utf8').split(/^```.*$/m);
  return samples.find((sample) => sample.includes('TestBed.createComponent'))!;
}

test("a user's Jest project loads the package, in Node and in Angular, with and without the released transform exception", () => {
  const projectDirectory = join(tempDirectory, 'jest');
  mkdirSync(projectDirectory);
  const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const packageNames = [
    ...ANGULAR_PACKAGES.map((name) => `@angular/${name}`),
    ...OTHER_PACKAGES,
    'typescript',
  ];
  const files = {
    'package.json': JSON.stringify({
      devDependencies: Object.fromEntries(
        packageNames.map((name) => [name, devDependencies[name]]),
      ),
      jest: JEST_CONFIG,
    }),
    'tsconfig.spec.json': JSON.stringify(TSCONFIG),
    'node.spec.js': NODE_SPEC,
    'markdown.spec.ts': MARKDOWN_SPEC,
    'component.spec.ts': readComponentSpec(),
  };
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(projectDirectory, name), content);
  }
  for (const name of ['jsdom-environment.cjs', 'setup.ts']) {
    cpSync(`projects/angular/test/${name}`, join(projectDirectory, name));
  }
  runAsUser(projectDirectory, 'npm', 'install', packTarball());

  const { numPassedTests, numTotalTests } = JSON.parse(
    runAsUser(projectDirectory, 'npx', 'jest', '--json'),
  );
  assert.deepEqual([numPassedTests, numTotalTests], [6, 6]);
});
