import { spawnSync, type SpawnSyncOptions } from 'node:child_process';

/**
 * Runs `command` synchronously, and throws if it fails. `options.stdio` defaults to `'inherit'`.
 */
export function runCommand(
  command: string,
  args: readonly string[],
  options: SpawnSyncOptions = {},
): string {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    stdio: 'inherit',
    // On Windows, npm installs commands as batch files, which need a shell.
    shell: process.platform === 'win32',
    ...options,
  });
  if (status === 0) return String(stdout);
  throw new Error(
    `runCommand(): "${[command, ...args].join(' ')}" failed with exit status ${status}.\n${[stdout, stderr].join('')}`,
    {
      cause: error,
    },
  );
}
