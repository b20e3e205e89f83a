import {
  Subject,
  firstValueFrom,
  lastValueFrom,
  map,
  mergeMap,
  retry,
  shareReplay,
  takeUntil,
  repeat,
  toArray,
} from 'rxjs';
import {
  collect,
  collectObject,
  defineTool,
  openConversation,
  reduceToState,
  selectTextDeltas,
  textOf,
  toolbox,
  type Agent,
  type Middleware,
} from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { durable } from 'turnstream/durable';
import { scriptedAgent, sseFrame, type Step } from 'turnstream/testing';
import { z } from 'zod';
import { createResponse } from '../helpers';
import { AGENTS } from '../protocols';
import { DONE, createTestAgent, type TestEvent } from '../test-agent';
import { CLIENT_PROTOCOLS } from './pages';

const FAILURE: Step = { type: 'fail', message: 'Overloaded.' };
const retryOnce: Middleware = (request, next) => next(request).pipe(retry(1));

describe.each(CLIENT_PROTOCOLS)("operators on a conversation's events on %s", (protocol) => {
  function startTurn(...replies: (Step | string)[][]) {
    const fetch = scriptedAgent({ script: () => replies.shift() ?? [] });
    const agent: Agent = AGENTS[protocol]!({ endpoint: `http://localhost/${protocol}`, fetch });
    const tools = toolbox([
      defineTool({ name: 'find', description: 'Finds.', readOnly: true, execute: () => 1 }),
    ]);
    const chat = openConversation(agent, { middleware: retryOnce, tools });
    const state = lastValueFrom(chat.events$.pipe(reduceToState(agent)));
    const turn = chat.send('a');
    void turn.catch(() => undefined).then(() => chat.close());
    return { agent, turn, state };
  }

  it('collects the object of the second attempt', async () => {
    const { agent, turn, state } = startTurn(['{"n":1', FAILURE], ['{"n":2}']);
    const object$ = turn.events$.pipe(collectObject(agent, z.object({ n: z.number() })));
    expect(await firstValueFrom(object$)).toEqual({ n: 2 });
    expect(textOf((await state).messages.at(-1)!)).toBe('{"n":2}');
  });

  it('keeps an earlier round, and repeats no delta', async () => {
    const call: Step = { type: 'call', name: 'find', input: {} };
    const { agent, turn } = startTurn(['One.', call], ['Hel', FAILURE], ['Hello']);
    const deltas = await firstValueFrom(turn.events$.pipe(selectTextDeltas(agent), toArray()));
    expect(deltas.join('')).toBe((await turn).text);
    expect(deltas.join('')).toMatch(/^One\.\s*Hello$/);
  });

  it('fails if the second attempt changes emitted text', async () => {
    const { agent, turn } = startTurn(['Hel', FAILURE], ['Bye']);
    await expect(lastValueFrom(turn.events$.pipe(selectTextDeltas(agent)))).rejects.toMatchObject({
      code: 'conflict',
    });
  });

  it("fails with the turn's error", async () => {
    const { agent, turn } = startTurn([FAILURE], ['Hel', FAILURE]);
    await expect(firstValueFrom(turn.events$.pipe(collect(agent)))).rejects.toMatchObject({
      code: 'agent_error',
      message: 'Overloaded.',
      partial: { text: 'Hel' },
    });
  });
});

it.each([
  ['copies', map((event: TestEvent) => ({ ...event })), ['aa']],
  [
    'splits',
    mergeMap((event: TestEvent): TestEvent[] =>
      event.type === 'text' ? Array.from(event.delta, (delta) => ({ ...event, delta })) : [event],
    ),
    ['aa', 'bb'],
  ],
])('drops replayed events that middleware %s', async (_name, operator, deltas) => {
  const { agent, runs } = createTestAgent();
  const replay$ = new Subject<void>();
  const chat = openConversation(agent, {
    middleware: (request, next) =>
      next(request).pipe(shareReplay(), operator, takeUntil(replay$), repeat(2)),
  });
  const turn = chat.send('a');
  await new Promise((resolve) => setTimeout(resolve));
  runs[0]!.emit(...deltas);
  replay$.next();
  runs[0]!.emit('aa', DONE);
  expect((await turn).text).toBe(`${deltas.join('')}aa`);
  expect((await firstValueFrom(turn.events$.pipe(toArray()))).at(-1)).toStrictEqual(DONE);
});

it('keeps the first round when an AI SDK server replays the second', async () => {
  const replies: (Step | string)[][] = [
    ['One.', { type: 'call', name: 'find', input: {} }],
    ['Hel', 'lo'],
  ];
  const fetch = scriptedAgent({ script: () => replies.shift() ?? [], delayMs: 20 });
  const agent = aiSdk({ endpoint: 'http://localhost/ai-sdk', fetch, resume: true });
  const execute = () => fetch.cut('reset', 200);
  const chat = openConversation(agent, {
    tools: toolbox([defineTool({ name: 'find', description: 'Finds.', readOnly: true, execute })]),
    reconnect: { initialDelayMs: 1 },
  });
  const turn = chat.send('a');
  const { text } = await turn;
  const events = await firstValueFrom(turn.events$.pipe(toArray()));
  const deltas = await firstValueFrom(turn.events$.pipe(selectTextDeltas(agent), toArray()));

  expect(events.map(({ type }) => type)).toContain('restarted');
  expect(text).toMatch(/^One\.\s*Hello$/);
  expect((await firstValueFrom(turn.events$.pipe(collect(agent)))).text).toBe(text);
  expect(deltas.join('')).toBe(text);
});

it('has no previous reply in the error of a rejected durable send', async () => {
  const server = scriptedAgent({ script: () => ['Previous'] });
  const agent = durable({ endpoint: 'http://localhost/durable', fetch: server });
  const send = () =>
    firstValueFrom(agent.turn('c', { kind: 'user', body: 'a' }).pipe(collect(agent)));
  await send();
  server.refuse(403, { method: 'POST' });
  await expect(send()).rejects.toMatchObject({ code: 'forbidden', partial: { text: '' } });
});

it.each([2, 3, 4])(
  'emits only the reply after an AG-UI snapshot of %i messages',
  async (messageCount) => {
    const run = { threadId: 'c', runId: 'r' };
    const messages = ['a', 'Previous', 'b', 'Hel'].map((content, index) => ({
      id: `m${index}`,
      role: index % 2 ? 'assistant' : 'user',
      content,
    }));
    const frames = [
      { type: 'RUN_STARTED', ...run },
      ...(messageCount < 3
        ? [{ type: 'MESSAGES_SNAPSHOT', messages: messages.slice(0, messageCount) }]
        : []),
      { type: 'TEXT_MESSAGE_START', messageId: 'm3', role: 'assistant' },
      { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm3', delta: 'Hel' },
      { type: 'MESSAGES_SNAPSHOT', messages: messages.slice(0, messageCount) },
      { type: 'TEXT_MESSAGE_CONTENT', messageId: 'm3', delta: 'lo' },
      { type: 'TEXT_MESSAGE_END', messageId: 'm3' },
      { type: 'RUN_FINISHED', ...run },
    ].map((event) => sseFrame(event));
    const fetch = () => Promise.resolve(createResponse(frames, 'text/event-stream'));
    const agent = agUi({ endpoint: 'http://localhost/ag-ui', fetch });
    const turn$ = agent.turn({ messages: [{ role: 'user', content: 'b' }] });
    expect(await firstValueFrom(turn$.pipe(selectTextDeltas(agent), toArray()))).toEqual([
      'Hel',
      'lo',
    ]);
  },
);
