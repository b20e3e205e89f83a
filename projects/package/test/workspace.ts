import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { runCommand } from '../run.ts';

/** A temporary directory outside the checkout, one per test file. */
export const tempDirectory = mkdtempSync(join(tmpdir(), 'turnstream-'));
after(() => rmSync(tempDirectory, { recursive: true, force: true }));

/**
 * The environment of a user's shell. npm's variables would redirect every install to the checkout.
 */
const userEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_TEST)/.test(name),
    ),
  ),
  NG_CLI_ANALYTICS: 'false',
};

export function runAsUser(cwd: string, command: string, ...args: string[]): string {
  return runCommand(command, args, { cwd, env: userEnv, stdio: 'pipe', timeout: 600_000 });
}

/** Packs the current dist without rebuilding, and returns the tarball's path. */
export function packTarball(): string {
  const name = runAsUser(
    '.',
    'npm',
    'pack',
    '--ignore-scripts',
    '--silent',
    '--pack-destination',
    tempDirectory,
  );
  return join(tempDirectory, name.trim().split('\n').at(-1) ?? '');
}
