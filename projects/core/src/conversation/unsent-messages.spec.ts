import { NEVER, concat, of } from 'rxjs';
import { getToolCalls, openConversation, persist, textOf, type Conversation } from 'turnstream';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { createMemoryStore, summarizeMessages } from '../../test/helpers';
import { AGENTS } from '../../test/protocols';

const advanceTime = (ms = 100) => jest.advanceTimersByTimeAsync(ms);
const getUserTexts = ({ state }: Conversation) =>
  state.messages.filter(({ role }) => role === 'user').map((message) => textOf(message));

function setUp(protocol: string) {
  let isSlow = true;
  const script = jest.fn<ReturnType<Script>, Parameters<Script>>(({ text, results }) => {
    if (text === 'Slow' && isSlow) return ((isSlow = false), concat(of('Hal'), NEVER));
    if (results.length) return ['Done'];
    if (text === 'Ask') {
      return [{ type: 'question', title: 'Where?', fields: [{ name: 'city', type: 'text' }] }];
    }
    if (text === 'Pay') return [{ type: 'approval', name: 'pay', title: 'Pay?', output: 'paid' }];
    return [`To ${text}`];
  });
  const server = scriptedAgent({ script });
  const agent = AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch: server });
  const store = createMemoryStore();
  const openChat = async (id?: string | null) => {
    const chat = openConversation(agent, {
      id: id ?? undefined,
      storage: persist(store),
      reconnect: false,
    });
    await advanceTime();
    return chat;
  };
  const send = (chat: Conversation, text: string) => (chat.send(text), advanceTime());
  const reload = (chat: Conversation) => (chat.close(), openChat(chat.state.id));
  return { server, script, openChat, send, reload };
}

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe.each(['durable', 'runtime'])('on %s', (protocol) => {
  it('a message that was stopped in the queue keeps its position, and is not retried', async () => {
    const { openChat, send, reload } = setUp(protocol);
    const chat = await openChat();
    await send(chat, 'Slow');
    await send(chat, 'B');
    void chat.stop();
    await advanceTime();
    await send(chat, 'C');
    const reloaded = await reload(await reload(chat));
    expect(getUserTexts(reloaded)).toEqual(['Slow', 'B', 'C']);
    expect([
      reloaded.state.messages.at(-1)!.status,
      reloaded.state.error,
      reloaded.retry(),
    ]).toEqual(['complete', null, undefined]);
  });

  it('a message that a retry has answered is not sent again after a reload', async () => {
    const { openChat, send, reload, script } = setUp(protocol);
    const chat = await openChat();
    await send(chat, 'Slow');
    await send(chat, 'B');
    void chat.stop();
    await advanceTime();
    chat.retry();
    await advanceTime();
    const reloaded = await reload(chat);
    expect([getUserTexts(reloaded), reloaded.retry()]).toEqual([['Slow', 'Slow', 'B'], undefined]);
    expect(script.mock.calls.filter(([{ text }]) => text === 'B')).toHaveLength(1);
  });

  it('a refused message stays above a later exchange, after a refresh and a reload', async () => {
    const { server, openChat, send, reload } = setUp(protocol);
    const chat = await openChat();
    for (const text of ['A', 'B', 'C', 'D']) {
      if (text === 'A' || text === 'C') server.refuse(400, { method: 'POST' });
      await send(chat, text);
    }
    const summaries = summarizeMessages(chat.state.messages);
    expect(getUserTexts(chat)).toEqual(['A', 'B', 'C', 'D']);
    chat.refresh();
    await advanceTime();
    expect(summarizeMessages(chat.state.messages)).toEqual(summaries);
    expect(summarizeMessages((await reload(chat)).state.messages)).toEqual(summaries);
  });

  it('messages that were sent offline are retried in order', async () => {
    const { server, openChat, send } = setUp(protocol);
    const chat = await openChat();
    await send(chat, 'A');
    server.unreachable({ method: 'POST', times: 2 });
    await send(chat, 'B');
    await send(chat, 'C');
    chat.retry();
    await advanceTime();
    expect(chat.state.messages.map((message) => textOf(message))).toEqual([
      'A',
      'To A',
      'B',
      'To B',
      'C',
      'To C',
    ]);
  });
});

describe('on runtime', () => {
  it('a message that was queued behind a question keeps its position, and can be retried', async () => {
    const { openChat, send, reload } = setUp('runtime');
    const first = await openChat();
    await send(first, 'Ask');
    await send(first, 'B');
    const chat = await reload(first);
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Ask',
      'assistant streaming: ',
      'user failed: B',
    ]);
    const turn = chat.retry();
    await chat.respond(chat.state.requests[0]!.id, { city: 'Oslo' });
    expect((await turn)!.text).toBe('To B');
    expect(chat.state.messages.map((message) => textOf(message))).toEqual([
      'Ask',
      'Done',
      'B',
      'To B',
    ]);
  });

  it('a first message that failed does not show in a new conversation', async () => {
    const { server, openChat, send } = setUp('runtime');
    const chat = await openChat();
    server.refuse(400, { method: 'POST' });
    await send(chat, 'A');
    expect([getUserTexts(chat), getUserTexts(await openChat())]).toEqual([['A'], []]);
  });

  it('a stop declines an open approval on the server', async () => {
    const { openChat, send, reload, script } = setUp('runtime');
    const chat = await openChat();
    await send(chat, 'Pay');
    await chat.stop();
    expect(getToolCalls(chat.state.messages)[0]!.status).toBe('cancelled');
    expect((await reload(chat)).state.requests).toEqual([]);
    expect(script.mock.lastCall![0].results).toMatchObject([{ approved: false }]);
  });

  it('an approval that a stop could not decline is shown as open', async () => {
    const { server, openChat, send } = setUp('runtime');
    const chat = await openChat();
    await send(chat, 'Pay');
    server.unreachable({ method: 'POST' });
    await chat.stop();
    await advanceTime();
    expect(chat.state).toMatchObject({
      requests: [{ kind: 'approval' }],
      error: { code: 'network_error' },
    });
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'awaiting-confirmation' }]);
  });
});
