/* Compiles each `ts` and `html` block of the README and the docs as a separate module. */
import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { runCommand } from './run.ts';

const OUTPUT_DIRECTORY = '.cache/doc-samples';
const pages = ['README.md', 'projects/package/released-samples.md', ...globSync('docs/*.md')];

/** Wraps `template` in a component that imports what it uses. The template starts on line 2. */
function toComponentSource(template: string): string {
  const names = Array.from(
    template.matchAll(/<ts(-[\w-]+)|<ng-template ts(\w+)/g),
    ([, tag, slot]) =>
      `Ts${tag?.replace(/-./g, (text) => text.slice(1).toUpperCase()) ?? `${slot}Template`}`,
  );
  const imports = [...new Set(names)].join(', ');
  return `@Component({ imports: [${imports}], template: \`
${template}\` })
export class Sample {
  readonly chat = injectConversation();
  readonly text = signal('');
}
import { Component, signal } from '@angular/core';
import { injectConversation } from 'turnstream/angular';
import { ${imports} } from 'turnstream/ui';
`;
}

rmSync(OUTPUT_DIRECTORY, { recursive: true, force: true });
mkdirSync(OUTPUT_DIRECTORY, { recursive: true });
let sampleCount = 0;
for (const page of pages) {
  const text = readFileSync(page, 'utf8');
  // An `html` block that starts with a comment is a file of the tutorial, which `test:package` builds.
  const blocks = text.matchAll(/^```(ts|html(?!\n<!--))\n(.*?)^```/gms);
  for (const { 1: language, 2: code = '', index } of blocks) {
    const source = language === 'ts' ? `\n${code}export {};\n` : toComponentSource(code);
    // Pad with newlines, so that line numbers in compiler errors match the Markdown file.
    const lineNumber = text.slice(0, index).split('\n').length;
    writeFileSync(
      `${OUTPUT_DIRECTORY}/${basename(page, '.md')}-${lineNumber}.ts`,
      '\n'.repeat(lineNumber - 1) + source,
    );
    // The tutorial's samples name their files, and import each other by those names.
    const fileName = /^\/\/ src\/app\/(\S+)/.exec(code)?.[1];
    if (fileName) writeFileSync(`${OUTPUT_DIRECTORY}/${fileName}`, code);
    sampleCount++;
  }
}
writeFileSync(
  `${OUTPUT_DIRECTORY}/tsconfig.json`,
  JSON.stringify({
    extends: '../../tsconfig.json',
    // Without `paths`, the imports resolve to the built package, as they do for users.
    compilerOptions: { noEmit: true, paths: {} },
    include: ['.'],
  }),
);
runCommand('ngc', ['-p', `${OUTPUT_DIRECTORY}/tsconfig.json`]);
console.log(`${sampleCount} samples compile.`);
