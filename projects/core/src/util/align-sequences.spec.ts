import * as fc from 'fast-check';
import { alignSequences, type Match } from './align-sequences';

const toMatches = (weights: number[]) =>
  weights.flatMap((weight, index): Match[] => (weight ? [[index, weight]] : []));

/** Tries every alignment of the rows with the columns from `start` on. */
function findMaxWeight([row, ...rows]: number[][], start = 0): number {
  if (!row) return 0;
  const totals = toMatches(row)
    .filter(([index]) => index >= start)
    .map(([index, weight]) => weight + findMaxWeight(rows, index + 1));
  return Math.max(findMaxWeight(rows, start), ...totals);
}

it('finds the heaviest alignment that keeps the order', async () => {
  const rowArbitrary = fc.array(fc.nat(2), { maxLength: 5 });
  await fc.assert(
    fc.property(fc.array(rowArbitrary, { maxLength: 5 }), (generatedRows) => {
      const rows = generatedRows.map((row) => [...row]);
      const alignment = alignSequences(rows, toMatches);
      const indexes = rows.flatMap((row) => alignment.get(row) ?? []);
      expect(indexes).toEqual([...new Set(indexes)].sort());
      const weight = [...alignment].reduce((sum, [row, index]) => sum + row[index]!, 0);
      expect(weight).toBe(findMaxWeight(rows));
    }),
    { seed: 1 },
  );
});

it('pairs the earlier item in a tie', () => {
  expect([...alignSequences(['a', 'b'], () => [[0, 1]])]).toEqual([['a', 0]]);
});
