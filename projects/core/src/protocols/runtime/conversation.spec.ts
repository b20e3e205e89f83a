import { NEVER, ReplaySubject, concat, firstValueFrom, of } from 'rxjs';
import {
  openConversation,
  getToolCalls,
  type Conversation,
  type ConversationState,
  type Fetch,
} from 'turnstream';
import { withFaults, type Script } from 'turnstream/testing';
import { getRejection, summarizeMessages, waitUntil } from '../../../test/helpers';
import { startLoopbackServer } from '../../../test/loopback';
import { createPlay } from '../../testing/script';
import { runtimeServer } from '../../testing/servers/runtime-server';
import { runtime, type RuntimeOptions } from './index';

const echoScript: Script = ({ text, files }) => [`To ${[text, ...files].join(' ')}`];
const approvalScript: Script = ({ text, results: [result] }) => {
  if (text !== 'Delete') return [`To ${text}`];
  if (result?.type === 'approval') return [result.approved ? 'Deleted.' : 'Kept.'];
  return ['Sure? ', { type: 'approval', name: 'delete', title: 'Delete it?', output: 'gone' }];
};
const questionScript: Script = ({ results: [result] }) =>
  result?.type === 'question'
    ? [`Off to ${String(result.answer['city'])}`]
    : [{ type: 'question', title: 'Where?', fields: [{ name: 'city', type: 'text' }] }];

const openChats: Pick<Conversation, 'close'>[] = [];
afterEach(() => {
  for (const chat of openChats.splice(0)) chat.close();
  jest.useRealTimers();
});

/** @param middleware - Wraps the server's `fetch`, to intercept requests and responses. */
function setUp(
  script: Script,
  options: Partial<RuntimeOptions> = {},
  middleware: (server: Fetch) => Fetch = (server) => server,
) {
  const scriptSpy = jest.fn(script);
  const serve = runtimeServer(createPlay(scriptSpy));
  const server = withFaults((request) =>
    serve(request, new URL(request.url).pathname.split('/').slice(1).map(decodeURIComponent)),
  );
  const agent = runtime({ endpoint: '/', fetch: middleware(server), ...options });
  const openChat = (id?: string | null, chatAgent = agent) => {
    const chat = openConversation(chatAgent, {
      id: id ?? undefined,
      reconnect: { initialDelayMs: 1 },
    });
    openChats.push(chat);
    return chat;
  };
  const getPosts = (route: string) =>
    server.requests.filter(({ method, url }) => method === 'POST' && url.pathname.includes(route));
  return { agent, server, openChat, scriptSpy, getPosts };
}

type Chat = Pick<Conversation, 'state$' | 'refresh'>;
const waitForIdle = ({ state$ }: Chat) =>
  waitUntil(state$, ({ connection, busy }) => connection === 'idle' && !busy);
const waitForRequest = async ({ state$ }: Chat) =>
  (await waitUntil(state$, ({ requests }) => requests.length)).requests[0]!;
const waitForMessage = ({ state$ }: Chat, summary: string): Promise<ConversationState> =>
  waitUntil(state$, ({ messages }) => summarizeMessages(messages).includes(summary));
const refreshAndWait = (chat: Chat) => (chat.refresh(), waitForIdle(chat));

describe('opening', () => {
  it('creates the conversation at the first send, once, and loads it again by id', async () => {
    const { openChat, getPosts } = setUp(echoScript);
    const chat = openChat();
    expect(await waitForIdle(chat)).toMatchObject({ id: null, capabilities: { files: true } });
    await Promise.all([chat.send('A', { title: 'Letters' }), chat.send('B')]);
    expect(getPosts('').map(({ body }) => body)).toEqual([
      '{"title":"Letters"}',
      '{"content":"A"}',
      '{"content":"B"}',
    ]);
    expect(summarizeMessages((await waitForIdle(openChat(chat.state.id))).messages)).toEqual(
      summarizeMessages(chat.state.messages),
    );
  });

  it('reports not_found for an unknown conversation id', async () => {
    const { error } = await waitUntil(
      setUp(echoScript).openChat('no/such é').state$,
      (state) => state.error,
    );
    expect(error?.code).toBe('not_found');
  });

  it('leaves the history unchanged when a running reply is replayed from its start', async () => {
    const steps$ = new ReplaySubject<string>();
    const { openChat } = setUp(({ text }) => (text === 'A' ? ['a1'] : steps$));
    const firstChat = openChat();
    await firstChat.send('A');
    firstChat.send('B');
    steps$.next('a');
    await waitForMessage(firstChat, 'assistant streaming: a');
    firstChat.close();

    const chat = openChat(firstChat.state.id);
    const [, firstReply] = (await waitForMessage(chat, 'assistant streaming: a')).messages;
    steps$.next('2');
    steps$.complete();
    const { messages } = await waitForIdle(chat);
    expect(summarizeMessages(messages).slice(1)).toEqual([
      'assistant complete: a1',
      'user complete: B',
      'assistant complete: a2',
    ]);
    expect(messages[1]).toBe(firstReply);
  });

  it('loads a reply that completes between the history request and the stream request', async () => {
    const steps$ = new ReplaySubject<string>();
    const { openChat } = setUp(
      () => concat(of('Done'), steps$),
      {},
      (server) => (url, init) => (url.endsWith('/stream') && steps$.complete(), server(url, init)),
    );
    const firstChat = openChat();
    firstChat.send('Hi');
    await waitForMessage(firstChat, 'assistant streaming: Done');
    expect(summarizeMessages((await waitForIdle(openChat(firstChat.state.id))).messages)[1]).toBe(
      'assistant complete: Done',
    );
  });
});

describe('refreshing', () => {
  const stripIdempotencyKeys =
    (server: Fetch): Fetch =>
    async (url, init) => {
      const response = await server(url, init);
      if (init.method !== 'GET' || !url.endsWith('/messages')) return response;
      return new Response((await response.text()).replaceAll('idempotencyKey', 'other'), response);
    };

  describe.each([
    ['includes idempotency keys', undefined],
    ['omits idempotency keys', stripIdempotencyKeys],
  ])('where the history %s', (_, middleware) => {
    it('renders a message whose response was lost once, with the same id', async () => {
      const { openChat, server, scriptSpy } = setUp(echoScript, { idempotent: false }, middleware);
      const chat = openChat();
      await chat.send('yes');
      server.loseResponse({ method: 'POST' });
      expect((await getRejection(chat.send('yes'))).code).toBe('network_error');
      const ids = chat.state.messages.map(({ id }) => id);

      const { messages } = await refreshAndWait(chat);
      const turn = ['user complete: yes', 'assistant complete: To yes'];
      expect(summarizeMessages(messages)).toEqual([...turn, ...turn]);
      expect(messages.slice(0, 3).map(({ id }) => id)).toEqual(ids);
      expect((await refreshAndWait(chat)).messages).toEqual(messages);
      expect(scriptSpy).toHaveBeenCalledTimes(2);
    });

    it('does not match an undelivered message to an earlier one with the same text', async () => {
      const { openChat, server } = setUp(echoScript, { idempotent: false }, middleware);
      const chat = openChat();
      await chat.send('yes');
      server.unreachable({ method: 'POST' });
      await getRejection(chat.send('yes'));
      expect(summarizeMessages((await refreshAndWait(chat)).messages).slice(2)).toEqual([
        'user failed: yes',
      ]);
      expect((await chat.retry())?.text).toBe('To yes');
    });
  });

  it('keeps the tool calls of a reply, and a failed reply as failed', async () => {
    const { openChat } = setUp(({ text }) =>
      text === 'A'
        ? [{ type: 'tool', name: 'look' }, 'Seen']
        : ['Hm', { type: 'fail', message: 'No' }],
    );
    const chat = openChat();
    const [reply] = (await chat.send('A')).messages;
    await getRejection(chat.send('B'));
    expect((await refreshAndWait(chat)).messages[1]).toBe(reply);
    expect(summarizeMessages((await waitForIdle(openChat(chat.state.id))).messages)[3]).toBe(
      'assistant failed: Hm',
    );
  });
});

describe('a disconnect', () => {
  async function disconnectMidReply(options: Partial<RuntimeOptions>) {
    const steps$ = new ReplaySubject<string>();
    const { openChat, server, scriptSpy } = setUp(() => concat(of('Hel'), steps$), options);
    const chat = openChat();
    const turn = chat.send('Hi');
    await waitForMessage(chat, 'assistant streaming: Hel');
    server.drop();
    const finishReply = () => (steps$.next('lo'), steps$.complete());
    return { chat, turn, scriptSpy, finishReply };
  }

  it('is resumed with no event repeated', async () => {
    const { turn, finishReply } = await disconnectMidReply({});
    finishReply();
    const deltas = [];
    for await (const event of turn) if (event.type === 'message:delta') deltas.push(event.delta);
    expect(deltas).toEqual(['Hel', 'lo']);
  });

  it('with resume: false, keeps the text across a refresh, and is replayed by idempotency key', async () => {
    const { chat, turn, scriptSpy, finishReply } = await disconnectMidReply({ resume: false });
    expect((await getRejection(turn)).code).toBe('stream_interrupted');
    expect(summarizeMessages((await refreshAndWait(chat)).messages)[1]).toBe(
      'assistant interrupted: Hel',
    );
    finishReply();
    await chat.retry();
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Hi',
      'assistant complete: Hello',
    ]);
    expect(scriptSpy).toHaveBeenCalledTimes(1);
  });

  it('after a stop, a refresh rebuilds the still-running reply in place', async () => {
    const chat = setUp(() => concat(of('Hel'), NEVER)).openChat();
    chat.send('Hi');
    await waitForMessage(chat, 'assistant streaming: Hel');
    await chat.stop();
    chat.refresh();
    expect((await waitForMessage(chat, 'assistant streaming: Hel')).messages).toHaveLength(2);
  });
});

describe('questions and approvals', () => {
  it('restores a pending approval after a reload, and sends only the first of two answers', async () => {
    const { openChat, getPosts } = setUp(approvalScript);
    const firstChat = openChat();
    firstChat.send('Delete');
    const request = await waitForRequest(firstChat);
    firstChat.close();

    const chat = openChat(firstChat.state.id);
    expect(await waitForRequest(chat)).toEqual(request);
    const answers = [true, true].map((approved) => chat.respond(request.id, { approved }));
    expect(await Promise.all(answers)).toEqual([true, false]);
    const { messages } = await waitForIdle(chat);
    expect(summarizeMessages(messages)[1]).toBe('assistant complete: Sure? Deleted.');
    expect(getToolCalls(messages)).toMatchObject([{ status: 'success', output: 'gone' }]);
    expect(getPosts('approvals')).toHaveLength(1);
  });

  it('queues text that is sent during an approval, which does not answer it', async () => {
    const { openChat, getPosts } = setUp(approvalScript);
    const chat = openChat();
    chat.send('Delete');
    const { id } = await waitForRequest(chat);
    const queued = chat.send('yes');
    expect(summarizeMessages(chat.state.messages)[2]).toBe('user queued: yes');
    expect(getToolCalls(chat.state.messages)[0]?.status).toBe('awaiting-confirmation');

    await chat.respond(id, { approved: false, reason: 'Not now' });
    expect((await queued).text).toBe('To yes');
    expect(getPosts('approvals').map(({ body }) => body)).toEqual([
      '{"decision":"denied","reason":"Not now"}',
    ]);
    expect(getToolCalls(chat.state.messages)).toMatchObject([
      { status: 'cancelled', approval: { approved: false } },
    ]);
  });

  it('closes the request and cancels its call on stop, and accepts a new message', async () => {
    const chat = setUp(approvalScript).openChat();
    chat.send('Delete');
    await waitForRequest(chat);
    await chat.stop();
    expect(chat.state).toMatchObject({ requests: [], busy: false });
    expect(getToolCalls(chat.state.messages)[0]?.status).toBe('cancelled');
    expect((await chat.send('Hi')).text).toBe('To Hi');
  });

  it('keeps a question open, with the error, until an answer is accepted', async () => {
    const { openChat, server, getPosts } = setUp(questionScript);
    const chat = openChat();
    const turn = chat.send('Book');
    const { id } = await waitForRequest(chat);

    expect(await chat.respond(id, { city: ['Oslo'] })).toBe(false);
    expect(chat.state.requests[0]?.error?.message).toContain('"city"');
    expect(getPosts('interactions')).toEqual([]);
    server.refuse(403);
    expect(await chat.respond(id, { city: 'Oslo' })).toBe(false);
    expect(chat.state.requests[0]?.error?.code).toBe('forbidden');
    server.loseResponse();
    expect(await chat.respond(id, { city: 'Rome' })).toBe(true);
    expect((await turn).text).toBe('Off to Rome');
  });

  it('fails a turn whose request the policy does not allow', async () => {
    const chat = setUp(questionScript, {
      policy: { capabilities: { approvals: true } },
    }).openChat();
    expect((await getRejection(chat.send('Book'))).code).toBe('capability_disabled');
    expect(chat.state).toMatchObject({ requests: [], busy: false });
  });

  it('waits an hour without an idle timeout, and detects a stalled connection after the answer', async () => {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    const { openChat, server } = setUp(questionScript, { idleTimeoutMs: 40_000 });
    const chat = openChat();
    const turn = chat.send('Book');
    const { id } = await waitForRequest(chat);
    server.drop('stall');
    await jest.advanceTimersByTimeAsync(3_600_000);
    expect(chat.state).toMatchObject({ connection: 'live', requests: [{ id }] });

    await chat.respond(id, { city: 'Oslo' });
    await jest.advanceTimersByTimeAsync(90_000);
    expect((await turn).text).toBe('Off to Oslo');
  });
});

describe('files', () => {
  const files = ['a.txt', 'b.txt', 'c.txt'].map((name) => new File([name], name));

  it('keeps the text and the files when an upload fails, and stores no file twice', async () => {
    let uploadCount = 0;
    const { openChat, getPosts } = setUp(echoScript, {}, (server) => async (url, init) => {
      const shouldReject = url.endsWith('/files') && ++uploadCount === 2;
      return shouldReject ? new Response('Too big', { status: 413 }) : server(url, init);
    });
    const chat = openChat();
    expect((await getRejection(chat.send({ text: 'Read', files }))).status).toBe(413);
    expect(summarizeMessages(chat.state.messages)).toEqual(['user failed: Read']);
    expect(chat.state.messages[0]?.parts).toHaveLength(4);

    expect((await chat.retry())?.text).toBe('To Read a.txt b.txt c.txt');
    expect(
      new Set(getPosts('files').map(({ headers }) => headers.get('idempotency-key'))).size,
    ).toBe(3);
    expect((await refreshAndWait(chat)).messages[0]?.parts).toHaveLength(4);
  });

  it('sends no request when the policy does not allow files', async () => {
    const { openChat, getPosts } = setUp(echoScript, { policy: {} });
    expect((await getRejection(openChat().send({ files }))).code).toBe('capability_disabled');
    expect(getPosts('')).toEqual([]);
  });

  it('handles an upload, a question, a disconnect and an artifact over a real socket', async () => {
    const { agent, server, openChat } = setUp((prompt) =>
      prompt.results.length
        ? [{ type: 'artifact', title: prompt.files.join(), mediaType: 'text/plain', content: '.' }]
        : questionScript(prompt),
    );
    const socket = await startLoopbackServer(server);
    try {
      const chat = openChat(null, agent.with({ fetch: socket.fetch }));
      const turn = chat.send({ text: 'Plan', files: files.slice(0, 1) });
      const { id } = await waitForRequest(chat);
      server.drop();
      await chat.respond(id, { city: 'Oslo' });
      expect((await turn).extra.artifacts).toMatchObject([{ title: 'a.txt' }]);
      expect((await firstValueFrom(agent.listConversations())).conversations).toHaveLength(1);
    } finally {
      await socket.close();
    }
  });
});
