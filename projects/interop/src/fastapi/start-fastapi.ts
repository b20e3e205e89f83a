import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startServerProcess, type ServerProcess } from '../server-process.ts';

const PACKAGES = ['fastapi=0.136', 'sse-starlette=3.5', 'uvicorn'];
const ENVIRONMENT_DIRECTORY = join(
  import.meta.dirname,
  '../../.cache',
  PACKAGES.join('_').replaceAll('=', '-'),
);
const INSTALLED_MARKER_PATH = join(ENVIRONMENT_DIRECTORY, 'installed');

/** Starts server.py. The first call installs its packages from conda-forge. */
export async function startFastApi(): Promise<ServerProcess> {
  if (!existsSync(INSTALLED_MARKER_PATH)) await installPackages();
  const executable = join(ENVIRONMENT_DIRECTORY, 'bin/python');
  return startServerProcess([join(import.meta.dirname, 'server.py')], {}, { executable });
}

async function installPackages(): Promise<void> {
  const args = [
    'create',
    '-y',
    '-p',
    ENVIRONMENT_DIRECTORY,
    '--override-channels',
    '-c',
    'conda-forge',
  ];
  try {
    await promisify(execFile)('micromamba', [...args, '--quiet', ...PACKAGES]);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(
      `startFastApi(): micromamba is not on PATH. Install it, so that the tests can install ${PACKAGES.join(', ')} from conda-forge.`,
      { cause },
    );
  }
  await writeFile(INSTALLED_MARKER_PATH, '');
}
