/* Fails if the gzipped initial chunks for a set of imports exceed their size budget. */
import { buildSync, type Metafile } from 'esbuild';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';

interface SizeBudget {
  readonly imports: Readonly<Record<string, string>>;
  readonly limitKb: number;
  /** The `OPTIONAL_PACKAGES` that these imports need. */
  readonly packages?: readonly string[];
}

const OPTIONAL_PACKAGES = ['@cfworker/json-schema', '@streamparser/json'];

const SIZE_BUDGETS: readonly SizeBudget[] = [
  { imports: { ndjson: 'turnstream/ndjson', collect: 'turnstream' }, limitKb: 10.3 },
  { imports: { durable: 'turnstream/durable' }, limitKb: 17.5 },
  {
    imports: { openConversation: 'turnstream', aiSdk: 'turnstream/ai-sdk' },
    limitKb: 37.2,
  },
  { imports: { toolbox: 'turnstream', defineTool: 'turnstream' }, limitKb: 3.5 },
  { imports: { selectTextDeltas: 'turnstream', selectToolCalls: 'turnstream' }, limitKb: 6.5 },
  {
    imports: { selectPartialObject: 'turnstream' },
    limitKb: 13.5,
    packages: ['@streamparser/json'],
  },
];

/** Returns `path` and the chunks that it imports statically. */
function getInitialChunks(metafile: Metafile, path: string): string[] {
  const staticImports = (metafile.outputs[path]?.imports ?? []).filter(
    ({ kind, external }) => kind === 'import-statement' && !external,
  );
  return [
    ...new Set([path, ...staticImports.flatMap((chunk) => getInitialChunks(metafile, chunk.path))]),
  ];
}

for (const { imports, limitKb, packages = [] } of SIZE_BUDGETS) {
  const contents = Object.entries(imports)
    .map(([name, entry]) => `export { ${name} } from '${entry}';`)
    .join('');
  const { outputFiles, metafile } = buildSync({
    stdin: { contents, resolveDir: '.' },
    // Otherwise the `paths` in tsconfig.json would resolve to the sources instead of dist.
    tsconfigRaw: {},
    bundle: true,
    minify: true,
    format: 'esm',
    external: ['rxjs'],
    splitting: true,
    outdir: 'out',
    metafile: true,
    write: false,
  });
  const chunks = getInitialChunks(metafile, 'out/stdin.js');
  const texts = chunks.map(
    (chunk) => outputFiles.find(({ path }) => path === resolve(chunk))?.text,
  );
  // An app's bundler resolves the rxjs imports, so they are excluded from the size.
  const code = texts.join('').replace(/import\{[^}]*\}from"rxjs";/g, '');
  const sizeKb = gzipSync(code, { level: 9 }).length / 1000;
  console.log(`${Object.keys(imports).join(' and ')}: ${sizeKb.toFixed(1)} kB, limit ${limitKb}`);
  const inputs = chunks.flatMap((chunk) => Object.keys(metafile.outputs[chunk]?.inputs ?? {}));
  const unexpectedPackages = OPTIONAL_PACKAGES.filter(
    (name) => !packages.includes(name) && inputs.some((input) => input.includes(`/${name}/`)),
  );
  for (const name of unexpectedPackages) {
    console.log(`  ${name} must not be in the initial chunks.`);
  }
  if (sizeKb > limitKb || unexpectedPackages.length) process.exitCode = 1;
}
