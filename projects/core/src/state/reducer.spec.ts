import { initialState } from '../agent/initial-state';
import type { Message } from '../model/message';
import { Reducer } from './reducer';

const createReducer = () =>
  new Reducer<{ rows: readonly number[] }>(
    initialState({ definition: { history: 'client', extra: { rows: [] } } }),
  );
type RowReducer = ReturnType<typeof createReducer>;

const createReply = (id: string, status: Message['status'] = 'complete'): Message => ({
  id,
  role: 'assistant',
  status,
  parts: [],
});

describe('toEditable', () => {
  function appendRow(reducer: RowReducer, row: number): readonly number[] {
    const rows = reducer.toEditable(reducer.peekExtra('rows'));
    rows.push(row);
    reducer.setExtra({ rows });
    return rows;
  }

  it('copies a list once for any number of changes', () => {
    const reducer = createReducer();
    expect(appendRow(reducer, 1)).toBe(appendRow(reducer, 2));
  });

  it.each([
    ['a published state', (reducer: RowReducer) => reducer.snapshot().extra],
    ['an extra that has been read', (reducer: RowReducer) => reducer.extra],
  ])('does not mutate %s', (_name, readExtra) => {
    const reducer = createReducer();
    appendRow(reducer, 1);
    const extra = readExtra(reducer);
    appendRow(reducer, 2);
    expect([extra.rows, reducer.extra.rows]).toEqual([[1], [1, 2]]);
  });
});

describe('prepend', () => {
  it('keeps the current reply, and settles an older message that streams', () => {
    const reducer = createReducer();
    reducer.addMessage({ id: 'new' });
    const published = reducer.snapshot();
    reducer.prepend([createReply('oldest'), createReply('old', 'streaming')]);
    reducer.append('text', 'Hi');
    reducer.settle({ status: 'stopped' });

    expect(published.messages).toMatchObject([{ id: 'new', parts: [] }]);
    expect(reducer.snapshot().messages).toMatchObject([
      { id: 'oldest', status: 'complete' },
      { id: 'old', status: 'stopped', parts: [] },
      { id: 'new', status: 'stopped', parts: [{ text: 'Hi' }] },
    ]);
  });
});
