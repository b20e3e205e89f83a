import {
  openConversation,
  type Agent,
  type Conversation,
  type ConversationOptions,
} from 'turnstream';
import { ConversationPool } from 'turnstream/internal';
import type { Step } from 'turnstream/testing';
import { DONE, createTestAgent } from '../test-agent';
import {
  APPROVAL_PROTOCOLS,
  advanceTime,
  approveRequest,
  createBookingScript,
  sendTexts,
  setUp,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it('keeps the options of the time of sending, in the queue and across a reload', async () => {
  const { server, openPage, reloadPage } = setUp('ai-sdk');
  const body = { orderId: 1 };
  const options = { getSendOptions: () => ({ body }) };
  let chat = await openPage(options);
  server.refuse(503);
  void chat.send('a');
  body.orderId = 2;
  void chat.send('b');
  body.orderId = 3;
  await advanceTime();
  chat = await reloadPage(chat, options);
  void chat.retry();
  await advanceTime();
  void chat.regenerate();
  await advanceTime();
  await sendTexts(chat, 'c');
  const orderIds = server.requests.map(
    (request) => (JSON.parse(request.body) as typeof body).orderId,
  );
  expect(orderIds).toEqual([1, 1, 2, 2, 3]);
});

it("prefers send's own options, and fills in those of a message that has none", () => {
  const { agent, runs } = createTestAgent();
  const chat = openConversation(agent, {
    messages: [{ role: 'user', content: 'a' }],
    getSendOptions: () => ({ tone: 'formal' }),
  });
  void chat.regenerate();
  runs[0]!.emit('b', DONE);
  void chat.send('c', { tone: 'casual' });
  expect(runs.map(({ request }) => request.options)).toEqual([
    { tone: 'formal' },
    { tone: 'casual' },
  ]);
});

it('rejects the turn if getSendOptions throws', async () => {
  const chat = openConversation(createTestAgent().agent, {
    getSendOptions() {
      throw new Error('No order is selected.');
    },
  });
  await expect(chat.send('a')).rejects.toMatchObject({
    code: 'invalid_request',
    message: 'No order is selected.',
  });
  expect(chat.state.messages).toEqual([]);
});

/** Returns options that supply `orderId`, and the send options of each request. */
function recordSendOptions(orderId: number) {
  const sentOptions: object[] = [];
  const options: ConversationOptions = {
    getSendOptions: () => ({ orderId }),
    middleware: (request, next) => (sentOptions.push(request.options), next(request)),
  };
  return { options, sentOptions };
}

it.each(['durable', 'runtime'])(
  "%s: fills in the options of a retry from the server's history",
  async (protocol) => {
    const replies: (Step | string)[] = [{ type: 'fail', message: 'Overloaded.' }, 'b'];
    const { openPage, reloadPage } = setUp(protocol, () => replies.splice(0, 1));
    const { options, sentOptions } = recordSendOptions(1);
    const chat = await openPage(options);
    await sendTexts(chat, 'a');
    void (await reloadPage(chat, options)).retry();
    await advanceTime();
    expect(sentOptions).toEqual([{ orderId: 1 }, { orderId: 1 }]);
  },
);

it.each(APPROVAL_PROTOCOLS)(
  "%s: fills in the options of an approval from the app's history",
  async (protocol) => {
    const { openPage } = setUp(protocol, createBookingScript());
    const firstChat = await openPage({ storage: undefined });
    await sendTexts(firstChat, 'book');
    const { options, sentOptions } = recordSendOptions(1);
    const chat = await openPage({ ...options, storage: undefined, state: firstChat.state });
    await approveRequest(chat);
    expect(sentOptions).toEqual([{ orderId: 1 }]);
  },
);

it('does not add options to the retry of an undelivered message', async () => {
  const { server, openPage, reloadPage } = setUp('ai-sdk');
  const chat = await openPage();
  server.refuse(429);
  await sendTexts(chat, 'a');
  const { options, sentOptions } = recordSendOptions(1);
  void (await reloadPage(chat, options)).retry();
  await advanceTime();
  expect(sentOptions).toEqual([{}]);
});

describe('in a pool', () => {
  function createPool() {
    const { agent, runs } = createTestAgent();
    const pool = new ConversationPool({ open: openConversation });
    const acquire = (getSendOptions?: () => object, defaults?: ConversationOptions) =>
      pool.acquire(agent as Agent, { id: 'c', getSendOptions }, defaults);
    const getSentOptions = ({ chat }: { chat: Conversation }): object => {
      void chat.send('a');
      runs.at(-1)!.emit('b', DONE);
      return runs.at(-1)!.request.options;
    };
    return { acquire, getSentOptions };
  }

  it('uses a released reference only while no other is open', () => {
    const { acquire, getSentOptions } = createPool();
    const firstPage = acquire(() => ({ orderId: 1 }));
    firstPage.release();
    expect(getSentOptions(firstPage)).toEqual({ orderId: 1 });
    const sidebar = acquire();
    expect(getSentOptions(sidebar)).toEqual({});
    const secondPage = acquire(() => ({ orderId: 2 }));
    expect(getSentOptions(sidebar)).toEqual({ orderId: 2 });
    secondPage.release();
    expect(getSentOptions(sidebar)).toEqual({});
  });

  it("merges the reference's options into the defaults", () => {
    const { acquire, getSentOptions } = createPool();
    const page = acquire(() => ({ body: { orderId: 1, date: new Date(0) } }), {
      getSendOptions: () => ({ body: { tenantId: 7, orderId: 0 } }),
    });
    expect(getSentOptions(page)).toEqual({
      body: { tenantId: 7, orderId: 1, date: '1970-01-01T00:00:00.000Z' },
    });
  });

  it('rejects the turn if getSendOptions is asynchronous', async () => {
    const { chat } = createPool().acquire(() => Promise.resolve({ orderId: 1 }));
    await expect(chat.send('a')).rejects.toMatchObject({
      code: 'invalid_request',
      message: 'getSendOptions() must not return a Promise.',
    });
  });
});
