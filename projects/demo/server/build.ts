import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';

/** Builds the Angular app that `createSiteRoutes()` serves, unless `--no-build` is passed. */
export function buildApp(): void {
  if (process.argv.includes('--no-build')) return;
  console.log('Building the sample app…');
  const cliPath = createRequire(import.meta.url).resolve('@angular/cli/bin/ng.js');
  execFileSync(process.execPath, [cliPath, 'build', 'demo'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
