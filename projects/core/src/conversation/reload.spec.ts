import { NEVER, ReplaySubject, concat, of } from 'rxjs';
import {
  defineTool,
  openConversation,
  persist,
  getToolCalls,
  toolbox,
  type Tool,
} from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent, sseFrame, withFaults } from 'turnstream/testing';
import { createMemoryStore, createResponse, summarizeMessages } from '../../test/helpers';
import { DONE, createTestAgent, type TestEvent } from '../../test/test-agent';

const advanceTime = (ms = 0) => jest.advanceTimersByTimeAsync(ms);
const createCall = (id: string, name: string, status = 'queued') =>
  ({ type: 'call', call: { id, name, input: {}, status } }) as TestEvent;
const requestApproval = (id: string): TestEvent[] => [
  createCall(id, 'server', 'awaiting-confirmation'),
  { type: 'ask', request: { id, kind: 'approval', toolCallId: id } },
];
const createTool = (name: string, execute: () => unknown, readOnly = false) =>
  defineTool({ name, description: name, readOnly, execute });

/** Each call is a page load on the same store. */
function createPageLoader(tools: Tool[] = []) {
  const store = createMemoryStore();
  return async (overrides = {}) => {
    const { agent, runs } = createTestAgent(overrides);
    const chat = openConversation(agent, {
      id: 'c',
      storage: persist(store),
      tools: toolbox(tools),
    });
    await advanceTime();
    const emit = (...events: (TestEvent | string)[]) => (
      runs.at(-1)!.emit(...events),
      advanceTime()
    );
    return { chat, runs, emit, send: (text: string) => (chat.send(text), advanceTime()) };
  };
}

/** A server that answers each request with the next list of events. */
function createServer(...replies: object[][]) {
  return withFaults(() =>
    createResponse(
      replies.shift()!.map((event) => sseFrame(event)),
      'text/event-stream',
    ),
  );
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('a reload while the server waits for the user', () => {
  it('gives a client-side tool that was running a result, and does not run it again', async () => {
    const execute = jest.fn(() => NEVER);
    const load = createPageLoader([createTool('slow', execute, true)]);
    const first = await load();
    await first.send('A');
    await first.emit(createCall('p', 'slow'), ...requestApproval('s'), DONE);
    const { chat, runs } = await load();
    await chat.respond('s', { approved: true });
    await advanceTime();
    expect([getToolCalls(runs[0]!.request.messages)[0]!.status, execute.mock.calls.length]).toEqual(
      ['unknown', 1],
    );
  });

  it('keeps an answer that was already given, and the message queued behind it', async () => {
    const load = createPageLoader();
    const first = await load();
    await first.send('A');
    await first.emit(...requestApproval('one'), ...requestApproval('two'), DONE);
    await first.chat.respond('one', { approved: true });
    await first.send('B');
    const { chat, runs, emit } = await load();
    await chat.respond('two', { approved: false });
    await advanceTime();
    expect(runs[0]!.request.answers.map(({ answer }) => answer)).toEqual([
      { approved: true },
      { approved: false },
    ]);
    await emit('a', DONE);
    await emit('b', DONE);
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: A',
      'assistant complete: a',
      'user complete: B',
      'assistant complete: b',
    ]);
  });

  it('sends an answer that was given while the reply was being resumed', async () => {
    const load = createPageLoader();
    const replay = new ReplaySubject<TestEvent>();
    const first = await load();
    await first.send('A');
    await first.emit('Hel');
    await advanceTime(1000);
    const { chat, runs } = await load({ load: () => replay });
    for (const event of requestApproval('s')) replay.next(event);
    await chat.respond('s', { approved: true });
    replay.next(DONE);
    replay.complete();
    await advanceTime();
    expect([runs[0]!.request.answers.length, chat.state.error]).toEqual([1, null]);
  });
});

it('does not let a late answer approve a later call with the same id', async () => {
  const wipe = jest.fn();
  const { chat, emit, send } = await createPageLoader([
    createTool('delete', () => 'ok'),
    createTool('wipe', wipe),
  ])();
  await send('A');
  await emit(createCall('0', 'delete'), DONE);
  const { id } = chat.state.requests[0]!;
  await chat.respond(id, { approved: true });
  await advanceTime();
  await emit('Next. ', DONE);
  await send('B');
  await emit(createCall('0', 'wipe'), DONE);
  expect([await chat.respond(id, { approved: true }), wipe.mock.calls]).toEqual([false, []]);
  await chat.respond(chat.state.requests[0]!.id, { approved: true });
  await advanceTime();
  expect([wipe.mock.calls.length, chat.state.error]).toEqual([1, null]);
});

it('tells the agent on a retry of a tool that was stopped while it ran', async () => {
  const { chat, runs, emit, send } = await createPageLoader()();
  await send('A');
  await emit(createCall('c', 'pay', 'running'));
  await chat.stop();
  chat.retry();
  await advanceTime();
  expect(getToolCalls(runs[1]!.request.messages)).toMatchObject([
    { name: 'pay', error: expect.stringContaining('may have') },
  ]);
});

it('does not run an AI SDK call whose arguments never came', async () => {
  const execute = jest.fn();
  const fetch = createServer([
    { type: 'tool-input-start', toolCallId: 'c', toolName: 'look' },
    { type: 'finish', finishReason: 'length' },
  ]);
  const chat = openConversation(aiSdk({ endpoint: '/', fetch }), {
    tools: toolbox([createTool('look', execute, true)]),
  });
  const { messages } = await chat.send('A');
  expect([getToolCalls(messages)[0]!.status, execute.mock.calls]).toEqual(['cancelled', []]);
});

it("rewinds AG-UI's shared state with the reply that a retry replaces", async () => {
  const started = { type: 'RUN_STARTED', threadId: 't', runId: 'r' };
  const truncatedRun = [
    started,
    { type: 'STATE_DELTA', delta: [{ op: 'add', path: '/milk', value: 1 }] },
  ];
  const fetch = createServer(truncatedRun, truncatedRun);
  const chat = openConversation(agUi({ endpoint: '/', fetch }));
  chat.send('A');
  await advanceTime();
  chat.retry();
  await advanceTime();
  expect(fetch.requests.map(({ body }) => JSON.parse(body).state)).toEqual([{}, {}]);
});

describe('a runtime server', () => {
  it('is asked again, and not sent to, when the turn of another client is interrupted', async () => {
    const script = jest.fn(() => concat(of('Pay'), NEVER));
    const server = scriptedAgent({ script });
    const agent = runtime({ endpoint: '/runtime', fetch: server });
    const sender = openConversation(agent);
    sender.send('A');
    await advanceTime();
    const chat = openConversation(agent, { id: sender.state.id!, reconnect: false });
    sender.close();
    await advanceTime();
    server.drop();
    await advanceTime();
    chat.retry();
    await advanceTime();
    expect([script.mock.calls.length, summarizeMessages(chat.state.messages)]).toEqual([
      1,
      ['user complete: A', 'assistant streaming: Pay'],
    ]);
  });

  it('is not sent an approval again after a stop', async () => {
    const server = scriptedAgent({
      script: () => [{ type: 'approval', name: 'pay', title: 'Pay?' }],
    });
    const chat = openConversation(runtime({ endpoint: '/runtime', fetch: server }));
    chat.send('A');
    await advanceTime();
    server.refuse(503, { method: 'POST' });
    const answered = chat.respond(chat.state.requests[0]!.id, { approved: true });
    await advanceTime();
    await chat.stop();
    await advanceTime(10_000);
    expect([
      await answered,
      server.requests.filter(({ url }) => url.pathname.includes('approvals')).length,
    ]).toEqual([false, 1]);
  });

  it('is asked for its policy again before a send, if that had failed', async () => {
    const server = scriptedAgent();
    server.unreachable();
    const chat = openConversation(runtime({ endpoint: '/runtime', fetch: server }), {
      reconnect: false,
    });
    await advanceTime();
    await chat.send({ text: 'A', files: [new File(['x'], 'a.txt')] });
    expect([chat.state.messages.length, chat.state.error]).toEqual([2, null]);
  });
});
