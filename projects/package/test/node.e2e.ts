import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRunsInNode } from './node-program.ts';
import { tempDirectory, packTarball, runAsUser } from './workspace.ts';

test('it streams a turn by import and by require, without Angular', () => {
  writeFileSync(join(tempDirectory, 'package.json'), '{}');
  runAsUser(tempDirectory, 'npm', 'install', packTarball());
  assert.equal(existsSync(join(tempDirectory, 'node_modules/@angular/core')), false);
  assertRunsInNode(tempDirectory);
});
