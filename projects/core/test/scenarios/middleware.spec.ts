import {
  EMPTY,
  NEVER,
  catchError,
  concat,
  delay,
  map,
  merge,
  mergeAll,
  of,
  retry,
  tap,
  timeout,
  toArray,
} from 'rxjs';
import { getToolCalls, type AgentEvent, type Middleware } from 'turnstream';
import type { Script, Step } from 'turnstream/testing';
import { summarizeMessages } from '../helpers';
import { AGENTS } from '../protocols';
import {
  APPROVAL_PROTOCOLS,
  CLIENT_PROTOCOLS,
  advanceTime,
  approveRequest,
  createBookingScript,
  getBranchTexts,
  getTexts,
  sendTexts,
  setUp,
} from './pages';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const FAILURE: Step = { type: 'fail', message: 'Overloaded.' };
const retryOnce: Middleware = (request, next) => next(request).pipe(retry(1));

function createSequenceScript(...replies: (Step | string)[][]): Script {
  return () => replies.shift() ?? [];
}

describe.each(Object.keys(AGENTS))('%s', (protocol) => {
  it('runs middleware in order, and sends the changed request', async () => {
    const log: string[] = [];
    const appendText =
      (suffix: string): Middleware =>
      (request, next) => {
        const text = request.input.text + suffix;
        const messages = request.messages.map((message) => ({
          ...message,
          parts: [{ type: 'text' as const, text }],
        }));
        return next({ ...request, input: { ...request.input, text }, messages }).pipe(
          tap({ complete: () => log.push(suffix) }),
        );
      };
    const chat = await setUp(protocol).openPage({ middleware: [appendText('1'), appendText('2')] });
    await sendTexts(chat, 'a');
    expect(getTexts(chat).slice(1)).toEqual(['re a12']);
    expect(log).toEqual(['2', '1']);
    expect(chat.state.busy).toBe(false);
  });

  it('sends a refused request again', async () => {
    const { server, openPage } = setUp(protocol);
    const chat = await openPage({ middleware: retryOnce });
    server.refuse(503, { method: 'POST' });
    await sendTexts(chat, 'a');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: a',
      'assistant complete: re a',
    ]);
  });

  it.each<[string, Middleware, string]>([
    [
      'throws',
      () => {
        throw new Error('Blocked.');
      },
      'Blocked.',
    ],
    ['returns no Observable', (() => Promise.resolve()) as never, 'must return an Observable'],
    ['never calls next', () => EMPTY, 'without a response'],
  ])('fails the turn if middleware %s', async (_name, middleware, expectedMessage) => {
    const chat = await setUp(protocol).openPage({ middleware });
    await sendTexts(chat, 'a');
    expect(chat.state).toMatchObject({
      busy: false,
      messages: [{ status: 'failed', undelivered: true }],
      turnRecords: [{ delivery: 'no' }],
    });
    expect(chat.state.error?.message).toContain(expectedMessage);
  });

  it('reports an error that middleware only suppresses', async () => {
    const { server, openPage } = setUp(protocol);
    const chat = await openPage({
      middleware: (request, next) => next(request).pipe(catchError(() => EMPTY)),
    });
    server.refuse(403, { method: 'POST' });
    await sendTexts(chat, 'a');
    expect(chat.state).toMatchObject({ busy: false, error: { code: 'forbidden' } });
  });

  it('stops a turn whose middleware never ends, and runs the next', async () => {
    const chat = await setUp(protocol).openPage({
      middleware: (request, next) => (request.input.text === 'a' ? NEVER : next(request)),
    });
    await sendTexts(chat, 'a');
    void chat.stop();
    await sendTexts(chat, 'b');
    expect(getTexts(chat)).toEqual(['a', 'b', 're b']);
  });
});

describe.each([...CLIENT_PROTOCOLS, 'ndjson'])('a second next() on %s', (protocol) => {
  it('replaces the text of a failed attempt, and shows no error', async () => {
    const chat = await setUp(protocol, createSequenceScript(['Hel', FAILURE], ['Hello'])).openPage({
      middleware: (request, next) => next(request).pipe(retry({ count: 1, delay: 10 })),
    });
    const errors: unknown[] = [];
    chat.state$.subscribe(({ error }) => error && errors.push(error));
    await sendTexts(chat, 'a');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: a',
      'assistant complete: Hello',
    ]);
    expect(errors).toEqual([]);
  });

  it('keeps the first text if the second attempt fails without any', async () => {
    const chat = await setUp(protocol, createSequenceScript(['Hel', FAILURE], [FAILURE])).openPage({
      middleware: retryOnce,
    });
    await sendTexts(chat, 'a');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: a',
      'assistant failed: Hel',
    ]);
    expect(chat.state.error).toMatchObject({ code: 'agent_error', message: 'Overloaded.' });
  });

  it('keeps the earlier branch of a regeneration', async () => {
    const chat = await setUp(
      protocol,
      createSequenceScript(['one'], ['tw', FAILURE], ['two']),
    ).openPage({ middleware: retryOnce });
    await sendTexts(chat, 'a');
    void chat.regenerate();
    await advanceTime();
    expect(getBranchTexts(chat, 1)).toEqual(['a|one', 'a|two']);
  });

  it('drops the buffered events of a replaced attempt', async () => {
    const chat = await setUp(protocol, createSequenceScript(['one'], ['two'])).openPage({
      middleware: (request, next) =>
        concat(next(request), next(request)).pipe(toArray(), mergeAll()),
    });
    await sendTexts(chat, 'a');
    expect(getTexts(chat)).toEqual(['a', 'two']);
  });

  it('fails if delayed copies of events could be from either attempt', async () => {
    const chat = await setUp(protocol, createSequenceScript(['Hel', FAILURE], ['Hello'])).openPage({
      middleware: (request, next) =>
        retryOnce(request, next).pipe(
          map((event) => ({ ...event })),
          delay(10),
        ),
    });
    await sendTexts(chat, 'a');
    expect(chat.state.error?.code).toBe('conflict');
  });

  it('is refused while the first is running', async () => {
    const { server, openPage } = setUp(protocol);
    const chat = await openPage({
      middleware: (request, next) => merge(next(request), next(request)),
    });
    await sendTexts(chat, 'a');
    expect(chat.state.error?.code).toBe('conflict');
    expect(server.requests.length).toBeLessThan(2);
  });

  it('follows a timeout', async () => {
    let requestCount = 0;
    const chat = await setUp(protocol, () => (requestCount++ ? ['Hello'] : NEVER)).openPage({
      middleware: (request, next) => next(request).pipe(timeout(20), retry(1)),
    });
    await sendTexts(chat, 'a');
    expect(getTexts(chat)).toEqual(['a', 'Hello']);
  });
});

describe.each(APPROVAL_PROTOCOLS)('tools on %s', (protocol) => {
  it('does not repeat a request in which a server-side tool ran', async () => {
    const { server, openPage } = setUp(protocol, () => [
      { type: 'tool', name: 'pay', input: {}, output: 1 },
      FAILURE,
    ]);
    const chat = await openPage({ middleware: retryOnce });
    await sendTexts(chat, 'a');
    expect(server.requests).toHaveLength(1);
    expect(chat.state.error?.message).toBe('Overloaded.');
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'success' }]);
  });

  it('sends an approval again only if it was refused', async () => {
    const onBooked = jest.fn();
    const { server, openPage } = setUp(protocol, createBookingScript(onBooked));
    const chat = await openPage({ middleware: (request, next) => next(request).pipe(retry(3)) });
    await sendTexts(chat, 'book');
    server.refuse(503);
    server.loseResponse();
    await approveRequest(chat);
    expect(server.requests).toHaveLength(3);
    expect(onBooked).toHaveBeenCalledTimes(1);
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'unknown' }]);
  });

  it.each([{ input: { seats: 9 } }, { inputText: '{"seats":9}' }])(
    'does not send an approved call with %j',
    async (patch) => {
      const { server, openPage } = setUp(protocol, createBookingScript());
      const changeInputs: Middleware = (request, next) =>
        next({
          ...request,
          messages: request.messages.map((message) => ({
            ...message,
            parts: message.parts.map((part) =>
              part.type === 'tool' ? { ...part, ...patch } : part,
            ),
          })),
        });
      const chat = await openPage({ middleware: changeInputs });
      await sendTexts(chat, 'book');
      await approveRequest(chat);
      expect(server.requests).toHaveLength(1);
      expect(chat.state.error?.message).toContain('approved call');
    },
  );
});

it.each([
  [[{ type: 'text', delta: 'Sorry.' }], 'assistant complete: Sorry.'],
  [[], 'assistant failed: Hel'],
])("replaces a failed attempt with the middleware's own output: %j", async (events, expected) => {
  const substitute$ = of(...events, { type: 'done' });
  const chat = await setUp('ndjson', () => ['Hel', FAILURE]).openPage({
    middleware: (request, next) => next(request).pipe(catchError(() => substitute$)),
  });
  await sendTexts(chat, 'a');
  expect(summarizeMessages(chat.state.messages)).toEqual(['user complete: a', expected]);
});

it.each([false, true])(
  'shows a changed durable message once if its response is lost (reload: %s)',
  async (isReloaded) => {
    const { server, openPage, reloadPage } = setUp('durable', () => ['Noted.']);
    const middleware: Middleware = (request, next) =>
      next({ ...request, input: { ...request.input, text: 'Card [hidden]' } });
    const chat = await openPage({ middleware });
    server.loseResponse({ method: 'POST' });
    if (isReloaded) server.unreachable({ method: 'GET' });
    await sendTexts(chat, 'Card 4242');
    const shownChat = isReloaded ? await reloadPage(chat, { middleware }) : chat;
    expect(getTexts(shownChat)).toEqual(['Card [hidden]', 'Noted.']);
  },
);

it.each(['ndjson', ...CLIENT_PROTOCOLS])(
  '%s: applies the events that a middleware has cached from an earlier request',
  async (protocol) => {
    const cachedEvents: AgentEvent[] = [];
    const middleware: Middleware = (request, next) =>
      cachedEvents.length
        ? of(...cachedEvents)
        : next(request).pipe(tap((event) => cachedEvents.push(event)));
    for (const { openPage } of [setUp(protocol), setUp(protocol), setUp(protocol)]) {
      const chat = await openPage({ middleware });
      await sendTexts(chat, 'a');
      expect(summarizeMessages(chat.state.messages)).toEqual([
        'user complete: a',
        'assistant complete: re a',
      ]);
    }
  },
);

it.each(['ndjson', 'runtime', ...CLIENT_PROTOCOLS])(
  '%s: adds a cached reply to the conversation that already has its ids',
  async (protocol) => {
    const cachedEvents: AgentEvent[] = [];
    const toolSteps: Step[] = ['ai-sdk', 'ag-ui', 'runtime'].includes(protocol)
      ? [{ type: 'tool', name: 'search', input: {}, output: 'found' }]
      : [];
    const chat = await setUp(protocol, () => [...toolSteps, 'Noted.']).openPage({
      middleware: (request, next) =>
        cachedEvents.length
          ? of(...cachedEvents)
          : next(request).pipe(tap((event) => cachedEvents.push(event))),
    });
    await sendTexts(chat, 'a');
    const firstExchange = chat.state.messages;
    await sendTexts(chat, 'b');
    const { messages } = chat.state;
    expect(getTexts(chat)).toEqual(['a', 'Noted.', 'b', 'Noted.']);
    expect(messages.slice(0, 2)).toEqual(firstExchange);
    expect(messages[3]).toMatchObject({ status: 'complete', parts: firstExchange[1]!.parts });
    expect(messages[3]!.id).not.toBe(messages[1]!.id);
  },
);

it('matches a durable echo by the text of the latest post', async () => {
  const { server, openPage } = setUp('durable', () => ['Noted.']);
  const texts = ['changed', 'a'];
  const chat = await openPage({
    middleware: (request, next) =>
      next({ ...request, input: { ...request.input, text: texts.shift()! } }),
  });
  server.refuse(429, { method: 'POST' });
  await sendTexts(chat, 'a');
  server.loseResponse({ method: 'POST' });
  void chat.retry();
  await advanceTime();
  expect(getTexts(chat)).toEqual(['a', 'Noted.']);
});
