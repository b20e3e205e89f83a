import { NEVER, concat, delay, firstValueFrom, from, of } from 'rxjs';
import {
  collect,
  getToolCalls,
  openConversation,
  openConversationList,
  type Conversation,
} from 'turnstream';
import { langGraph, toThreadId } from 'turnstream/langgraph';
import { scriptedAgent, sseFrame, type Script } from 'turnstream/testing';
import { createResponse, getRejection, waitUntil } from '../../../test/helpers';
import {
  advanceTime,
  approveRequest,
  createBookingScript,
  createCountingScript,
  getBranchTexts,
  getTexts,
  sendTexts,
  setUp,
} from '../../../test/scenarios/pages';

type WireEvent = readonly [name: string, data: unknown];

const METADATA: WireEvent = ['metadata', { run_id: 'r' }];
const END: WireEvent = ['end', { status: 'success' }];
const getId = (chat: Conversation, index: number) => chat.state.messages[index]!.id;

/** Creates an agent whose server answers each run with the next of `runs`. */
function createAgent(runs: (readonly WireEvent[])[], state: object = {}) {
  const bodies: Record<string, unknown>[] = [];
  const agent = langGraph<{ todos: string[] }>({
    endpoint: '/graph',
    fetch(url, { body }) {
      if (url.includes('/runs?')) return Promise.resolve(Response.json([]));
      if (!url.endsWith('/stream')) return Promise.resolve(Response.json(state));
      bodies.push(JSON.parse(body as string) as Record<string, unknown>);
      const frames = (runs.shift() ?? []).map(([event, data]) => sseFrame(data, { event }));
      return Promise.resolve(createResponse(frames, 'text/event-stream'));
    },
  });
  return { agent, bodies };
}

it('maps any conversation id to a stable UUID, and a UUID to itself', () => {
  const threadId = toThreadId('ticket-42');
  expect(threadId).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/);
  expect([toThreadId(threadId), toThreadId('ticket-42')]).toEqual([threadId, threadId]);
  expect(toThreadId('ticket-43')).not.toBe(threadId);
});

it("reads Python's fragments, and takes only the root graph's values as the state", async () => {
  const toFragment = (fields: object) => [{ type: 'AIMessageChunk', id: 'a', ...fields }, {}];
  const { agent } = createAgent([
    [
      METADATA,
      ['values', { todos: ['root'] }],
      ['messages|child:1', toFragment({ content: 'Hi' })],
      ['messages', toFragment({ tool_call_chunks: [{ index: 0, id: 'c', name: 'f', args: '{' }] })],
      ['messages', toFragment({ tool_call_chunks: [{ index: 0, id: null, args: '}' }] })],
      ['values|child:1', { todos: ['child'], messages: [] }],
      END,
    ],
  ]);
  const { text, messages, extra } = await firstValueFrom(agent.turn('Hi').pipe(collect(agent)));
  expect([text, extra.values.todos]).toEqual(['Hi', ['root']]);
  expect(getToolCalls(messages)).toMatchObject([{ id: 'c', name: 'f', inputText: '{}' }]);
});

it("shows LangChain's standard image and file blocks", async () => {
  const content = [
    { type: 'image', url: 'https://files.test/a' },
    { type: 'image', mimeType: 'image/png', data: 'YQ==' },
    { type: 'file', mime_type: 'application/pdf', base64: 'Yg==' },
  ];
  const values = { messages: [{ type: 'ai', id: 'a', content }] };
  const { agent } = createAgent([[METADATA, ['values', values], END]]);
  const { messages } = await firstValueFrom(agent.turn('Hi').pipe(collect(agent)));
  expect(messages[0]?.parts).toEqual([
    { type: 'file', mediaType: 'image/*', url: 'https://files.test/a' },
    { type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,YQ==' },
    { type: 'file', mediaType: 'application/pdf', url: 'data:application/pdf;base64,Yg==' },
  ]);
});

it("reads Python's null as a missing field of the state", async () => {
  const messages = [
    { type: 'human', id: 'u', content: 'A' },
    { type: 'ai', id: 'a', content: 'B', tool_calls: null },
  ];
  const state = { values: { messages }, tasks: [{ interrupts: null }] };
  const { agent } = createAgent([[METADATA, ['values', { messages }], END]]);
  const fetch = (url: string, init: RequestInit) => {
    if (url.endsWith('/history')) return Promise.resolve(Response.json([]));
    if (!url.endsWith('/state')) return agent.connection.fetch!(url, init);
    return Promise.resolve(Response.json({ ...state, checkpoint: { checkpoint_id: 'k' } }));
  };
  const chat = openConversation(agent.with({ fetch }), { id: 'c' });
  await chat.send('C');
  expect([getTexts(chat).slice(0, 2), chat.state.error]).toEqual([['A', 'B'], null]);
});

it('takes the reply from the state if the server sends no end event', async () => {
  const messages = [{ type: 'ai', id: 'a', content: 'Hello' }];
  const { agent } = createAgent([[METADATA]], {
    run_id: 'r',
    status: 'success',
    values: { messages },
  });
  expect((await firstValueFrom(agent.turn('Hi').pipe(collect(agent)))).text).toBe('Hello');
});

it("answers Python's batched interrupt in snake case, and respects its allowed decisions", async () => {
  const value = {
    action_requests: [
      { name: 'pay', args: { to: 'a' } },
      { name: 'mail', args: {} },
    ],
    review_configs: [{ action_name: 'mail', allowed_decisions: ['approve', 'reject'] }],
  };
  const interrupts = [{ id: 'i', value }];
  const { agent, bodies } = createAgent(
    [
      [METADATA, ['updates', { __interrupt__: interrupts }], END],
      [METADATA, END],
    ],
    { tasks: [{ interrupts }] },
  );
  const chat = openConversation(agent);
  const turn = chat.send('Hi');
  const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
  expect(requests.map((request) => 'editable' in request)).toEqual([true, false]);
  await chat.respond('i:1', { approved: false, reason: 'No.' });
  await chat.respond('i:0', { approved: true, input: { to: 'b' } });
  await turn;
  chat.close();
  const decisions = [
    { type: 'edit', edited_action: { name: 'pay', args: { to: 'b' } } },
    { type: 'reject', message: 'No.' },
  ];
  expect(bodies[1]?.['command']).toEqual({ resume: { i: { decisions } } });
});

describe('with the scripted server', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('keeps the order of branches after a reload, and the selection after a refresh', async () => {
    const { openPage, reloadPage } = setUp('langgraph', createCountingScript());
    let chat = await openPage();
    await sendTexts(chat, 'A');
    for (const [branchIndex, text] of [
      [0, 'B'],
      [0, 'C'],
      [1, 'D'],
    ] as const) {
      chat.selectBranch(getId(chat, 0), branchIndex);
      void chat.edit(getId(chat, 0), text);
      await advanceTime();
    }
    chat = await reloadPage(chat);
    expect(getBranchTexts(chat, 0)).toEqual(['A|reply 1', 'B|reply 2', 'C|reply 3', 'D|reply 4']);
    chat.selectBranch(getId(chat, 0), 1);
    chat.refresh();
    await advanceTime();
    await sendTexts(chat, 'E');
    expect(getTexts(await reloadPage(chat))).toEqual(['B', 'reply 2', 'E', 'reply 5']);
  });

  it.each([[[]], [['Hel']]])(
    'continues the first reply after a regeneration that was stopped after %j',
    async (deltas) => {
      let runCount = 0;
      const script: Script = () =>
        ++runCount === 2 ? concat(of(...deltas), NEVER) : [`reply ${runCount}`];
      const { openPage, reloadPage } = setUp('langgraph', script);
      const chat = await openPage();
      await sendTexts(chat, 'A');
      void chat.regenerate();
      await advanceTime();
      void chat.stop();
      await advanceTime();
      chat.selectBranch(getId(chat, 1), 0);
      await sendTexts(chat, 'B');
      expect(getTexts(chat)).toEqual(['A', 'reply 1', 'B', 'reply 3']);
      expect(getTexts(await reloadPage(chat))).toEqual(['A', 'reply 1', 'B', 'reply 3']);
    },
  );

  it.each(['loseResponse', 'unreachable'] as const)(
    'runs an approved tool once after the fault %s and a retry',
    async (fault) => {
      const onBooked = jest.fn();
      const { openPage, server } = setUp('langgraph', createBookingScript(onBooked));
      const chat = await openPage();
      await sendTexts(chat, 'book');
      server[fault]({ method: 'POST' });
      await approveRequest(chat);
      void chat.retry();
      await advanceTime();
      expect(chat.state.requests).toHaveLength(fault === 'unreachable' ? 1 : 0);
      await approveRequest(chat);
      expect(getTexts(chat)).toEqual(['book', '', 'done']);
      expect(onBooked).toHaveBeenCalledTimes(1);
    },
  );

  it.each([
    [502, { 'retry-after': '1' }, true],
    [499, {}, true],
    [503, {}, true],
    [503, { 'retry-after': '1' }, false],
    [400, {}, false],
  ])('after the status %i with %j, searches for the run: %s', async (status, headers, expected) => {
    const server = scriptedAgent({ script: () => ['Hello'] });
    const fetch = async (url: string, init: RequestInit) => {
      const response = await server(url, init);
      return url.endsWith('/runs/stream') ? new Response('', { status, headers }) : response;
    };
    const chat = openConversation(langGraph({ endpoint: '/langgraph', fetch }));
    void chat.send('Hi');
    await advanceTime(5000);
    expect(getTexts(chat)).toEqual(expected ? ['Hi', 'Hello'] : ['Hi']);
  });

  it("follows the other tab's run if two tabs answer at the same time", async () => {
    const onBooked = jest.fn();
    const bookingScript = createBookingScript(onBooked);
    const script: Script = (turn) => from(bookingScript(turn)).pipe(delay(10));
    const { openPage } = setUp('langgraph', script);
    const chat = await openPage({ storage: undefined });
    await sendTexts(chat, 'book');
    const tabs = [chat, await openPage({ storage: undefined })];
    await Promise.all(tabs.map((tab) => approveRequest(tab)));
    for (const tab of tabs) {
      expect([getTexts(tab), tab.state.error]).toEqual([['book', '', 'done'], null]);
      expect(getToolCalls(tab.state.messages)).toMatchObject([{ status: 'success' }]);
    }
    expect(onBooked).toHaveBeenCalledTimes(1);
  });

  it.each(['setMessages', 'appendMessages'] as const)('refuses %s', async (method) => {
    const chat = await setUp('langgraph').openPage();
    await sendTexts(chat, 'A');
    expect(() => chat[method]([{ role: 'user', content: 'B' }])).toThrow(
      expect.objectContaining({
        code: 'capability_disabled',
        message: `${method}() needs an agent with history: 'client'.`,
      }),
    );
    expect(getTexts(chat)).toEqual(['A', 're A']);
  });

  it("shows the selected branch's values, also after a refresh and a reload", async () => {
    const { openPage, reloadPage } = setUp('langgraph');
    const withTopic = (topic: string) => ({ input: { topic } });
    let chat = await openPage();
    void chat.send('A', withTopic('first'));
    await advanceTime();
    void chat.regenerate(undefined, withTopic('regenerated'));
    await advanceTime();
    void chat.edit(getId(chat, 0), 'B', withTopic('edited'));
    await advanceTime();
    const expectTopic = (topic: string) =>
      expect(chat.state.extra).toMatchObject({ values: { topic } });
    for (let count = 0; count < 2; count++) {
      expectTopic('edited');
      chat.selectBranch(getId(chat, 0), 0);
      expectTopic('regenerated');
      chat.selectBranch(getId(chat, 1), 0);
      expectTopic('first');
      chat.refresh();
      await advanceTime();
      expectTopic('first');
      chat.selectBranch(getId(chat, 0), 1);
      expectTopic('edited');
      chat = await reloadPage(chat);
    }
  });

  it.each(['other', '0f8fad5b-d9cb-469f-a165-70867728950e'])(
    'lists only the threads of the assistant %s',
    async (assistantId) => {
      const { openPage, server } = setUp('langgraph');
      await sendTexts(await openPage(), 'A');
      const agent = langGraph({
        endpoint: 'http://agent.test/langgraph',
        fetch: server,
        assistantId,
      });
      await sendTexts(openConversation(agent, { id: 'own' }), 'B');
      const list = openConversationList(agent);
      await advanceTime();
      expect(list.state.items.map(({ id }) => id)).toEqual(['own']);
    },
  );

  it("reads Python's null as the values of a thread whose first run is pending", async () => {
    const head = { values: null, checkpoint: { checkpoint_id: 'c' } };
    const fetch = (url: string) =>
      Promise.resolve(Response.json(url.endsWith('/state') ? head : []));
    const chat = openConversation(langGraph({ endpoint: '/graph', fetch }), { id: 'c' });
    await advanceTime();
    expect(chat.state).toMatchObject({ connection: 'idle', error: null, extra: { values: {} } });
  });

  it('fails an edit whose message the thread no longer has', async () => {
    const { openPage, server } = setUp('langgraph');
    const chat = await openPage();
    await sendTexts(chat, 'A');
    server.refuse(200, { body: '[]' });
    const error = getRejection(chat.edit(getId(chat, 0), 'B'));
    await advanceTime();
    expect((await error).code).toBe('conflict');
  });
});
