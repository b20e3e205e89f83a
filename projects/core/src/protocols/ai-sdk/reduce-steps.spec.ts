import { initialState } from '../../agent/initial-state';
import { Reducer } from '../../state/reducer';
import { aiSdk } from './agent';
import { getHiddenParts } from './native';
import { reduce } from './reduce';

it('copies the parts and the steps of a reply once for each published state', () => {
  const draft = new Reducer(initialState(aiSdk({ endpoint: '/' })));
  const addStep = (id: string) => {
    reduce({ type: 'start-step' }, draft);
    reduce({ type: 'data-row', id, data: 1 }, draft);
    reduce({ type: 'finish-step', lateToolCallIds: [id] }, draft);
    return { parts: draft.reply?.parts, steps: getHiddenParts(draft.reply) };
  };
  const [first, second] = [addStep('a'), addStep('b')];
  expect(second.parts).toBe(first.parts);
  expect(second.steps).toBe(first.steps);

  const published = draft.snapshot();
  const publishedJson = JSON.stringify(published);
  reduce({ type: 'finish-step', lateToolCallIds: ['late'] }, draft);
  addStep('c');
  expect(JSON.stringify(published)).toBe(publishedJson);
  expect(getHiddenParts(draft.snapshot().messages[0])).toMatchObject([
    { at: 0, part: { lateToolCallIds: ['a'] } },
    { at: 1, part: { lateToolCallIds: ['b', 'late'] } },
    { at: 2, part: { lateToolCallIds: ['c'] } },
  ]);
});
