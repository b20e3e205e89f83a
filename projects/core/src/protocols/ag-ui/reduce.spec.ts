import { initialState } from '../../agent/initial-state';
import { Reducer } from '../../state/reducer';
import { agUi } from './agent';
import { reduce } from './reduce';

const createDraft = () =>
  new Reducer(initialState(agUi({ endpoint: '/', state: { rows: [] as number[] } })));

it('copies a list in the shared state once for each published state', () => {
  const draft = createDraft();
  const appendRow = (value: number) => {
    reduce({ type: 'STEP_STARTED', stepName: 'write' }, draft);
    reduce({ type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: 'a' }, draft);
    reduce({ type: 'STATE_DELTA', delta: [{ op: 'add', path: '/rows/-', value }] }, draft);
    reduce({ type: 'STEP_FINISHED', stepName: 'write' }, draft);
    return draft.peekExtra('state').rows;
  };
  expect(appendRow(1)).toBe(appendRow(2));
  const { extra } = draft.snapshot();
  expect(appendRow(3)).toEqual([1, 2, 3]);
  expect(extra.state.rows).toEqual([1, 2]);
});

it('ends one of two parallel steps with the same name', () => {
  const draft = createDraft();
  for (const type of ['STEP_STARTED', 'STEP_STARTED', 'STEP_FINISHED'] as const) {
    reduce({ type, stepName: 'search' }, draft);
  }
  expect(draft.extra.steps).toEqual(['search']);
});
