import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Returns the path of the first of `names` that is on `PATH`. */
export function findExecutable(...names: string[]): string | undefined {
  const directories = process.env['PATH']?.split(delimiter) ?? [];
  return names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find(existsSync);
}
