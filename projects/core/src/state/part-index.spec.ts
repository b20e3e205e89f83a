import * as fc from 'fast-check';
import { initialState } from '../agent/initial-state';
import type { Message, Part } from '../model/message';
import { Reducer } from './reducer';

const TYPES = ['text', 'tool', 'data'] as const;
const PART_IDS = ['a', 'b', 'c'];
const MESSAGE_IDS = ['m1', 'm2', 'm3'];

const type = fc.constantFrom(...TYPES);
const partId = fc.constantFrom(...PART_IDS);
const messageId = fc.constantFrom(...MESSAGE_IDS);
const part = fc
  .record({ type, id: partId, text: fc.constant(''), status: fc.constant('success') })
  .map((fields) => fields as Part);
const parts = fc.array(part, { maxLength: 4 });
const message = fc.record({
  id: messageId,
  role: fc.constant('assistant'),
  status: fc.constant('complete'),
  parts,
});
const createChange = (name: string, ...args: fc.Arbitrary<unknown>[]) =>
  fc.tuple(fc.constant(name), ...args);
const change = fc.oneof(
  createChange('addMessage', message),
  createChange('updateMessage', fc.record({ parts }), messageId),
  createChange('removeMessage', messageId),
  createChange('reset', fc.array(message, { maxLength: 3 })),
  createChange('prepend', fc.uniqueArray(message, { selector: ({ id }) => id })),
  createChange('addPart', part, messageId),
  createChange('appendPart', part, messageId),
  createChange('append', fc.constant('text'), fc.constant('x'), messageId, partId),
  createChange('updateTool', partId, fc.record({ id: partId })),
  createChange('settle', fc.constant({ status: 'complete' })),
  createChange('beginRun'),
  createChange('restart'),
);

const createReducer = () => new Reducer(initialState({ definition: { history: 'client' } }));

it('finds the part that a search finds, after any changes', async () => {
  const property = fc.property(fc.array(change, { maxLength: 30, size: 'max' }), (changes) => {
    const reducer = createReducer();
    for (const [name, ...args] of changes) {
      if (name === 'prepend') {
        reducer.prepend((args[0] as Message[]).filter(({ id }) => !reducer.message(id)));
      } else Reflect.apply(reducer[name as 'restart'], reducer, args);
    }
    for (const kind of TYPES) {
      for (const id of PART_IDS) {
        const search = (among: readonly Part[] = []) =>
          among.findLast((it) => it.type === kind && it.id === id);
        for (const owner of MESSAGE_IDS) {
          expect(reducer.part(kind, id, owner)).toBe(search(reducer.message(owner)?.parts));
        }
        const newest = search(reducer.messages.flatMap((it) => it.parts));
        let changed;
        expect(reducer.updatePart(kind, id, (it) => (changed = it))).toBe(!!newest);
        expect(changed).toBe(newest);
      }
    }
  });
  await fc.assert(property, { seed: 20_270_104, numRuns: 200 });
});

it('does not mutate a published state when parts are added or changed', () => {
  const reducer = createReducer();
  reducer.appendPart({ type: 'data', id: 'a', name: 'row', data: 1 });
  const published = reducer.snapshot();
  reducer.appendPart({ type: 'data', id: 'a', name: 'row', data: 2 });
  reducer.updatePart('data', 'a', (it) => ({ ...it, data: 3 }));

  expect(published.messages[0]?.parts).toMatchObject([{ data: 1 }]);
  expect(reducer.snapshot().messages[0]?.parts).toMatchObject([{ data: 1 }, { data: 3 }]);
});

it('changes a part in its own message, where another message has taken that id', () => {
  const reducer = createReducer();
  const toolPart = { type: 'tool', id: 't', name: 'look', status: 'running' } as const;
  reducer.addMessage({ id: 'clash', parts: [{ type: 'text', text: 'One moment.' }, toolPart] });
  reducer.addMessage({ id: 'own', serverId: 'clash', role: 'user', status: 'complete' });
  reducer.updateTool('t', { status: 'success' });

  expect(reducer.messages).toMatchObject([{ parts: [{}, { status: 'success' }] }, { parts: [] }]);
});
