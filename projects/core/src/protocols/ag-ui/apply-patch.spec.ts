import { immutableJSONPatch, type JSONPatchDocument } from 'immutable-json-patch';
import * as fc from 'fast-check';
import { initialState } from '../../agent/initial-state';
import { Reducer } from '../../state/reducer';
import { applyPatch } from './apply-patch';
import type { PatchOperation } from './wire';

const document = Object.freeze({
  list: Object.freeze([1, 2]),
  'a/b': Object.freeze({ x: 1, y: null }),
});
const createDraft = () => new Reducer(initialState({ definition: { history: 'client' } }));
const applyOperation = (operation: unknown) =>
  applyPatch(document, [operation as PatchOperation], createDraft());

it.each([
  [{ op: 'add', path: '/list/1', value: 9 }, { list: [1, 9, 2] }],
  [{ op: 'add', path: '/list/-', value: 9 }, { list: [1, 2, 9] }],
  [{ op: 'remove', path: '/a~1b/y' }, { 'a/b': { x: 1 } }],
  [{ op: 'replace', path: '/list/0', value: null }, { list: [null, 2] }],
  [{ op: 'move', from: '/list/0', path: '/list/-' }, { list: [2, 1] }],
  [{ op: 'copy', from: '/list/1', path: '/two' }, { two: 2 }],
  [{ op: 'add', path: '/constructor', value: 'Ferrari' }, { constructor: 'Ferrari' }],
  [{ op: 'test', path: '/a~1b', value: { y: null, x: 1 } }, {}],
])('applies %j', (operation, expectedChanges) => {
  expect(applyOperation(operation)).toEqual({ ...document, ...expectedChanges });
});

it('replaces the entire document, and shares unchanged values', () => {
  expect(applyOperation({ op: 'replace', path: '', value: null })).toBeNull();
  expect((applyOperation({ op: 'add', path: '/n', value: 1 }) as typeof document).list).toBe(
    document.list,
  );
});

it.each([
  { op: 'add', path: '/__proto__/polluted', value: 1 },
  { op: 'add', path: '/__proto__', value: { polluted: 1 } },
  { op: 'add', path: '/constructor/prototype/polluted', value: 1 },
  { op: 'copy', from: '/toString', path: '/f' },
  { op: 'replace', path: '/list/length', value: 1e9 },
  { op: 'add', path: '/list/3', value: 1 },
  { op: 'add', path: '/missing/x', value: 1 },
  { op: 'add', path: 'list', value: 1 },
  { op: 'add', path: '/n' },
  { op: 'remove', path: '' },
  { op: 'remove', path: '/list/-' },
  { op: 'add', path: '/list/0/x', value: 1 },
  { op: 'replace', path: '/missing', value: 1 },
  { op: 'move', from: '/a~1b', path: '/a~1b/x' },
  { op: 'test', path: '/list/0', value: 2 },
  { op: 'merge', path: '/list', value: 1 },
  null,
])('rejects %j', (operation) => {
  expect(applyOperation(operation)).toBeUndefined();
});

it('rejects copies that double the document past the limit', () => {
  const createDoublingPatch = (length: number) =>
    Array.from({ length }, (_, index): PatchOperation => ({
      op: 'copy',
      from: '',
      path: `/${index}`,
    }));
  expect(applyPatch(document, createDoublingPatch(10), createDraft())).toHaveProperty(
    '9.8.list',
    [1, 2],
  );
  expect(applyPatch(document, createDoublingPatch(60), createDraft()) === undefined).toBe(true);
});

it('copies a container once until edits end', () => {
  const draft = createDraft();
  const appendTo = (target: unknown) =>
    applyPatch(target, [{ op: 'add', path: '/list/-', value: 9 }], draft) as typeof document;
  const first = appendTo(document);
  expect(appendTo(first).list).toBe(first.list);
  draft.endEdits();
  expect(appendTo(first).list).toEqual([1, 2, 9, 9, 9]);
  expect(first.list).toEqual([1, 2, 9, 9]);
});

it('matches an immutable implementation, and changes nothing in a failed patch or a published document', async () => {
  const pointer = fc.constantFrom('/a', '/b', '/a/0', '/a/1', '/b/a', '/b/a/0', '/a/0/a');
  const operation = fc.record({
    op: fc.constantFrom('add', 'add', 'add', 'replace', 'remove', 'move', 'copy'),
    path: pointer,
    from: pointer,
    value: fc.constantFrom<unknown>(1, [2], { a: [3] }),
  });
  const step = fc.tuple(fc.array(operation, { minLength: 1, maxLength: 3 }), fc.nat(4));
  const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const draft = createDraft();
    let expected: unknown = { a: [], b: { a: [] } };
    let actual = expected;
    const publishedPairs: [actual: unknown, expected: unknown][] = [];
    for (const [patch, stepsUntilPublish] of steps) {
      const patched = applyPatch(actual, patch, draft);
      if (patched !== undefined) {
        actual = patched;
        expected = immutableJSONPatch(
          JSON.parse(JSON.stringify(expected)),
          patch as JSONPatchDocument,
        );
      }
      expect(actual).toEqual(expected);
      if (stepsUntilPublish) continue;
      draft.endEdits();
      publishedPairs.push([actual, expected]);
    }
    for (const [published, expectedDocument] of publishedPairs) {
      expect(published).toEqual(expectedDocument);
    }
  });
  await fc.assert(property, { seed: 20_270_108, numRuns: 300 });
});

it('copies a container once for a patch without an editor', () => {
  const list = [0];
  const slice = jest.spyOn(Array.prototype, 'slice');
  const patch = [1, 2, 3].map((value) => ({ op: 'add', path: '/-', value }) as const);
  const result = applyPatch(list, patch);
  const copyCount = slice.mock.contexts.filter((array) => array[0] === 0).length;
  slice.mockRestore();
  expect([result, list, copyCount]).toEqual([[0, 1, 2, 3], [0], 1]);
});
