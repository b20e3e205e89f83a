import { NEVER, ReplaySubject, concat, first, firstValueFrom, map, of, timer } from 'rxjs';
import { openConversation, textOf, type ConversationOptions, type Fetch } from 'turnstream';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { getRejection, summarizeMessages } from '../../../test/helpers';
import { durable, type DurableExtra, type DurableOptions } from './index';

const advanceTime = (ms = 0) => jest.advanceTimersByTimeAsync(ms);
const endlessScript: Script = () => concat(of('a'), NEVER);

function setUp(script?: Script, options: Partial<DurableOptions> = {}) {
  const network = {
    server: scriptedAgent({ script }),
    fetch: ((url, init) => network.server(url, init)) as Fetch,
  };
  const agent = durable({
    endpoint: '/durable',
    fetch: (url, init) => network.fetch(url, init),
    ...options,
  });
  const createOtherClient = () => agent.with({ fetch: network.server });
  async function openChat(chatOptions: ConversationOptions<DurableExtra> = {}) {
    const chat = openConversation(agent, { id: 'c', ...chatOptions });
    await advanceTime();
    return { chat, getSummary: () => summarizeMessages(chat.state.messages) };
  }
  /** Delays each POST request, or its response, until the returned function is called. */
  function delayPosts(phase: 'request' | 'response') {
    const { promise: released, resolve: release } = Promise.withResolvers<undefined>();
    network.fetch = async (url, init) => {
      if (init.method !== 'POST') return network.server(url, init);
      if (phase === 'request') await released;
      const response = await network.server(url, init);
      await released;
      return response;
    };
    return () => (release(undefined), advanceTime());
  }
  return { network, createOtherClient, openChat, delayPosts };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('an absent conversation', () => {
  it('connects after a local send, and emits every delta of the turn', async () => {
    const { chat } = await setUp(() => ['a', 'b']).openChat();
    expect(chat.state.connection).toBe('absent');
    let text = '';
    for await (const event of chat.send('hi')) {
      if (event.type === 'message-delta') text += event.delta;
    }
    await advanceTime();
    expect([text, chat.state.connection]).toEqual(['ab', 'live']);
  });

  it('is not requested when its id is client-generated', async () => {
    const { openChat, network } = setUp();
    const { chat } = await openChat({ id: undefined });
    expect([chat.state.connection, network.server.requests]).toEqual(['absent', []]);
    expect((await chat.send('hi')).text).toBe('You said: hi');
  });

  it('is polled with backoff when recheckAbsent is set', async () => {
    const { openChat, createOtherClient, network } = setUp();
    const { getSummary } = await openChat({ recheckAbsent: { jitter: 0 } });
    await advanceTime(7500);
    expect(network.server.requests).toHaveLength(4);
    await firstValueFrom(createOtherClient().send('c', 'hi'));
    await advanceTime(8000);
    expect(getSummary()).toHaveLength(2);
  });
});

describe('the optimistic message', () => {
  it.each(['request', 'response'] as const)(
    'keeps its id and is rendered once when the %s is delayed',
    async (phase) => {
      const { openChat, delayPosts } = setUp();
      const { chat, getSummary } = await openChat();
      await chat.send('same');
      const userMessageCounts = new Set<number>();
      const release = delayPosts(phase);
      const turn = chat.send('same');
      const { id } = chat.state.messages[2]!;
      chat.state$.subscribe(({ messages }) =>
        userMessageCounts.add(messages.filter(({ role }) => role === 'user').length),
      );
      await advanceTime();
      await release();
      await turn;
      chat.refresh();
      await advanceTime();
      expect([chat.state.messages[2]!.id, [...userMessageCounts], getSummary()[2]]).toEqual([
        id,
        [2],
        'user complete: same',
      ]);
    },
  );

  it('is kept after a snapshot that lacks it, and unchanged messages keep their identity', async () => {
    const { openChat, delayPosts } = setUp();
    const { chat, getSummary } = await openChat();
    await chat.send('A');
    const previousMessages = chat.state.messages;
    const release = delayPosts('request');
    chat.send('A');
    chat.refresh();
    await advanceTime();
    expect(getSummary()[2]).toBe('user sending: A');
    expect(
      chat.state.messages
        .slice(0, 2)
        .every((message, index) => message === previousMessages[index]),
    ).toBe(true);
    await release();
    expect(getSummary()).toHaveLength(4);
  });

  it("is distinguished from another tab's message with the same text", async () => {
    const { openChat, delayPosts, createOtherClient } = setUp();
    const { chat } = await openChat();
    await chat.send('A');
    const release = delayPosts('request');
    const turn = chat.send('yes');
    const { id } = chat.state.messages[2]!;
    await firstValueFrom(createOtherClient().send('c', 'yes'));
    await advanceTime();
    await release();
    expect((await turn).messages).toEqual([chat.state.messages[5]]);
    expect(chat.state.messages.map((message) => message.id === id)).toEqual([
      false,
      false,
      false,
      false,
      true,
      false,
    ]);
  });

  it('is not sent twice by a retry after its response was lost', async () => {
    const { openChat, network } = setUp();
    const { chat, getSummary } = await openChat();
    network.server.loseResponse({ method: 'POST' });
    expect((await getRejection(chat.send('hi'))).code).toBe('network_error');
    await advanceTime();
    await chat.retry();
    expect([getSummary(), chat.state.error]).toEqual([
      ['user complete: hi', 'assistant complete: You said: hi'],
      null,
    ]);
  });
});

describe('stop', () => {
  it('aborts the running and the queued submission on the server, and keeps the text of both', async () => {
    const { chat, getSummary } = await setUp(endlessScript).openChat();
    const turns = [chat.send('A'), chat.send('B')].map(getRejection);
    await advanceTime();
    expect(getSummary()).toEqual(['user complete: A', 'assistant streaming: a', 'user queued: B']);
    await chat.stop();
    expect((await Promise.all(turns)).map(({ code }) => code)).toEqual(['aborted', 'aborted']);
    chat.refresh();
    await advanceTime();
    expect(getSummary()).toEqual(['user complete: A', 'assistant stopped: a', 'user stopped: B']);
    expect(chat.state).toMatchObject({ busy: false, error: null });
  });

  it('waits for a send in flight to be admitted', async () => {
    const { openChat, delayPosts } = setUp(endlessScript);
    const { chat, getSummary } = await openChat();
    const release = delayPosts('request');
    const turn = getRejection(chat.send('A'));
    await advanceTime();
    void chat.stop();
    await release();
    expect([(await turn).code, getSummary()[1]]).toEqual(['aborted', 'assistant stopped: a']);
  });

  it.each(['stop', 'reset', 'signal'] as const)(
    'sends no further request after a %s during the Retry-After delay of a 429',
    async (action) => {
      const { openChat, network } = setUp();
      const { chat } = await openChat();
      const controller = new AbortController();
      network.server.refuse(429, { method: 'POST', headers: { 'retry-after': '50' } });
      const turn = getRejection(chat.send('A', { signal: controller.signal }));
      await advanceTime(1000);
      void (action === 'signal' ? controller.abort() : chat[action]());
      await advanceTime();
      expect([(await turn).code, chat.state.busy]).toEqual(['aborted', false]);
      await advanceTime(60_000);
      expect(network.server.requests.filter(({ body }) => body)).toHaveLength(1);
    },
  );

  it('reaches the server even if the conversation is closed immediately afterwards', async () => {
    const { openChat, createOtherClient } = setUp(endlessScript);
    const { chat } = await openChat();
    chat.send('A');
    await advanceTime();
    const stopped = chat.stop();
    chat.close();
    await stopped;
    expect((await firstValueFrom(createOtherClient().history('c'))).settlements).toMatchObject([
      { outcome: 'aborted' },
    ]);
  });

  it('ends the turn while offline, and reports that the abort request failed', async () => {
    const { openChat, network } = setUp(endlessScript);
    const { chat } = await openChat();
    const turn = getRejection(chat.send('A'));
    await advanceTime();
    network.server.unreachable({ times: 99 });
    network.server.drop();
    void chat.stop();
    await advanceTime(10_000);
    expect([(await turn).code, chat.state.error?.code]).toEqual(['aborted', 'network_error']);
  });

  it('allows an immediate retry', async () => {
    const { chat, getSummary } = await setUp(endlessScript).openChat();
    chat.send('A');
    await advanceTime();
    await chat.stop();
    chat.retry();
    expect(getSummary()[2]).toBe('user sending: A');
  });

  it('works after a reload, which does not itself stop the run', async () => {
    const { openChat } = setUp(endlessScript);
    const firstTab = await openChat();
    firstTab.chat.send('A');
    await advanceTime();
    firstTab.chat.close();
    const { chat, getSummary } = await openChat();
    expect([chat.state.busy, getSummary()[1]]).toEqual([true, 'assistant streaming: a']);
    await chat.stop();
    await advanceTime();
    expect([chat.state.busy, getSummary()[1]]).toEqual([false, 'assistant stopped: a']);
  });

  it('aborts the previous conversation on reset, which switches to a new id', async () => {
    const { openChat, createOtherClient } = setUp(endlessScript);
    const { chat, getSummary } = await openChat();
    chat.send('A');
    await advanceTime();
    chat.reset();
    await advanceTime();
    expect([getSummary(), chat.state.id === 'c']).toEqual([[], false]);
    expect((await firstValueFrom(createOtherClient().history('c'))).settlements).toMatchObject([
      { outcome: 'aborted' },
    ]);
  });
});

describe('following the log', () => {
  it("renders another tab's turn, and is busy during it", async () => {
    const reply$ = new ReplaySubject<string>();
    const { openChat, createOtherClient } = setUp(({ text }) => (text === 'A' ? ['a'] : reply$));
    const { chat, getSummary } = await openChat();
    await chat.send('A');
    await firstValueFrom(createOtherClient().send('c', 'B'));
    reply$.next('b');
    await advanceTime();
    expect([chat.state.busy, getSummary().slice(2)]).toEqual([
      true,
      ['user complete: B', 'assistant streaming: b'],
    ]);
    reply$.complete();
    await advanceTime();
    expect(chat.state.busy).toBe(false);
  });

  it('keeps one stream when a listener refreshes while it connects', async () => {
    const { openChat, network } = setUp();
    const { chat } = await openChat();
    await chat.send('A');
    chat.state$
      .pipe(first(({ connection }) => connection === 'connecting'))
      .subscribe(() => chat.refresh());
    chat.refresh();
    await advanceTime();
    expect([(await chat.send('B')).text, network.server.openStreams]).toEqual(['You said: B', 1]);
  });

  it("does not treat a gateway's 404 as a lost conversation", async () => {
    const { openChat, network } = setUp(endlessScript);
    const { chat, getSummary } = await openChat();
    chat.send('A');
    await advanceTime();
    network.server.refuse(404);
    network.server.drop();
    await advanceTime(1000);
    chat.retry();
    await advanceTime();
    expect(getSummary()).toEqual(['user complete: A', 'assistant streaming: a']);
  });

  it('fails a send without posting it while the history cannot be loaded', async () => {
    const { openChat, network } = setUp();
    network.server.unreachable({ method: 'GET', times: 5 });
    const { chat, getSummary } = await openChat();
    const turn = getRejection(chat.send('A'));
    await advanceTime(1000);
    expect([(await turn).code, getSummary()]).toEqual(['network_error', ['user failed: A']]);
    expect(network.server.requests.some(({ method }) => method === 'POST')).toBe(false);
    const retried = chat.retry();
    await advanceTime(1000);
    expect((await retried)!.text).toBe('You said: A');
  });

  it('stores a signal in extra.hidden instead of rendering it', async () => {
    const { chat, getSummary } = await setUp().openChat();
    await chat.send({ kind: 'signal', type: 'paid', body: 'Order 7' });
    expect([getSummary(), textOf(chat.state.extra.hidden)]).toEqual([
      ['assistant complete: You said: Order 7'],
      'Order 7',
    ]);
  });

  it('loads older pages, and keeps them across a refresh', async () => {
    const { openChat, createOtherClient } = setUp(undefined, { pageSize: 2 });
    for (const text of ['A', 'B', 'C']) await firstValueFrom(createOtherClient().send('c', text));
    const { chat, getSummary } = await openChat();
    expect([getSummary().length, chat.state.hasOlder]).toEqual([2, true]);
    await Promise.all([chat.loadOlder(), chat.loadOlder()]);
    chat.refresh();
    await advanceTime();
    expect(getSummary().length).toBe(4);
    await chat.loadOlder();
    expect([getSummary()[0], chat.state.hasOlder]).toEqual(['user complete: A', false]);
  });

  it.each([
    ['a new conversation', true, ['user complete: New', 'assistant complete: You said: New']],
    ['nothing', false, []],
  ])('ends the turn when an erased store contains %s', async (_, shouldRecreate, expected) => {
    const { openChat, createOtherClient, network } = setUp(endlessScript);
    const { chat, getSummary } = await openChat();
    const turn = getRejection(chat.send('Old'));
    await advanceTime();
    const previousServer = network.server;
    network.server = scriptedAgent();
    if (shouldRecreate) await firstValueFrom(createOtherClient().send('c', 'New'));
    previousServer.drop();
    await advanceTime(5000);
    expect([(await turn).code, getSummary(), chat.state.busy]).toEqual([
      'stream_interrupted',
      expected,
      false,
    ]);
  });

  it('ends the turn when reconnecting fails, and retry() resumes without resending', async () => {
    const reply$ = new ReplaySubject<string>();
    const { openChat, network } = setUp(() => reply$);
    const { chat, getSummary } = await openChat();
    const turn = getRejection(chat.send('A'));
    reply$.next('Hel');
    await advanceTime();
    network.server.refuse(401, { times: 3 });
    network.server.drop();
    await advanceTime(5000);
    expect([(await turn).code, chat.state.connection, getSummary()[1]]).toEqual([
      'unauthorized',
      'error',
      'assistant interrupted: Hel',
    ]);
    reply$.next('lo');
    reply$.complete();
    expect((await chat.retry())!.text).toBe('Hello');
    expect(network.server.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  });

  it('fails a queued message whose signal was aborted, when reconnecting fails', async () => {
    const { openChat, network } = setUp(endlessScript);
    const { chat, getSummary } = await openChat();
    const controller = new AbortController();
    void chat.send('A');
    await advanceTime();
    void chat.send('B', { signal: controller.signal });
    await advanceTime();
    controller.abort();
    expect(getSummary().at(-1)).toBe('user queued: B');
    network.server.refuse(401, { times: 3 });
    network.server.drop();
    await advanceTime(5000);
    expect([chat.state.connection, getSummary().at(-1)]).toEqual(['error', 'user failed: B']);
  });

  it("retries a queued, aborted message with the caller's idempotency key, so it runs once", async () => {
    const script = jest.fn(() => timer(1000).pipe(map(() => 'a')));
    const { openChat, createOtherClient, network } = setUp(script);
    await firstValueFrom(createOtherClient().send('c', 'A'));
    const { chat } = await openChat({ reconnect: false });
    const controller = new AbortController();
    void chat.send('B', { signal: controller.signal, idempotencyKey: 'own' });
    await advanceTime();
    controller.abort();
    network.server.drop();
    await advanceTime(5000);
    void chat.retry();
    await advanceTime(5000);
    expect(script).toHaveBeenCalledTimes(2);
    expect(summarizeMessages(chat.state.messages).slice(2)).toEqual([
      'user complete: B',
      'assistant complete: a',
    ]);
  });

  it('retries a failed turn as a new message, also after a reload', async () => {
    const { openChat } = setUp(() => [{ type: 'fail', message: 'No.' }]);
    await getRejection((await openChat()).chat.send('A'));
    const { chat, getSummary } = await openChat();
    expect(chat.state.error?.message).toBe('No.');
    await getRejection(chat.retry());
    expect(getSummary().filter((summary) => summary === 'user complete: A')).toHaveLength(2);
  });
});
