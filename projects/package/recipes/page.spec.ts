import { globSync, readFileSync } from 'node:fs';
import { readRecipes } from './load-recipe';

const recipes = readRecipes();
const specSources = globSync(`${__dirname}/*.spec.ts`)
  .map((path) => readFileSync(path, 'utf8'))
  .join('');

it('has one sample per heading', () => {
  expect(new Set(recipes.map(({ heading }) => heading)).size).toBe(recipes.length);
});

describe.each(recipes)('$heading', ({ heading, code }) => {
  it('has fewer than 25 lines', () => {
    expect(code.trimEnd().split('\n').length).toBeLessThan(25);
  });

  it('is run by a spec in this directory', () => {
    expect(specSources.includes(`loadRecipe('${heading}')`)).toBe(true);
  });
});
