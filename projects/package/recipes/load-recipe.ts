import { readFileSync } from 'node:fs';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';

const PAGE_PATH = 'docs/recipes.md';

/** Returns each `ts` sample of the recipes page, with the heading above it. */
export function readRecipes(): { heading: string; code: string }[] {
  return readFileSync(PAGE_PATH, 'utf8')
    .split(/^#+ /m)
    .flatMap((section) =>
      Array.from(section.matchAll(/^```ts\n(.*?)^```/gms), ([, code = '']) => ({
        heading: section.slice(0, section.indexOf('\n')),
        code,
      })),
    );
}

/** Runs the sample under `heading` as a module, and returns its exports. */
export function loadRecipe(heading: string): unknown {
  const recipe = readRecipes().find((candidate) => candidate.heading === heading);
  if (!recipe) throw new Error(`loadRecipe(): ${PAGE_PATH} has no sample under "${heading}".`);
  const script = transpile(recipe.code, {
    module: ModuleKind.CommonJS,
    target: ScriptTarget.ES2023,
    experimentalDecorators: true,
  });
  const moduleExports = {};
  // Jest's `require` and global object give the sample the modules and mocks of the test.
  const parameters = { require, exports: moduleExports };
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- the code is our own documentation
  const runModule = new Function(...Object.keys(parameters), script) as (
    ...values: unknown[]
  ) => void;
  runModule(...Object.values(parameters));
  return moduleExports;
}
