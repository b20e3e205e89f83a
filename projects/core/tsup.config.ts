import { readdirSync } from 'node:fs';
import { defineConfig, type Options } from 'tsup';

const SOURCE_DIRECTORY = 'projects/core/src';
const protocolEntries = readdirSync(`${SOURCE_DIRECTORY}/protocols`).map(
  (name): [string, string] => [name, `${SOURCE_DIRECTORY}/protocols/${name}/index.ts`],
);

const sharedOptions: Options = {
  entry: {
    index: `${SOURCE_DIRECTORY}/index.ts`,
    internal: `${SOURCE_DIRECTORY}/internal.ts`,
    testing: `${SOURCE_DIRECTORY}/testing/index.ts`,
    idb: `${SOURCE_DIRECTORY}/storage/idb.ts`,
    streamparser: `${SOURCE_DIRECTORY}/json/streamparser.ts`,
    ...Object.fromEntries(protocolEntries),
  },
  outDir: 'dist/core',
  tsconfig: 'tsconfig.browser.json',
  platform: 'neutral',
  // All entries share one copy of the core: `index` and `internal` through a chunk, and the others
  // by importing those two by name.
  external: [/^turnstream/],
  splitting: true,
  // Merges each module's imports of rxjs, which would otherwise all get names of their own.
  // Without side effects, an entry has no bare import of a chunk, which bundlers warn of.
  treeshake: { moduleSideEffects: false },
  sourcemap: true,
};

/** Jest rejects `import()` in CommonJS, and tsup does not convert it when `treeshake` is on. */
const requireLazyChunks: NonNullable<Options['plugins']>[number] = {
  name: 'require-lazy-chunks',
  renderChunk: (code) => ({
    code: code.replace(/\bimport\(("\.\/[^"]+")\)/g, 'Promise.resolve().then(() => require($1))'),
  }),
};

export default defineConfig([
  { ...sharedOptions, format: 'esm' },
  // eventsource-parser ships only as an ES module, which Jest cannot `require`.
  {
    ...sharedOptions,
    format: 'cjs',
    noExternal: ['eventsource-parser'],
    plugins: [requireLazyChunks],
  },
  // One compilation writes the declarations of both formats.
  { ...sharedOptions, format: ['esm', 'cjs'], dts: { only: true } },
]);
