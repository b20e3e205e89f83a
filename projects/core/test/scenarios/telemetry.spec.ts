import { Subject } from 'rxjs';
import { defineTool, toolbox, type Conversation, type TurnSummary } from 'turnstream';
import { scriptedAgent, type Step } from 'turnstream/testing';
import { AGENTS } from '../protocols';
import { advanceTime, sendTexts, setUp } from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

function recordSummaries(chat: Conversation): TurnSummary[] {
  const summaries: TurnSummary[] = [];
  chat.turns$.subscribe((summary) => summaries.push(summary));
  return summaries;
}

const createServer = () => scriptedAgent({ script: () => ['a', 'b', 'c'], delayMs: 100 });

describe.each(Object.keys(AGENTS))('%s', (protocol) => {
  it('reports the time to the first token and the duration', async () => {
    const chat = await setUp(protocol, undefined, createServer()).openPage();
    const summaries = recordSummaries(chat);
    void chat.send('hi');
    await advanceTime(1000);
    expect(summaries).toMatchObject([
      { timeToFirstTokenMs: 100, durationMs: 300, reconnectCount: 0 },
    ]);
  });

  it('counts automatic retries for each turn', async () => {
    const { server, openPage } = setUp(protocol);
    const chat = await openPage({ reconnect: true });
    const summaries = recordSummaries(chat);
    server.refuse(429, { method: 'POST', headers: { 'retry-after': '1' } });
    for (const text of ['a', 'b']) {
      void chat.send(text);
      await advanceTime(5000);
    }
    expect(summaries.map(({ status, reconnectCount }) => [status, reconnectCount])).toEqual([
      ['complete', 1],
      ['complete', 0],
    ]);
  });
});

it.each(['durable', 'runtime'])('counts a resumed stream on %s', async (protocol) => {
  const { server, openPage } = setUp(protocol, undefined, createServer());
  const chat = await openPage({ reconnect: { initialDelayMs: 10 } });
  const summaries = recordSummaries(chat);
  void chat.send('hi');
  await advanceTime(150);
  server.drop('reset');
  await advanceTime(5000);
  expect(summaries).toMatchObject([{ text: 'abc', reconnectCount: 1 }]);
});

it('excludes the time in the queue, and has no first token for a turn without output', async () => {
  const chat = await setUp('ndjson', undefined, createServer()).openPage();
  const summaries = recordSummaries(chat);
  for (const text of ['a', 'b', 'c']) void chat.send(text);
  await advanceTime(350);
  await chat.stop();
  expect(
    summaries.map(({ timeToFirstTokenMs, durationMs }) => [timeToFirstTokenMs, durationMs]),
  ).toEqual([
    [100, 300],
    [undefined, 50],
    [undefined, 0],
  ]);
});

it.each(Object.keys(AGENTS))('%s: counts a repeated POST for its own turn', async (protocol) => {
  const { server, openPage } = setUp(protocol, undefined, createServer());
  const chat = await openPage({ reconnect: { initialDelayMs: 10 } });
  const summaries = recordSummaries(chat);
  void chat.send('a');
  await advanceTime(150);
  server.refuse(429, { method: 'POST' });
  void chat.send('b');
  await advanceTime(5000);
  expect(summaries.map(({ reconnectCount }) => reconnectCount)).toEqual([0, 1]);
});

it.each(['openai', 'ag-ui'])('%s: a retry does not repeat reported usage', async (protocol) => {
  const createRound = (inputTokens: number): Step[] => [
    { type: 'call', name: 'find', input: {} },
    { type: 'usage', usage: { inputTokens } },
  ];
  const failure: Step[] = [{ type: 'fail', message: 'Overloaded.' }];
  const answer: Step[] = [
    { type: 'text', delta: 'Done.' },
    { type: 'usage', usage: { inputTokens: 1 } },
  ];
  const replies = [createRound(100), failure, createRound(10), failure, answer, answer];
  const chat = await setUp(protocol, () => replies.shift() ?? []).openPage({
    tools: toolbox([
      defineTool({ name: 'find', description: 'Finds.', readOnly: true, execute() {} }),
    ]),
  });
  const summaries = recordSummaries(chat);
  await sendTexts(chat, 'a');
  for (const command of ['retry', 'retry', 'regenerate'] as const) {
    void chat[command]();
    await advanceTime();
  }
  expect(summaries.map(({ usage }) => usage?.inputTokens)).toEqual([100, 10, 1, 1]);
});

it('does not repeat the usage of a durable reply that a retry continues to follow', async () => {
  const steps$ = new Subject<Step | string>();
  const { server, openPage } = setUp('durable', () => steps$);
  const chat = await openPage();
  const summaries = recordSummaries(chat);
  await sendTexts(chat, 'a');
  steps$.next({ type: 'usage', usage: { inputTokens: 100 } });
  await advanceTime();
  server.drop('reset');
  await advanceTime();
  steps$.next({ type: 'usage', usage: { inputTokens: 10 } });
  steps$.complete();
  void chat.retry();
  await advanceTime();
  expect(summaries.map(({ usage }) => usage?.inputTokens)).toEqual([100, 10]);
});
