import {
  openConversation,
  persist,
  getToolCalls,
  type Fetch,
  type KeyValueStore,
} from 'turnstream';
import { durable } from 'turnstream/durable';
import { scriptedAgent } from 'turnstream/testing';
import { getRejection, summarizeMessages } from '../../test/helpers';
import { DONE, createTestAgent, type TestRun } from '../../test/test-agent';

const KEY = 'turnstream::c';
const advanceTime = (ms = 0) => jest.advanceTimersByTimeAsync(ms);

function createStore(isAsynchronous: boolean) {
  const items = new Map<string, string>();
  const callStore = <T>(work: () => T) => (isAsynchronous ? Promise.resolve().then(work) : work());
  const store: KeyValueStore = {
    getItem: (key) => callStore(() => items.get(key) ?? null),
    setItem: (key, value) => callStore(() => items.set(key, value)),
    removeItem: (key) => callStore(() => items.delete(key)),
  };
  return { items, store };
}

function emitApprovalRequest(run: TestRun) {
  run.emit(
    { type: 'call', call: { id: 'call', name: 'pay', status: 'awaiting-confirmation' } },
    { type: 'ask', request: { id: 'r', kind: 'approval', toolCallId: 'call' } },
    DONE,
  );
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe.each([
  ['synchronous', false],
  ['asynchronous', true],
])('with a %s store', (_, isAsynchronous) => {
  function setUp() {
    const { items, store } = createStore(isAsynchronous);
    /** Each call is a page load. An earlier page is simply abandoned, as a reload would. */
    async function load() {
      const { agent, runs } = createTestAgent();
      const chat = openConversation(agent, { id: 'c', storage: persist(store) });
      await advanceTime();
      const sendAndReply = async (text: string, ...reply: Parameters<TestRun['emit']>) => {
        chat.send(text);
        await advanceTime();
        runs.at(-1)!.emit(...reply);
        await advanceTime(1000);
      };
      return {
        chat,
        runs,
        sendAndReply,
        getSummaries: () => summarizeMessages(chat.state.messages),
      };
    }
    return { items, store, load };
  }

  it('restores a truncated reply as interrupted and a queued message as unsent, and sends nothing', async () => {
    const { load } = setUp();
    const first = await load();
    await first.sendAndReply(
      'A',
      { type: 'call', call: { id: 'call', name: 'pay', input: {}, status: 'running' } },
      'Hel',
    );
    first.chat.send('B');
    await advanceTime();
    const { chat, runs, getSummaries } = await load();
    expect([getSummaries(), runs, chat.state.busy]).toEqual([
      ['user complete: A', 'assistant interrupted: Hel', 'user failed: B'],
      [],
      false,
    ]);
    chat.retry();
    await advanceTime();
    expect(getToolCalls(runs[0]!.request.messages)).toMatchObject([{ status: 'unknown' }]);
  });

  it('shows the same approval after a reload, and sends its answer once', async () => {
    const { load } = setUp();
    const first = await load();
    await first.sendAndReply('Pay');
    emitApprovalRequest(first.runs[0]!);
    await advanceTime();
    const { chat, runs } = await load();
    expect(chat.state).toMatchObject({ busy: true, requests: first.chat.state.requests });
    await Promise.all([
      chat.respond('r', { approved: true }),
      chat.respond('r', { approved: true }),
    ]);
    await advanceTime();
    expect([runs.length, (await load()).chat.state.requests]).toEqual([1, []]);

    await first.chat.respond('r', { approved: true });
    await advanceTime();
    expect([first.runs.length, first.chat.state.error?.code]).toEqual([1, 'conflict']);
  });

  it("keeps both tabs' messages", async () => {
    const { load } = setUp();
    await (await load()).sendAndReply('A', 'a', DONE);
    const [left, right] = [await load(), await load()];
    await left.sendAndReply('B', 'b', DONE);
    await right.sendAndReply('C', 'c', DONE);
    await left.sendAndReply('D', 'd', DONE);
    expect(
      (await load())
        .getSummaries()
        .map((row) => row.at(-1))
        .sort()
        .join(''),
    ).toBe('ABCDabcd');
  });

  it.each([
    ['{"version":1,"messages":[{', 'corrupt'],
    ['{"version":1,"messages":[null],"requests":[]}', 'corrupt'],
    ['{"version":3}', 'newer version'],
  ])('reports %s and leaves it unchanged', async (stored, cause) => {
    const { load, items } = setUp();
    items.set(KEY, stored);
    const { chat, runs, getSummaries } = await load();
    expect(chat.state.error).toMatchObject({
      code: 'storage_error',
      message: expect.stringContaining(cause),
    });
    chat.send('A');
    await advanceTime();
    // A reload can open a newer version, so only a retry is sent without that history.
    expect(runs).toHaveLength(cause === 'corrupt' ? 1 : 0);
    chat.retry();
    await advanceTime();
    runs[0]!.emit('a', DONE);
    await advanceTime(1000);
    expect([getSummaries().length, items.get(KEY)]).toEqual([2, stored]);
  });

  it('reports a full store, and keeps what it held', async () => {
    const { load, store } = setUp();
    const { chat, sendAndReply } = await load();
    await sendAndReply('A', 'a', DONE);
    store.setItem = () => {
      throw new Error('Quota exceeded');
    };
    await sendAndReply('B', 'b', DONE);
    expect([chat.state.error?.message, (await load()).getSummaries().length]).toEqual([
      expect.stringContaining('Quota exceeded'),
      2,
    ]);
  });

  it('deletes a conversation that is reset', async () => {
    const { load, items } = setUp();
    const { chat, sendAndReply } = await load();
    await sendAndReply('A', 'a');
    chat.reset();
    chat.close();
    await advanceTime();
    expect([...items]).toEqual([]);
  });

  it('stores only the unsent messages of a server history, and no token', async () => {
    const { store, items } = setUp();
    const server = scriptedAgent();
    const agent = durable({ endpoint: '/durable?key=secret', token: 'secret', fetch: server });
    const openChat = () => openConversation(agent, { id: 'c', storage: persist(store) });
    const first = openChat();
    await first.send('Sent');
    server.refuse(403, { method: 'POST', body: 'secret' });
    await getRejection(first.send('Unsent'));
    await advanceTime();
    expect(JSON.stringify([...items])).not.toMatch(/secret|Sent/);

    const chat = openChat();
    await advanceTime();
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Sent',
      'assistant complete: You said: Sent',
      'user failed: Unsent',
    ]);
    await chat.retry();
    await advanceTime();
    expect([chat.state.messages.length, [...items]]).toEqual([4, []]);
  });

  it('keeps the options of a turn for its retry', async () => {
    const { load } = setUp();
    (await load()).chat.send('A', { tone: 'dry', idempotencyKey: 'k' });
    await advanceTime();
    const { chat, runs } = await load();
    chat.retry();
    await advanceTime();
    expect(runs[0]!.request).toMatchObject({ options: { tone: 'dry' }, idempotencyKey: 'k' });
  });

  it('keeps conversations apart by their own id, and by the query of their endpoint', async () => {
    const { store } = setUp();
    const openChat = async (endpoint: string, id?: string) => {
      const chat = openConversation(createTestAgent().agent.with({ endpoint }), {
        id,
        storage: persist(store),
      });
      await advanceTime();
      return chat;
    };
    const first = await openChat('/a?agent=hr');
    first.send('A');
    await advanceTime();
    const { id } = first.state;
    const others = [
      await openChat('/a?agent=hr', id!),
      await openChat('/a?agent=hr'),
      await openChat('/a?agent=sales', id!),
    ];
    expect(others.map(({ state }) => state.messages.length)).toEqual([1, 0, 0]);
  });

  it('shows a message once that the server received just before a reload', async () => {
    const { store } = setUp();
    const server = scriptedAgent();
    const openChat = (fetch: Fetch) =>
      openConversation(durable({ endpoint: '/durable', fetch }), {
        id: 'c',
        storage: persist(store),
      });
    openChat(async (url, init) => {
      const response = await server(url, init);
      return init.method === 'POST' ? new Promise(() => undefined) : response;
    }).send('Pay');
    await advanceTime();
    const chat = openChat(server);
    await advanceTime();
    expect([summarizeMessages(chat.state.messages), chat.state.error]).toEqual([
      ['user complete: Pay', 'assistant complete: You said: Pay'],
      null,
    ]);
  });

  it('opens an entry of format version 1', async () => {
    const { load, items } = setUp();
    items.set(
      KEY,
      '{"version":1,"messages":[{"id":"m","role":"user","status":"complete","parts":[{"type":"text","text":"Hi"}]}],"requests":[],"extra":{}}',
    );
    expect((await load()).getSummaries()).toEqual(['user complete: Hi']);
  });
});

it("clears a draft that another tab's write has dropped from the index", async () => {
  const { items, store } = createStore(false);
  const chat = openConversation(createTestAgent().agent, { id: 'c', storage: persist(store) });
  chat.send('Hi');
  await advanceTime();
  const staleIndex = items.get('turnstream:index')!;
  chat.updateComposerDraft({ text: 'secret' });
  await advanceTime();
  chat.close();
  items.set('turnstream:index', staleIndex);
  expect(items.get(`${KEY}:draft`)).toContain('secret');

  await persist(store).clear();
  expect([...items.keys()]).toEqual([]);
});
