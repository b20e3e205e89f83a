import {
  NEVER,
  ReplaySubject,
  concat,
  firstValueFrom,
  lastValueFrom,
  of,
  repeat,
  toArray,
} from 'rxjs';
import { collect, ofType, reconnect, reduceToState } from 'turnstream';
import { scriptedAgent, withFaults, type Script } from 'turnstream/testing';
import { getRejection, createResponse, summarizeMessages, waitUntil } from '../../../test/helpers';
import { durable, isWaitError, type DurableEvent, type DurableOptions } from './index';

function setUp(script?: Script, options: Partial<DurableOptions> = {}) {
  const server = scriptedAgent({ script });
  const getPosts = () =>
    server.requests
      .filter(({ method }) => method === 'POST')
      .map(({ body }) => JSON.parse(body || '{}'));
  return { server, getPosts, agent: durable({ endpoint: '/durable', fetch: server, ...options }) };
}
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);
const endlessScript: Script = () => concat(of('a'), NEVER);

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('send', () => {
  it('sends signals and options unchanged, and returns a serializable admission', async () => {
    const { agent, getPosts, server } = setUp();
    const signal = {
      kind: 'signal',
      type: 'paid',
      body: 'x',
      attributes: { a: 'b' },
      tagName: 't',
    } as const;
    const admission = await firstValueFrom(
      agent.send('é/1', signal, { idempotencyKey: 'k', uid: null, initialData: [1] }),
    );
    expect(getPosts()).toEqual([{ ...signal, idempotencyKey: 'k', uid: null, initialData: [1] }]);
    expect(server.requests[0]!.url.pathname).toBe('/durable/%C3%A9%2F1');
    expect(admission).toEqual({ id: 'é/1', submissionId: expect.any(String), offset: '0' });
  });

  it('encodes images and PDFs, and rejects other or oversized files before sending', async () => {
    const { agent, getPosts } = setUp();
    const send = (...attachments: Blob[]) =>
      firstValueFrom(agent.send('c', { kind: 'user', body: '', attachments }));
    const createFile = (type: string, size = 2) => new File([new Uint8Array(size)], 'f', { type });
    expect((await getRejection(send(createFile('text/csv')))).message).toBe(
      'send(): attachment "f" has type "text/csv". The server accepts only images and PDFs.',
    );
    expect((await getRejection(send(createFile('image/png', 11_010_049)))).code).toBe('too_large');
    expect((await getRejection(firstValueFrom(agent.send('c', 'x'.repeat(12_000_000))))).code).toBe(
      'too_large',
    );
    await send(createFile('image/png'), createFile('application/pdf'));
    expect(getPosts()).toMatchObject([
      { attachments: [{ type: 'image', data: 'AAA=', filename: 'f' }, { type: 'document' }] },
    ]);
  });

  it('fails with a retryable error when the response is truncated before its first byte', async () => {
    const { agent, server } = setUp();
    server.refuse(202, { body: '' });
    expect(await getRejection(firstValueFrom(agent.send('c', 'hi')))).toMatchObject({
      message: expect.stringContaining('is empty'),
      retryable: true,
    });
  });

  it('sends the Flue 1 body in dialect flue-1-beta', async () => {
    const { agent, getPosts, server } = setUp(undefined, { dialect: 'flue-1-beta' });
    server.refuse(202, {
      body: '{"submissionId":"s","offset":"0","streamUrl":"https://elsewhere.example"}',
    });
    expect(await firstValueFrom(agent.send('c', 'hi'))).not.toHaveProperty('streamUrl');
    expect(getPosts()).toEqual([{ message: 'hi' }]);
  });

  it.each([
    [undefined, 1],
    ['bapx', 1],
    ['flue-2', 2],
  ] as const)(
    'after a lost response in dialect %s, posts %d times',
    async (dialect, expectedPostCount) => {
      const { agent, getPosts, server } = setUp(undefined, { dialect });
      server.loseResponse();
      agent
        .send('c', 'hi')
        .pipe(reconnect())
        .subscribe({ error: () => undefined });
      await advanceTime(5000);
      expect(getPosts()).toEqual(Array(expectedPostCount).fill(getPosts()[0]));
      expect((await firstValueFrom(agent.history('c'))).messages).toHaveLength(2);
    },
  );
});

describe('turn', () => {
  it('emits every delta, in a new conversation and in an existing one', async () => {
    const { agent } = setUp(() => ['a', 'b']);
    for (let index = 0; index < 2; index++) {
      const deltas = await lastValueFrom(
        agent.turn('c', 'hi').pipe(ofType('message-delta'), toArray()),
      );
      expect(deltas.map(({ delta }) => delta)).toEqual(['a', 'b']);
    }
  });

  it('returns the original reply for a reused idempotency key, even after later turns', async () => {
    const { agent } = setUp();
    const runTurn = (text: string) =>
      firstValueFrom(agent.turn('c', text, { idempotencyKey: text }).pipe(collect(agent)));
    await runTurn('A');
    await runTurn('B');
    expect((await runTurn('A')).text).toBe('You said: A');
  });

  it('fails with the partial text after a truncated stream, without reconnect()', async () => {
    const { agent, server } = setUp(endlessScript);
    const rejection = getRejection(firstValueFrom(agent.turn('c', 'hi').pipe(collect(agent))));
    await advanceTime(0);
    server.drop('close');
    expect(await rejection).toMatchObject({ code: 'stream_interrupted', partial: { text: 'a' } });
  });
});

describe('wait', () => {
  async function setUpAdmission(script: Script) {
    const { agent, server } = setUp(script);
    const admission = JSON.parse(JSON.stringify(await firstValueFrom(agent.send('c', 'hi'))));
    return { agent, server, admission };
  }

  it('emits one settlement across a disconnect, and passes each chunk to onEvent once', async () => {
    const reply$ = new ReplaySubject<string>();
    const { agent, server, admission } = await setUpAdmission(() => reply$);
    const deltas: string[] = [];
    const onEvent = (event: DurableEvent) =>
      event.type === 'message-delta' && deltas.push(event.delta);
    const values = lastValueFrom(agent.wait(admission, { onEvent }).pipe(toArray()));
    await advanceTime(0);
    reply$.next('a');
    await advanceTime(0);
    server.drop();
    reply$.next('b');
    reply$.complete();
    await advanceTime(1000);
    expect([await values, deltas]).toEqual([
      [{ submissionId: admission.submissionId, outcome: 'completed' }],
      ['a', 'b'],
    ]);
  });

  it("includes the server's error", async () => {
    const { agent, admission } = await setUpAdmission(() => [{ type: 'fail', message: 'No.' }]);
    const error = await getRejection(firstValueFrom(agent.wait(admission)));
    expect(isWaitError(error)).toBe(true);
    expect(error).toMatchObject({
      code: 'agent_error',
      failure: 'failed',
      submissionId: admission.submissionId,
      serverError: { message: 'No.' },
    });
  });

  it('distinguishes a local cancellation, which does not stop the agent, from a server abort', async () => {
    const { agent, admission } = await setUpAdmission(endlessScript);
    const controller = new AbortController();
    const cancelled = getRejection(
      firstValueFrom(agent.wait(admission, { signal: controller.signal })),
    );
    const aborted = getRejection(firstValueFrom(agent.wait(admission)));
    controller.abort();
    expect(await cancelled).toMatchObject({ code: 'aborted', failure: 'cancelled' });
    expect(await firstValueFrom(agent.abort('c'))).toEqual({ aborted: true });
    expect(await aborted).toMatchObject({ code: 'aborted', failure: 'aborted' });
    expect(await firstValueFrom(agent.abort('c'))).toEqual({ aborted: false });
  });

  it('times out on an unknown submission when the server is idle, but not while it is busy', async () => {
    const reply$ = new ReplaySubject<string>();
    const { agent, server, admission } = await setUpAdmission(() => reply$);
    const unknownAdmission = { ...admission, submissionId: 'from an earlier log' };
    const error = jest.fn();
    agent.wait(unknownAdmission).subscribe({ error });
    await advanceTime(600_000);
    reply$.complete();
    await advanceTime(200_000);
    // An unreachable server cannot start a submission, so that time is excluded from the timeout.
    server.unreachable({ times: 20 });
    server.drop();
    await advanceTime(350_000);
    expect(error).not.toHaveBeenCalled();
    await advanceTime(500_000);
    expect(error.mock.calls).toMatchObject([[{ failure: 'terminal_event_missing' }]]);

    const idleRejection = getRejection(firstValueFrom(agent.wait(unknownAdmission)));
    await advanceTime(300_000);
    expect(await idleRejection).toMatchObject({ failure: 'terminal_event_missing' });
  });

  it('finds a settlement inside a reset, and fails when the log no longer exists', async () => {
    const emptySnapshot = { conversationId: 'x', offset: '0', messages: [], settlements: [] };
    const settlement = { submissionId: 's', outcome: 'completed' };
    const reset = {
      type: 'conversation-reset',
      position: { batch: 1, index: 0 },
      snapshot: { ...emptySnapshot, settlements: [settlement] },
    };
    const server = withFaults(({ url }) =>
      url.includes('history')
        ? Response.json(emptySnapshot)
        : createResponse([`event: data\ndata:${JSON.stringify([reset])}\n\n`], 'text/event-stream'),
    );
    const settled$ = durable({ endpoint: '/', fetch: server }).wait({
      id: 'c',
      submissionId: 's',
      offset: '0',
    });
    expect(await firstValueFrom(settled$)).toEqual(settlement);
    server.refuse(404, { body: '{"error":{"type":"stream_not_found"}}' });
    expect(await getRejection(firstValueFrom(settled$))).toMatchObject({
      failure: 'terminal_event_missing',
    });
  });
});

describe.each(['sse', 'long-poll'] as const)('observe over %s', (live) => {
  async function setUpObserver(script?: Script) {
    const fixture = setUp(script, { live });
    await firstValueFrom(fixture.agent.send('c', 'hi'));
    const log: string[] = [];
    const delays: number[] = [];
    const subscription = fixture.agent.observe('c', { reconnect: { jitter: 0 } }).subscribe({
      next(event) {
        if (event.type === 'snapshot') log.push('snapshot');
        if (event.type === 'connection') log.push(event.status);
        if (event.type === 'connection' && event.status === 'reconnecting') {
          delays.push(event.delayMs);
        }
      },
      error: (error) => log.push(`error ${error.code}`),
    });
    /** Ends the current read, so that the next request triggers the injected fault. */
    const interruptRead = async (ms: number) => {
      fixture.server.drop();
      await advanceTime(live === 'sse' ? ms : 30_000 + ms);
    };
    await advanceTime(0);
    return { ...fixture, log, delays, subscription, interrupt: interruptRead };
  }

  it('reports absent and completes, so that repeat() checks again', async () => {
    const { agent } = setUp(undefined, { live });
    const state = waitUntil(
      agent.observe('c').pipe(repeat({ delay: 1000 }), reduceToState(agent)),
      (current) => current.messages[1],
    );
    expect(await lastValueFrom(agent.observe('c').pipe(toArray()))).toEqual([
      { type: 'connection', status: 'absent' },
    ]);
    await firstValueFrom(agent.send('c', 'hi'));
    await advanceTime(1000);
    expect(summarizeMessages((await state).messages)[1]).toBe('assistant complete: You said: hi');
  });

  it('backs off while the server is unreachable, and resumes without reloading the history', async () => {
    const { server, log, delays, interrupt: interruptRead } = await setUpObserver();
    server.unreachable({ times: 4 });
    await interruptRead(10_000);
    expect([log[0], log[1], log.at(-1), delays.slice(0, 4)]).toEqual([
      'snapshot',
      'live',
      'live',
      [250, 500, 1000, 2000],
    ]);
    expect(log.filter((entry) => entry === 'snapshot')).toHaveLength(1);
  });

  it.each([
    [400, 'invalid_request', 1],
    [401, 'unauthorized', 3],
  ])('fails after status %d', async (status, code, expectedRequestCount) => {
    const { server, log, interrupt: interruptRead } = await setUpObserver();
    const initialRequestCount = server.requests.length;
    server.refuse(status, { times: 99 });
    await interruptRead(60_000);
    expect([log.at(-1), server.requests.length - initialRequestCount]).toEqual([
      `error ${code}`,
      expectedRequestCount,
    ]);
  });

  it('reloads the history after a 416', async () => {
    const { server, log, interrupt: interruptRead } = await setUpObserver();
    server.refuse(416);
    await interruptRead(2000);
    expect(log.slice(-2)).toEqual(['snapshot', 'live']);
  });

  it('reports reconnecting within 45 s on an idle connection', async () => {
    let isStalled = false;
    const { server, agent } = setUp(undefined, { live });
    await firstValueFrom(agent.send('c', 'hi'));
    const statuses: string[] = [];
    const fetch = (url: string, init: RequestInit) =>
      isStalled ? new Promise<never>(() => undefined) : server(url, init);
    agent
      .with({ fetch })
      .observe('c')
      .pipe(ofType('connection'))
      .subscribe(({ status }) => statuses.push(status));
    await advanceTime(120_000);
    expect(statuses).toEqual(['live']);
    isStalled = true;
    server.drop('stall');
    await advanceTime(live === 'sse' ? 45_000 : 75_000);
    expect(statuses).toEqual(['live', 'reconnecting']);
  });

  it('does not busy-loop when the server responds immediately with no data', async () => {
    const { server, interrupt: interruptRead } = await setUpObserver();
    const initialRequestCount = server.requests.length;
    const headers = {
      'content-type': live === 'sse' ? 'text/event-stream' : 'application/json',
      'stream-next-offset': '7',
    };
    server.refuse(200, { times: 9999, headers, body: live === 'sse' ? ': bye\n\n' : '[]' });
    await interruptRead(10_000);
    expect(server.requests.length - initialRequestCount).toBeLessThan(15);
  });

  if (live === 'sse') {
    it('resets the backoff delay after each long-lived idle connection', async () => {
      const { server, delays } = await setUpObserver();
      for (let index = 0; index < 6; index++) {
        await advanceTime(240_000);
        server.drop('close');
      }
      await advanceTime(0);
      expect(delays).toEqual(Array(6).fill(250));
    });

    it('resumes immediately when the page becomes visible after a failed read', async () => {
      const page = Object.assign(new EventTarget(), { visibilityState: 'visible' });
      Object.assign(globalThis, { document: page });
      const { server, log, interrupt: interruptRead } = await setUpObserver();
      server.unreachable({ times: 6 });
      await interruptRead(16_000);
      expect(log.at(-1)).toBe('reconnecting');
      page.dispatchEvent(new Event('visibilitychange'));
      await advanceTime(0);
      expect(log.at(-1)).toBe('live');
      Reflect.deleteProperty(globalThis, 'document');
    });
  } else {
    it('names the CORS setting when the offset header is not exposed', async () => {
      const { agent, server } = setUp(undefined, { live });
      server.refuse(200, { body: '[]' });
      expect(
        (await getRejection(lastValueFrom(agent.updates('c', '-1').pipe(reconnect())))).message,
      ).toContain('Access-Control-Expose-Headers');
      expect(server.requests).toHaveLength(1);
    });
  }
});

describe('history and updates', () => {
  it('pages backwards', async () => {
    const { agent } = setUp();
    for (const text of ['A', 'B']) await firstValueFrom(agent.send('c', text));
    const newestPage = await firstValueFrom(agent.history('c', { limit: 1 }));
    const olderPage = await firstValueFrom(
      agent.history('c', { before: newestPage.before!, limit: 5 }),
    );
    expect([newestPage.messages.length, olderPage.messages.length, olderPage.before]).toEqual([
      1,
      3,
      null,
    ]);
  });

  it.each([1, 20, 40])(
    'retries after a 404 whose body is truncated at %i characters',
    async (length) => {
      const { agent, server } = setUp();
      const body = '{"error":{"type":"stream_not_found","message":"Not found."}}'.slice(0, length);
      server.refuse(404, { body });
      const events = lastValueFrom(agent.observe('c').pipe(toArray()));
      await advanceTime(1000);
      expect(await events).toMatchObject([{ status: 'reconnecting' }, { status: 'absent' }]);
    },
  );

  it('treats a 404 for a wrong agent name as an error, not as an absent conversation', async () => {
    const { agent, server } = setUp();
    server.refuse(404, { body: '404 Not Found' });
    expect((await getRejection(lastValueFrom(agent.observe('c')))).code).toBe('not_found');
  });

  it('emits an unknown chunk once, and discards replayed chunks', async () => {
    const createChunk = (type: string, batch: number) => ({
      type,
      messageId: 'm',
      position: { batch, index: 0 },
    });
    const { agent, server } = setUp();
    const body = JSON.stringify([
      createChunk('new', 1),
      createChunk('message-completed', 2),
      createChunk('new', 1),
      createChunk('message-completed', 2),
    ]);
    server.refuse(200, {
      body,
      headers: { 'stream-next-offset': '2', 'stream-up-to-date': 'true' },
    });
    const events = await lastValueFrom(agent.updates('c', '0', { live: false }).pipe(toArray()));
    expect(events.map(({ type }) => type)).toEqual([
      'unknown',
      'message-completed',
      'offset',
      'connection',
    ]);
  });

  it('reloads the history after repeated read failures on a server without incarnations', async () => {
    const snapshot = { conversationId: 'x', offset: '9', messages: [], settlements: [] };
    const server = withFaults(({ url }) =>
      url.includes('history') ? Response.json(snapshot) : new Response(null, { status: 500 }),
    );
    durable({ endpoint: '/', fetch: server })
      .observe('c', { reconnect: { jitter: 0 } })
      .subscribe();
    await advanceTime(2000);
    expect(server.requests.map(({ url }) => url.searchParams.get('view')).slice(0, 5)).toEqual([
      'history',
      'updates',
      'updates',
      'updates',
      'history',
    ]);
  });
});
