/* Compares the built declarations with the reports in api/, and checks that exports have docs. */
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

interface ExportTarget {
  readonly types?: string;
  readonly import?: ExportTarget;
}

const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as {
  exports: Record<string, ExportTarget>;
};
const entries = Object.entries(exports).flatMap(([path, target]) => {
  const file = (target.import ?? target).types;
  return file && path !== './internal'
    ? [{ name: path.slice(2).replace('/', '-') || 'core', file }]
    : [];
});
const program = ts.createProgram(
  entries.map(({ file }) => file),
  { module: ts.ModuleKind.Preserve, types: [] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });
const docsText = globSync('docs/*.md')
  .map((path) => readFileSync(path, 'utf8'))
  .join('\n');
const documentedNames = new Set(
  docsText
    .match(/```.*?```|`[^`]+`/gs)
    ?.join(' ')
    .match(/\w+/g),
);
const errors: string[] = [];

/** Returns the declaration files that an entry shares with `turnstream/internal`. */
function getChunks(source: ts.SourceFile): ts.SourceFile[] {
  const paths = new Set(source.text.match(/(?<= from ')\.\/.*(?=\.js')/g));
  return [...paths].flatMap(
    (path) => program.getSourceFile(join(dirname(source.fileName), `${path}.d.ts`)) ?? [],
  );
}

for (const { name, file } of entries) {
  const source = program.getSourceFile(file) as ts.SourceFile;
  for (const symbol of checker.getExportsOfModule(
    checker.getSymbolAtLocation(source) as ts.Symbol,
  )) {
    const resolvedSymbol =
      symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    if (!resolvedSymbol.getDocumentationComment(checker).length) {
      errors.push(`${name}: ${symbol.name} has no TSDoc.`);
    }
    const isPublicValue =
      resolvedSymbol.flags & ts.SymbolFlags.Value && !symbol.name.startsWith('ɵ');
    if (isPublicValue && !documentedNames.has(symbol.name)) {
      errors.push(`${name}: ${symbol.name} is not documented in docs/*.md.`);
    }
  }

  const reportFile = `projects/package/api/${name}.api.txt`;
  const report = [...getChunks(source), source]
    .map((sourceFile) => printer.printFile(sourceFile))
    .join('')
    .replace(/^ *(private|protected|static ɵ).*\n|^.* from '\.\/.*\n/gm, '');
  if (process.argv.includes('--update')) writeFileSync(reportFile, report);
  else if (!existsSync(reportFile) || readFileSync(reportFile, 'utf8') !== report) {
    errors.push(
      `${name}: the API differs from ${reportFile}. If the change is intended, run: npm run check:api -- --update`,
    );
  }
}

console.log(errors.join('\n') || 'The API matches its report.');
if (errors.length) process.exitCode = 1;
