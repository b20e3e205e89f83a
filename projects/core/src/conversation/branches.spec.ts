import {
  StreamError,
  getToolCalls,
  openConversation,
  persist,
  type Conversation,
} from 'turnstream';
import { createMemoryStore, getRejection, summarizeMessages, waitUntil } from '../../test/helpers';
import { DONE, createTestAgent, type TestEvent } from '../../test/test-agent';

const OFFLINE = new StreamError('network_error', 'Offline.');

/** Each message's text, with its position among its siblings. */
const getPath = ({ state }: Pick<Conversation, 'state'>) =>
  summarizeMessages(state.messages).map((summary, index) => {
    const { branch } = state.messages[index]!;
    return summary.replace(/^.*?: /, '') + (branch ? ` ${branch.index + 1}/${branch.count}` : '');
  });

function setUp(...texts: string[]) {
  const { agent, runs } = createTestAgent({ capabilities: { files: true } });
  const store = createMemoryStore();
  const openChat = () => openConversation(agent, { id: 'c', storage: persist(store) });
  const reply = (...events: (TestEvent | string)[]) => runs.at(-1)!.emit(...events, DONE);
  const fail = () => runs.at(-1)!.events$.error(OFFLINE);
  const chat = openChat();
  for (const text of texts) {
    chat.send(text);
    reply(text.toLowerCase());
  }
  const getId = (index: number) => chat.state.messages.at(index)!.id;
  return { chat, runs, openChat, reply, fail, getId };
}

describe('edit', () => {
  it('keeps the later exchanges on the other branch, and sends only the active path', () => {
    const { chat, runs, reply, getId, openChat } = setUp('A', 'B', 'C');
    chat.edit(getId(0), 'X');
    expect(summarizeMessages(runs[3]!.request.messages)).toEqual(['user sending: X']);
    reply('x');
    expect(getPath(chat)).toEqual(['X 2/2', 'x']);
    expect(openChat().state).toEqual(chat.state);

    chat.selectBranch(getId(0), 0);
    expect(getPath(chat)).toEqual(['A 1/2', 'a', 'B', 'b', 'C', 'c']);
    expect(openChat().state).toEqual(chat.state);
  });

  it('keeps the earlier version when the request fails, and returns to it on removeMessage', () => {
    const { chat, fail, getId, openChat } = setUp('A', 'B');
    chat.edit(getId(0), 'A');
    fail();
    expect(getPath(openChat())).toEqual(['A 2/2']);
    chat.removeMessage(getId(0));
    expect([getPath(chat), chat.state.error]).toEqual([['A', 'a', 'B', 'b'], null]);
    expect(getPath(openChat())).toEqual(['A', 'a', 'B', 'b']);
  });

  it("sends the message's options and attachments again, also after a reload", async () => {
    const { chat, runs, reply, openChat } = setUp();
    const files = [new File(['hi'], 'a.txt', { type: 'text/plain' })];
    chat.send({ text: 'A', files }, { tone: 'dry', idempotencyKey: 'first' });
    await waitUntil(chat.state$, ({ connection }) => connection === 'connecting');
    reply('a');
    const reloaded = openChat();
    reloaded.edit(reloaded.state.messages[0]!.id, 'B');
    const { options, idempotencyKey, messageId, messages } = runs[1]!.request;
    expect([options, idempotencyKey]).toEqual([{ tone: 'dry' }, messageId]);
    expect(messages[0]!.parts).toMatchObject([
      { text: 'B' },
      { url: 'data:text/plain;base64,aGk=' },
    ]);

    reply('b');
    reloaded.edit(messageId, { text: 'C', files: [] });
    expect(runs[2]!.request.messages[0]!.parts).toEqual([{ type: 'text', text: 'C' }]);
  });
});

describe('regenerate', () => {
  it('keeps a call that ran on the other branch', async () => {
    const { chat, reply, getId, openChat } = setUp();
    chat.send('Book');
    reply(
      { type: 'call', call: { id: 'c', name: 'book', status: 'awaiting-confirmation' } },
      { type: 'ask', request: { id: 'r', kind: 'approval', toolCallId: 'c' } },
    );
    await chat.respond('r', { approved: true });
    reply({ type: 'call', call: { id: 'c', name: 'book', status: 'success' } }, 'Booked');
    chat.regenerate();
    reply('Again');
    expect(getPath(chat)).toEqual(['Book', 'Again 2/2']);

    const reloaded = openChat();
    reloaded.selectBranch(getId(1), 0);
    expect(getToolCalls(reloaded.state.messages)).toMatchObject([{ status: 'success' }]);
  });

  it('adds no branch until the agent has written something', () => {
    const { chat, runs, reply, fail, getId, openChat } = setUp('A', 'B');
    chat.regenerate(getId(1));
    fail();
    chat.retry();
    runs.at(-1)!.emit('', { type: 'error', message: 'No.' });
    expect([getPath(chat), getPath(openChat())]).toEqual(Array(2).fill(['A', 'a', 'B', 'b']));
    chat.retry();
    reply('new');
    expect(getPath(chat)).toEqual(['A', 'new 2/2']);
  });

  it('keeps the identity of the messages that a token does not change', () => {
    const { chat, runs, reply } = setUp('A');
    chat.regenerate();
    reply('new');
    chat.send('B');
    runs.at(-1)!.emit('b');
    const before = chat.state.messages;
    runs.at(-1)!.emit('b');
    expect(chat.state.messages.map((message, index) => message === before[index])).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });
});

describe('selectBranch', () => {
  it('shows the path that was last shown below a sibling, also after a reload', () => {
    const { chat, reply, getId, openChat } = setUp('A', 'B');
    for (const text of ['b2', 'b3']) {
      chat.regenerate();
      reply(text);
    }
    chat.selectBranch(getId(3), 1);
    chat.edit(getId(0), 'X');
    reply('x');
    const reloaded = openChat();
    reloaded.selectBranch(getId(0), 0);
    expect(getPath(reloaded)).toEqual(['A 1/2', 'a', 'B', 'b2 2/3']);
  });

  it('throws for an unknown id, an index out of range and a running turn', () => {
    const { chat, getId } = setUp('A');
    expect(() => chat.selectBranch('nope', 0)).toThrow('no message with the id "nope"');
    expect(() => chat.selectBranch(getId(0), 1)).toThrow('index must be from 0 to 0');
    chat.send('B');
    expect(() => chat.selectBranch(getId(0), 0)).toThrow('a turn is running');
  });
});

describe('two tabs', () => {
  it("keep each other's branches", () => {
    const { chat, reply, getId, openChat } = setUp('A');
    const [id, otherTab] = [getId(0), openChat()];
    chat.edit(id, 'X');
    reply('x');
    otherTab.edit(id, 'Y');
    reply('y');
    expect(getPath(openChat())).toEqual(['Y 3/3', 'y']);
  });

  it('do not write back what the other has reset', () => {
    const { chat, reply, openChat } = setUp('A');
    const otherTab = openChat();
    chat.reset();
    otherTab.send('B');
    reply('b');
    expect(getPath(openChat())).toEqual(['B', 'b']);
  });
});

describe('unsent messages', () => {
  function failTwo() {
    const context = setUp('A');
    for (const text of ['B', 'C']) {
      context.chat.send(text);
      context.fail();
    }
    return context;
  }

  it.each([false, true])('are all retried in order (after a reload: %s)', (shouldReload) => {
    const { chat, reply, openChat } = failTwo();
    const current = shouldReload ? openChat() : chat;
    current.retry();
    reply('b');
    reply('c');
    expect([getPath(current), current.state.turnRecords]).toEqual([
      ['A', 'a', 'B', 'b', 'C', 'c'],
      [],
    ]);
  });

  it('keep their position when one is retried alone', () => {
    const { chat, runs, reply, getId } = failTwo();
    chat.retry(getId(3));
    reply('c');
    expect(chat.retry()).toBeUndefined();
    chat.retry(getId(2));
    expect(summarizeMessages(runs.at(-1)!.request.messages).slice(2)).toEqual(['user sending: B']);
    reply('b');
    expect(getPath(chat)).toEqual(['A', 'a', 'B', 'b', 'C', 'c']);
  });

  it('can be removed, also while queued, but not once they are sent', async () => {
    const { chat, runs, reply, getId } = failTwo();
    chat.removeMessage(getId(2));
    chat.send('D');
    const queuedTurn = chat.send('E');
    chat.removeMessage(getId(-1));
    expect(() => chat.removeMessage(getId(-1))).toThrow('has been sent');
    expect(() => chat.removeMessage(getId(0))).toThrow('has been sent');
    reply('d');
    expect((await getRejection(queuedTurn)).code).toBe('aborted');
    expect([getPath(chat), runs.length]).toEqual([['A', 'a', 'C', 'D', 'd'], 4]);
  });
});

it('gives each message the time of its creation, and keeps it', () => {
  jest.useFakeTimers({ now: 1000 });
  const { chat, reply, openChat } = setUp();
  chat.send('A');
  jest.setSystemTime(2000);
  reply('a');
  jest.setSystemTime(3000);
  expect(openChat().state.messages.map(({ createdAt }) => createdAt)).toEqual([1000, 2000]);
  jest.useRealTimers();
});
