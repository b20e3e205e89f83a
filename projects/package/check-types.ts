/* Compiles `template-types.ts` against the built package, because a template has no `@ts-expect-error`. */
import { performCompilation, readConfiguration } from '@angular/compiler-cli';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';

const path = resolve('projects/package/template-types.ts');
const expectedErrors = new Map(
  readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line, index) =>
      Array.from(line.matchAll(/<!-- error: (.*) -->/g), ([, text = '']) => [index, text] as const),
    ),
);
const { diagnostics } = performCompilation({
  rootNames: [path],
  // Without `paths`, the imports resolve to the built package, as they do for users.
  options: {
    ...readConfiguration('tsconfig.json').options,
    noEmit: true,
    paths: {},
    strictTemplates: true,
  },
});

const missingErrors = new Map(expectedErrors);
const problems: string[] = [];
for (const { file, start = 0, messageText } of diagnostics) {
  const line = file?.getLineAndCharacterOfPosition(start).line ?? -1;
  const message = ts.flattenDiagnosticMessageText(messageText, '\n');
  const expected = expectedErrors.get(line);
  if (expected && message.includes(expected)) missingErrors.delete(line);
  else problems.push(`${file?.fileName}:${line + 1}: ${message}`);
}
for (const [line, text] of missingErrors) {
  problems.push(`${path}:${line + 1}: expected an error with ${text}`);
}
console.log(
  problems.join('\n') || `${expectedErrors.size} wrong uses in templates fail to compile.`,
);
if (problems.length) process.exitCode = 1;
