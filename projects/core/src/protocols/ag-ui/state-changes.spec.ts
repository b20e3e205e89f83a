import * as fc from 'fast-check';
import { NEVER, concat, from, map } from 'rxjs';
import { type Conversation } from 'turnstream';
import { sseFrame, streamResponse, withFaults } from 'turnstream/testing';
import { advanceTime, cloneJson, sendTexts, setUp } from '../../../test/scenarios/pages';
import type { AgUiExtra } from './extra';
import type { RunAgentInput } from './wire';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

type Ending = 'text' | 'no-text' | 'error' | 'open';

const getExtra = (chat: Conversation) => chat.state.extra as AgUiExtra<{ items?: string[] }>;
const getItems = (chat: Conversation) => getExtra(chat).state.items;
const getId = (chat: Conversation, index: number) => chat.state.messages[index]!.id;
const settle = (turn: PromiseLike<unknown> | undefined) =>
  Promise.allSettled([turn, advanceTime()]);

/** Each run appends the user's text and the run's number to `items`, unless a snapshot is queued. */
function setUpAgent() {
  const endings: Ending[] = [];
  const snapshots: unknown[] = [];
  let runCount = 0;
  const server = withFaults(async (request) => {
    const { messages, state } = (await request.json()) as RunAgentInput;
    const value = `${messages.at(-1)?.content as string}${++runCount}`;
    const ending = endings.shift() ?? 'text';
    const delta = [
      ...('items' in Object(state) ? [] : [{ op: 'add', path: '/items', value: [] }]),
      { op: 'add', path: '/items/-', value },
    ];
    const text = { type: 'TEXT_MESSAGE_CHUNK', messageId: value, delta: value };
    const events = [
      { type: 'RUN_STARTED' },
      snapshots.length
        ? { type: 'STATE_SNAPSHOT', snapshot: snapshots.shift() }
        : { type: 'STATE_DELTA', delta },
      ...(ending === 'text' || ending === 'open' ? [text] : []),
    ];
    const lastEvent = {
      type: ending === 'error' ? 'RUN_ERROR' : 'RUN_FINISHED',
      message: 'Failed',
    };
    const events$ = concat(from(events), ending === 'open' ? NEVER : [lastEvent]);
    return streamResponse(events$.pipe(map((event) => sseFrame(event))), 'text/event-stream');
  });
  return { ...setUp('ag-ui', undefined, server), endings, snapshots };
}

it('regenerates and edits from the state before the reply, also after a reload', async () => {
  const { openPage, reloadPage } = setUpAgent();
  let chat = await openPage();
  await sendTexts(chat, 'a', 'b', 'c');
  await settle(chat.regenerate(getId(chat, 3)));
  expect(getItems(chat)).toEqual(['a1', 'b4']);
  chat = await reloadPage(chat);
  await settle(chat.edit(getId(chat, 0), 'd'));
  expect(getItems(chat)).toEqual(['d5']);
  chat = await reloadPage(chat);
  chat.selectBranch(getId(chat, 0), 0);
  expect(getItems(chat)).toEqual(['a1', 'b4']);
  chat.selectBranch(getId(chat, 3), 0);
  await sendTexts(chat, 'e');
  expect(getItems(chat)).toEqual(['a1', 'b2', 'c3', 'e6']);
});

it('keeps the state of a stopped reply with its branch', async () => {
  const { openPage, endings } = setUpAgent();
  const chat = await openPage();
  endings.push('open');
  await sendTexts(chat, 'a');
  await settle(chat.stop());
  await settle(chat.regenerate());
  expect(getItems(chat)).toEqual(['a2']);
  chat.selectBranch(getId(chat, 1), 0);
  expect(getItems(chat)).toEqual(['a1']);
});

it('restores the state with the reply if a regeneration fails, and rewinds on retry()', async () => {
  const { openPage, endings, server } = setUpAgent();
  const chat = await openPage();
  await sendTexts(chat, 'a');
  server.refuse(400);
  await settle(chat.regenerate());
  expect(getItems(chat)).toEqual(['a1']);
  endings.push('error');
  await settle(chat.retry());
  expect(getItems(chat)).toEqual(['a1']);
  await settle(chat.retry());
  expect(getItems(chat)).toEqual(['a3']);
});

it("undoes a failed run's changes when it is retried after a later turn", async () => {
  const { openPage, endings } = setUpAgent();
  const chat = await openPage();
  endings.push('text', 'error');
  await sendTexts(chat, 'a', 'b', 'c');
  expect(getItems(chat)).toEqual(['a1', 'b2', 'c3']);
  await settle(chat.retry(getId(chat, 2)));
  expect(getItems(chat)).toEqual(['a1', 'c3', 'b4']);
});

it('restores the state when an undelivered edit is removed', async () => {
  const { openPage, server } = setUpAgent();
  const chat = await openPage();
  await sendTexts(chat, 'a');
  server.refuse(400);
  await settle(chat.edit(getId(chat, 0), 'b'));
  chat.removeMessage(getId(chat, 0));
  expect(getItems(chat)).toEqual(['a1']);
});

it('keeps a regenerated reply whose only output is state', async () => {
  const { openPage, endings } = setUpAgent();
  const chat = await openPage();
  endings.push('no-text', 'no-text');
  await sendTexts(chat, 'a');
  await settle(chat.regenerate());
  expect(getItems(chat)).toEqual(['a2']);
  chat.selectBranch(getId(chat, 1), 0);
  expect(getItems(chat)).toEqual(['a1']);
});

it("treats a turn's state option as part of that turn", async () => {
  const chat = await setUpAgent().openPage();
  await sendTexts(chat, 'a');
  await settle(chat.send('b', { state: { items: ['app'] } } as object));
  await settle(chat.regenerate());
  expect(getItems(chat)).toEqual(['app', 'b3']);
  await settle(chat.regenerate(getId(chat, 1)));
  expect(getItems(chat)).toEqual(['a4']);
  chat.selectBranch(getId(chat, 1), 0);
  expect(getItems(chat)).toEqual(['app', 'b3']);
});

it.each([
  [{ items: ['a1', 'b2'], note: 'app' }, { items: ['a1', 'b3'], note: 'app' }, false],
  [{ items: ['a1', 'app'] }, { items: ['a1', 'app', 'b3'] }, true],
])("keeps the app's own change to %j", async (state, expectedState, isStale) => {
  const chat = await setUpAgent().openPage();
  await sendTexts(chat, 'a', 'b');
  chat.appendMessages([], { state });
  await settle(chat.regenerate());
  expect([getExtra(chat).state, getExtra(chat).stale]).toEqual([expectedState, isStale]);
});

it.each([
  ['first', 'second'],
  ['second', 'first'],
])('keeps only the difference of the snapshot [%s, %s] in the reply', async (...items) => {
  const { openPage, snapshots } = setUpAgent();
  const chat = await openPage();
  snapshots.push({ items: ['first'] }, { items });
  await sendTexts(chat, 'a', 'b');
  expect(JSON.stringify(chat.state.messages[3]).match(/first|second/g)).toEqual(['second']);
});

it.each(['error', 'open'] as const)(
  'rewinds on retry() after a reload, if the run ended as %s',
  async (ending) => {
    const { openPage, reloadPage, endings } = setUpAgent();
    let chat = await openPage();
    endings.push('text', ending);
    await sendTexts(chat, 'a', 'b');
    chat = await reloadPage(chat);
    await settle(chat.retry());
    expect(getItems(chat)).toEqual(['a1', 'b3']);
  },
);

it("keeps a refused message undelivered, although it has a turn's state option", async () => {
  const { openPage, server } = setUpAgent();
  const chat = await openPage();
  server.refuse(400);
  await settle(chat.send('a', { state: { items: ['app'] } } as object));
  expect(chat.state.messages).toMatchObject([{ status: 'failed', undelivered: true }]);
  await settle(chat.retry());
  expect(getItems(chat)).toEqual(['app', 'a1']);
});

it('sends no recorded change, and no reply whose only output is state', async () => {
  const { openPage, endings, server } = setUpAgent();
  const chat = await openPage();
  endings.push('text', 'no-text');
  await sendTexts(chat, 'a', 'b', 'c');
  expect(JSON.stringify(JSON.parse(server.requests[2]!.body).messages)).not.toMatch(/"b2"|items/);
});

it('keeps no copy of the state in a stopped reply once the next run has started', async () => {
  const { openPage, endings } = setUpAgent();
  const chat = await openPage();
  endings.push('text', 'open');
  await sendTexts(chat, 'a', 'b');
  await settle(chat.stop());
  await sendTexts(chat, 'c');
  expect(JSON.stringify(chat.state.messages[3])).not.toContain('"a1"');
  await settle(chat.regenerate(getId(chat, 3)));
  expect(getItems(chat)).toEqual(['a1', 'b4']);
});

it('restores any JSON state on each branch', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 'x', false),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', '0', '', '-', 'a/~b', 'constructor'), tie('value')),
    ),
  }));
  return fc.assert(
    fc.asyncProperty(fc.tuple(value, value, value).map(cloneJson), async (states) => {
      const { openPage, snapshots, server } = setUpAgent();
      const chat = await openPage({ storage: undefined });
      snapshots.push(...states);
      await sendTexts(chat, 'a', 'b');
      await settle(chat.regenerate());
      expect(JSON.parse(server.requests[2]!.body).state).toEqual(states[0]);
      for (const index of [0, 1]) {
        chat.selectBranch(getId(chat, 3), index);
        expect(getExtra(chat).state).toEqual(states[index + 1]);
      }
    }),
    { seed: 24, numRuns: 200 },
  );
});
