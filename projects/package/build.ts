/* Builds every entry into dist. Each step compiles against the previous step's declarations. */
import { cpSync, rmSync } from 'node:fs';
import { runCommand } from './run.ts';

rmSync('dist', { recursive: true, force: true });
runCommand('tsup', ['--config', 'projects/core/tsup.config.ts', '--silent']);
// The CommonJS build bundles eventsource-parser, so it must include its license.
cpSync('node_modules/eventsource-parser/LICENSE', 'dist/core/eventsource-parser.LICENSE');

for (const name of ['angular', 'ui']) {
  runCommand('ng-packagr', [
    '-p',
    `projects/${name}/ng-package.json`,
    '-c',
    `projects/${name}/tsconfig.lib.json`,
  ]);
  // A nested package.json would break the entry's self-referencing imports of `turnstream`.
  for (const file of ['package.json', '.npmignore', 'testing']) {
    rmSync(`dist/${name}/${file}`, { recursive: true, force: true });
  }
}

const schematicsDirectory = 'projects/package/schematics';
runCommand('tsup', [
  `${schematicsDirectory}/ng-add.ts`,
  '--no-config',
  '--format=cjs',
  '--target=node26',
  '--out-dir=dist/schematics',
  '--external=/^@/',
  '--silent',
]);
for (const file of ['collection.json', 'schema.json']) {
  cpSync(`${schematicsDirectory}/${file}`, `dist/schematics/${file}`);
}
