import { Subject, of, throwError } from 'rxjs';
import {
  defineTool,
  getToolCalls,
  openConversation,
  persist,
  toolbox,
  type Message,
  type MessageHistory,
} from 'turnstream';
import { aiSdk, fromUiMessages, toUiMessages } from 'turnstream/ai-sdk';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { createMemoryStore, getRejection, summarizeMessages, waitUntil } from '../../test/helpers';
import { AGENTS } from '../../test/protocols';
import { DONE, createTestAgent } from '../../test/test-agent';

const HISTORY: MessageHistory = [
  { id: 'A', role: 'user', content: 'A' },
  { id: 'a', role: 'assistant', content: 'a' },
];
const SUMMARIES = ['user complete: A', 'assistant complete: a'];

describe('loadMessages', () => {
  it.each([
    ['a value', () => HISTORY],
    ['a Promise', () => Promise.resolve(HISTORY)],
    ['an Observable', () => of(HISTORY)],
  ])('may return %s', async (_, load) => {
    const loadMessages = jest.fn<ReturnType<typeof load>, [string]>(load);
    const chat = openConversation(createTestAgent().agent, { id: 'c', loadMessages });
    const { messages } = await waitUntil(chat.state$, ({ connection }) => connection === 'idle');
    expect([summarizeMessages(messages), loadMessages.mock.calls]).toEqual([SUMMARIES, [['c']]]);
  });

  it('delays a send until the history has loaded', () => {
    const { agent, runs } = createTestAgent();
    const history$ = new Subject<MessageHistory>();
    const chat = openConversation(agent, { id: 'c', loadMessages: () => history$ });
    chat.send('B');
    expect([chat.state.connection, runs]).toEqual(['connecting', []]);
    history$.next(HISTORY);
    expect(summarizeMessages(runs[0]!.request.messages)).toEqual([...SUMMARIES, 'user sending: B']);
  });

  it('sends nothing while it fails, and is called again by retry()', async () => {
    const { agent, runs } = createTestAgent();
    const loadMessages = jest.fn().mockReturnValue(throwError(() => new Error('Down')));
    const chat = openConversation(agent, { id: 'c', loadMessages });
    expect(chat.state).toMatchObject({
      connection: 'error',
      error: { message: 'loadMessages("c") failed: Down', retryable: true },
    });
    await getRejection(chat.send('B'));
    expect([runs, summarizeMessages(chat.state.messages)]).toEqual([[], ['user failed: B']]);

    loadMessages.mockReturnValue(HISTORY);
    chat.retry();
    runs[0]!.emit('b', DONE);
    expect([summarizeMessages(chat.state.messages), chat.state.error]).toEqual([
      [...SUMMARIES, 'user complete: B', 'assistant complete: b'],
      null,
    ]);
  });

  it('is called again by refresh(), which keeps a reply that the app has not saved', async () => {
    const { agent, runs } = createTestAgent();
    const loadMessages = jest.fn(() => HISTORY);
    const chat = openConversation(agent, { id: 'c', loadMessages });
    chat.send('B');
    runs[0]!.emit('Hal');
    await chat.stop();
    const { messages } = chat.state;
    chat.refresh();
    expect([loadMessages.mock.calls.length, chat.state.messages]).toEqual([2, messages]);
  });

  it('is still awaited by an edit of a message that was never sent', async () => {
    const { agent, runs } = createTestAgent();
    const history$ = new Subject<MessageHistory>();
    const chat = openConversation(agent, { id: 'c', loadMessages: () => history$ });
    chat.send('B');
    await chat.stop();
    chat.edit(chat.state.messages[0]!.id, 'C');
    history$.next(HISTORY);
    expect(summarizeMessages(runs[0]!.request.messages)).toEqual([...SUMMARIES, 'user sending: C']);
  });

  it('does not lose an answer that is given to a stored approval meanwhile', async () => {
    const { agent, runs } = createTestAgent();
    const options = { id: 'c', storage: persist(createMemoryStore()) };
    openConversation(agent, options).send('Pay');
    runs[0]!.emit(
      { type: 'call', call: { id: 'c', name: 'pay', status: 'awaiting-confirmation' } },
      { type: 'ask', request: { id: 'r', kind: 'approval', toolCallId: 'c' } },
      DONE,
    );
    const history$ = new Subject<MessageHistory>();
    const chat = openConversation(agent, { ...options, loadMessages: () => history$ });
    await chat.respond('r', { approved: true });
    history$.next([]);
    expect(runs[1]!.request.answers).toMatchObject([{ answer: { approved: true } }]);
  });

  it('is not called for a generated id or after reset(), and names invalid input', () => {
    const { agent } = createTestAgent();
    const loadMessages = jest.fn(() => [{ text: 'A' }] as never);
    openConversation(agent, { loadMessages });
    const chat = openConversation(agent, { id: 'c', loadMessages });
    expect(chat.state.error?.message).toContain('item 0');
    chat.reset();
    expect([loadMessages.mock.calls.length, chat.state.error]).toEqual([1, null]);
    expect(() =>
      openConversation(createTestAgent({ history: 'server' }).agent, { loadMessages }),
    ).toThrow("history: 'client'");
  });
});

describe('setMessages', () => {
  it('replaces the history and what is stored, but throws during a turn', () => {
    const { agent, runs } = createTestAgent();
    const options = { id: 'c', storage: persist(createMemoryStore()) };
    const chat = openConversation(agent, options);
    chat.send('Old');
    expect(() => chat.setMessages(HISTORY)).toThrow('a turn is running');
    runs[0]!.emit('old', DONE);
    chat.setMessages(HISTORY);
    expect(summarizeMessages(openConversation(agent, options).state.messages)).toEqual(SUMMARIES);
  });
});

describe('an open approval in a loaded history', () => {
  const script: Script = ({ results, tools }) => {
    if (results.length) return ['Paid'];
    return tools.length
      ? [{ type: 'call', name: 'pay', input: {} }]
      : [{ type: 'approval', name: 'pay', title: 'Pay?', output: 'ok' }];
  };
  const copyJson = (messages: readonly Message[]) => JSON.parse(JSON.stringify(messages));
  const tools = toolbox([defineTool({ name: 'pay', description: 'Pays.', execute: () => 'ok' })]);

  it.each([
    [
      'ai-sdk',
      'UI messages',
      (messages: readonly Message[]) => fromUiMessages(toUiMessages(messages)),
      undefined,
    ],
    ['ai-sdk', 'state.messages', copyJson, undefined],
    ['ag-ui', 'state.messages', copyJson, undefined],
    ['openai', 'state.messages with a client-side tool', copyJson, tools],
  ])('is asked again on %s, from %s', async (protocol, _, save, tools) => {
    const agent = AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: scriptedAgent({ script }) });
    const first = openConversation(agent, { id: 'c', tools });
    first.send('Pay');
    const { messages, requests } = await waitUntil(
      first.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    first.close();

    const chat = openConversation(agent, {
      id: 'c',
      tools,
      loadMessages: async () => save(messages),
    });
    const state = await waitUntil(chat.state$, (state) => state.requests[0]);
    expect(state.requests).toMatchObject([{ id: requests[0]!.id, toolName: 'pay' }]);
    await chat.respond(requests[0]!.id, { approved: true });
    const finalState = await waitUntil(chat.state$, ({ busy }) => !busy);
    expect(getToolCalls(finalState.messages)).toMatchObject([{ status: 'success', output: 'ok' }]);
  });

  it('is not asked again from an outdated history once it has been answered', async () => {
    const agent = aiSdk({ endpoint: '/ai-sdk', fetch: scriptedAgent({ script }) });
    let saved: readonly Message[] = [];
    const chat = openConversation(agent, { id: 'c', loadMessages: () => saved });
    const turn = chat.send('Pay');
    const { messages, requests } = await waitUntil(
      chat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    saved = messages;
    await chat.respond(requests[0]!.id, { approved: true });
    await turn;
    chat.refresh();
    expect([chat.state.requests, getToolCalls(chat.state.messages)[0]!.status]).toEqual([
      [],
      'success',
    ]);
  });
});
