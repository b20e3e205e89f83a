import * as fc from 'fast-check';
import { PartialJsonParser } from './partial-json-parser';

function takeSnapshots(deltas: Iterable<string>): unknown[] {
  const parser = new PartialJsonParser();
  return Array.from(deltas, (delta) => {
    parser.write(delta);
    return parser.takeSnapshot();
  });
}

it('equals JSON.parse for any chunk size and fence, and never mutates a snapshot', async () => {
  const fences = fc.constantFrom(['', ''], ['```json\n', '\n```'], [' \n~~~\r\n', '~~~\n']);
  const property = fc.property(
    fc.array(fc.jsonValue({ stringUnit: 'grapheme' })),
    fc.integer({ min: 1, max: 9 }),
    fences,
    (value, chunkSize, [opening, closing]) => {
      const json = JSON.stringify(value, null, chunkSize % 2);
      const chunks = `${opening}${json}${closing}`.match(new RegExp(`[^]{1,${chunkSize}}`, 'g'));
      const parser = new PartialJsonParser();
      const snapshots = (chunks ?? []).map((chunk) => {
        parser.write(chunk);
        const snapshot = parser.takeSnapshot();
        return { snapshot, serialized: JSON.stringify(snapshot) };
      });
      expect(snapshots.at(-1)?.serialized).toBe(JSON.stringify(value));
      for (const { snapshot, serialized } of snapshots) {
        expect(JSON.stringify(snapshot)).toBe(serialized);
      }
    },
  );
  await fc.assert(property, { seed: 19 });
});

it('shows the prefix of a string, but no incomplete key, number or literal', () => {
  expect(takeSnapshots(['{"na', 'me":"A', 'da","age":3', '6,"ok":tr', 'ue}'])).toEqual([
    {},
    { name: 'A' },
    { name: 'Ada' },
    { name: 'Ada', age: 36 },
    { name: 'Ada', age: 36, ok: true },
  ]);
});

it('keeps the identity of unchanged values', () => {
  const [first, second, third] = takeSnapshots(['[{"a":"x', '"},{"b":1}', ' ]']) as object[][];
  expect(second).not.toBe(first);
  expect(second?.[0]).toBe(first?.[0]);
  expect(third).toBe(second);
});

it('stores __proto__ as an own property in every snapshot', () => {
  const json = '{"__proto__":{"isAdmin":true},"constructor":{"prototype":{"isAdmin":true}}}';
  const snapshots = takeSnapshots(json);
  for (const snapshot of snapshots) expect(Object.getPrototypeOf(snapshot)).toBe(Object.prototype);
  expect(JSON.stringify(snapshots.at(-1))).toBe(json);
  expect('isAdmin' in {}).toBe(false);
});

it('reads deep nesting without recursion', () => {
  const parser = new PartialJsonParser();
  parser.write('['.repeat(50_000) + ']'.repeat(50_000));
  expect(parser).toMatchObject({ isComplete: true, hasSyntaxError: false });
});
