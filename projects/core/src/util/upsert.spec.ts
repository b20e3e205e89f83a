import { upsert } from './upsert';

const upsertByInitial = (list: readonly string[], ...items: string[]) =>
  upsert(Object.freeze(list), items, (item) => item.charAt(0));

it('replaces existing items at their index, and appends new items', () => {
  expect(upsertByInitial(['a1', 'b1'], 'c1', 'a2', 'c2')).toEqual(['a2', 'b1', 'c2']);
});

it('returns the same list if items is empty', () => {
  const list = ['a1'];
  expect(upsertByInitial(list)).toBe(list);
});

it('updates an earlier version of a list, as after a restart', () => {
  const earlierList = upsertByInitial([], 'a1');
  expect(upsertByInitial(upsertByInitial(earlierList, 'b1'), 'c1', 'b2')).toEqual([
    'a1',
    'b2',
    'c1',
  ]);
  expect(upsertByInitial(earlierList, 'c3')).toEqual(['a1', 'c3']);
});
