import * as fc from 'fast-check';
import {
  NEVER,
  interval,
  map,
  merge,
  throwError,
  timer,
  firstValueFrom,
  lastValueFrom,
  of,
  repeat,
  toArray,
  Subject,
  asapScheduler,
  observeOn,
} from 'rxjs';
import {
  defineAgent,
  isStreamError,
  reconnect,
  sseFormat,
  type ConnectionOptions,
  type Frame,
  type HttpRequest,
  type StreamRequest,
} from 'turnstream';
import { streamResponse, withFaults, type Handler } from 'turnstream/testing';
import { getRejection, createResponse, splitAt } from '../../test/helpers';
import { startLoopbackServer } from '../../test/loopback';
import { createHttp } from './http';

function setUp(
  options: Partial<ConnectionOptions> = {},
  handler: Handler = () => Response.json('ok'),
) {
  const server = withFaults(handler);
  const { call } = defineAgent({
    connection: { endpoint: '/a', fetch: server, ...options },
    history: 'client',
    run: () => NEVER,
    reduce: () => undefined,
  });
  const requestJson = (request: HttpRequest = {}, signal?: AbortSignal) =>
    call((http) => http.json(request), { signal });
  const streamFrames = (request: Partial<StreamRequest<Frame>> = {}) =>
    call((http) =>
      http.stream<Frame>({
        formats: [sseFormat],
        decode: (frame, emit) => emit(frame),
        isLast: ({ data }) => data === 'end',
        ...request,
      }),
    );
  return { server, requestJson, streamFrames };
}
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);
const POST = { body: {} };

describe('URLs', () => {
  it.each([
    ['/a/', '/a/x%2Fy?q=%26'],
    ['/a?key=1#top', '/a/x%2Fy?key=1&q=%26'],
  ])('appends the path and query to %s', async (endpoint, expected) => {
    const { server, requestJson } = setUp({ endpoint });
    await firstValueFrom(requestJson({ path: ['x/y'], query: { q: '&', unset: undefined } }));
    expect(server.requests[0]!.url.href).toBe(`http://localhost${expected}`);
  });

  it.each(['', '.', '..', '\uD800'])('rejects the id %j', async (id) => {
    expect((await getRejection(firstValueFrom(setUp().requestJson({ path: [id] })))).code).toBe(
      'invalid_request',
    );
  });

  it.each(['http://', 'https:', '//', 'https:///?a=1'])(
    'does not use an id as the host of %j',
    async (endpoint) => {
      const { server, requestJson } = setUp({ endpoint });
      const { message } = await getRejection(firstValueFrom(requestJson({ path: ['id'] })));
      expect([message, server.requests]).toEqual([expect.stringContaining('has no host'), []]);
    },
  );

  it('rejects a relative endpoint outside a browser without retrying', async () => {
    expect(
      (
        await getRejection(
          firstValueFrom(setUp({ fetch: undefined }).requestJson().pipe(reconnect())),
        )
      ).message,
    ).toContain('http://');
  });

  it('uses the HTTP cache only for downloads', async () => {
    const cacheModes: unknown[] = [];
    const fetch = async (_url: string, { cache }: RequestInit) => {
      cacheModes.push(cache);
      return Response.json('ok');
    };
    const http = createHttp({ endpoint: '/agent', fetch });
    await firstValueFrom(http.json({ path: ['history'] }));
    await firstValueFrom(http.request({ path: ['file'] }, ({ bytes$ }) => bytes$));
    expect(cacheModes).toEqual(['no-store', undefined]);
  });

  it('sends no credential on a cross-origin redirect', async () => {
    const receivedHeaders: Headers[] = [];
    const targetServer = await startLoopbackServer(
      ({ headers }) => (receivedHeaders.push(headers), Response.json('ok')),
    );
    const redirectServer = await startLoopbackServer(
      () => new Response(null, { status: 307, headers: { location: targetServer.origin } }),
    );
    const sendGet = (options: Partial<ConnectionOptions>) =>
      firstValueFrom(
        setUp({ endpoint: redirectServer.origin, fetch: undefined, ...options }).requestJson(),
      );
    expect((await getRejection(sendGet({ headers: { 'x-api-key': 'secret' } }))).message).toContain(
      'redirect',
    );
    await sendGet({ token: 'secret' });
    expect(
      receivedHeaders.map((headers) => [headers.has('authorization'), headers.has('x-api-key')]),
    ).toEqual([[false, false]]);
    await Promise.all([redirectServer.close(), targetServer.close()]);
  });
});

describe('failures', () => {
  it.each([
    [400, 'invalid_request', false],
    [401, 'unauthorized', true],
    [403, 'forbidden', false],
    [404, 'not_found', false],
    [409, 'conflict', false],
    [429, 'rate_limited', true],
    [503, 'server_error', true],
  ])('maps %d to %s', async (status, code, retryable) => {
    const { server, requestJson } = setUp();
    server.refuse(status, { body: '{"error":{"type":"t","message":"Why."}}' });
    const error = await getRejection(firstValueFrom(requestJson()));
    expect(error).toMatchObject({
      status,
      code,
      retryable,
      serverCode: 't',
      message: `The server returned HTTP ${status}: Why.`,
    });
    expect(isStreamError({ name: error.name, code })).toBe(true);
  });

  it('reads only the beginning of an infinite error body', async () => {
    const createInfiniteResponse = () =>
      new Response(
        streamResponse(of('x'.repeat(1000)).pipe(observeOn(asapScheduler), repeat()), '').body,
        { status: 500 },
      );
    expect(
      (
        await getRejection(
          firstValueFrom(setUp({ fetch: async () => createInfiniteResponse() }).requestJson()),
        )
      ).body,
    ).toHaveLength(16_384);
  });

  it('fails the call when the token function throws, and sends no request', async () => {
    const cause = new Error('Signed out');
    const { server, requestJson } = setUp({ token: () => Promise.reject(cause) });
    expect([await getRejection(firstValueFrom(requestJson())), server.requests]).toMatchObject([
      { code: 'unauthorized', cause },
      [],
    ]);
  });

  it('aborts before the headers, by signal or by unsubscribing', async () => {
    const signals: AbortSignal[] = [];
    const { requestJson } = setUp({
      fetch: (_, { signal }) => (signals.push(signal!), new Promise(() => undefined)),
    });
    const controller = new AbortController();
    const [rejection, subscription] = [
      getRejection(firstValueFrom(requestJson({}, controller.signal))),
      requestJson().subscribe(),
    ];
    await new Promise((resolve) => setTimeout(resolve));
    controller.abort();
    subscription.unsubscribe();
    expect([(await rejection).code, signals.map(({ aborted }) => aborted)]).toEqual([
      'aborted',
      [true, true],
    ]);
  });
});

describe('retries and timeouts', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  function recordEmissions(source$: { subscribe(observer: object): unknown }) {
    const log: unknown[] = [];
    source$.subscribe({
      next: (value: unknown) => log.push(value),
      error: ({ code }: { code: string }) => log.push(code),
    });
    return log;
  }

  it('retries a POST once after a 429 with Retry-After: 1', async () => {
    const { server, requestJson } = setUp();
    server.refuse(429, { headers: { 'retry-after': '1' } });
    const log = recordEmissions(requestJson(POST).pipe(reconnect()));
    await advanceTime(999);
    expect(server.requests).toHaveLength(1);
    await advanceTime(2);
    expect([log, server.requests.length]).toEqual([['ok'], 2]);
  });

  it.each([
    ['429', POST, 429, {}, 3],
    ['429 with a long Retry-After', POST, 429, { 'retry-after': '61' }, 1],
    ['429 with a long retry-after-ms', POST, 429, { 'retry-after-ms': '61000' }, 1],
    ['429 with x-should-retry: false', POST, 429, { 'x-should-retry': 'false' }, 1],
    ['500', POST, 500, {}, 1],
    ['500 when idempotent', { ...POST, idempotent: true }, 500, {}, 3],
    ['401 with the same token', POST, 401, {}, 1],
    ['500 on a read', {}, 500, {}, 5],
  ])(
    'makes the expected number of attempts after %s',
    async (_, request, status, headers, expectedAttempts) => {
      const { server, requestJson } = setUp({ token: 't' });
      server.refuse(status, { headers, times: 99 });
      const log = recordEmissions(requestJson(request).pipe(reconnect()));
      await advanceTime(600_000);
      expect([server.requests.length, log.length]).toEqual([expectedAttempts, 1]);
    },
  );

  it('retries once after a 401 if the token has changed', async () => {
    let tokenCount = 0;
    const { server, requestJson } = setUp({ token: () => `t${tokenCount++}` });
    server.refuse(401, { times: 99 });
    const log = recordEmissions(requestJson(POST).pipe(reconnect()));
    await advanceTime(60_000);
    expect([log, server.requests.map(({ headers }) => headers.get('authorization'))]).toEqual([
      ['unauthorized'],
      ['Bearer t0', 'Bearer t1'],
    ]);
  });

  it('resets the idle timeout on any byte, and suspends it while isWaiting is true', async () => {
    const text$ = new Subject<string>();
    let isWaiting = false;
    const log = recordEmissions(
      setUp({}, () => streamResponse(text$, 'text/event-stream')).streamFrames({
        isWaiting: () => isWaiting,
      }),
    );
    await advanceTime(299_000);
    text$.next(':');
    await advanceTime(299_000);
    isWaiting = true;
    await advanceTime(3_600_000);
    expect(log).toEqual([]);
    isWaiting = false;
    await advanceTime(300_000);
    expect([log, jest.getTimerCount()]).toEqual([['stalled'], 0]);
  });

  const MINUTE_MS = 60_000;
  const pings$ = interval(15_000).pipe(map(() => ': ping\n\n'));

  it.each([
    [{}, 30],
    [{ eventTimeoutMs: 25 * MINUTE_MS }, 25],
    [{ idleTimeoutMs: 60 * MINUTE_MS }, 60],
  ])('with %j, allows %i minutes of heartbeats after an event', async (options, limitMinutes) => {
    const event$ = timer(20 * MINUTE_MS).pipe(map(() => 'data: a\n\n'));
    const log = recordEmissions(
      setUp(options, () =>
        streamResponse(merge(pings$, event$), 'text/event-stream'),
      ).streamFrames(),
    );
    await advanceTime((20 + limitMinutes) * MINUTE_MS - 1);
    expect(log).toHaveLength(1);
    await advanceTime(1);
    expect([log[1], jest.getTimerCount()]).toEqual(['stalled', 0]);
  });

  it('counts events that the protocol does not know as heartbeats', async () => {
    const unknownEvents$ = interval(MINUTE_MS).pipe(map(() => 'data: {"type":"ping"}\n\n'));
    const { streamFrames } = setUp({}, () => streamResponse(unknownEvents$, 'text/event-stream'));
    const log = recordEmissions(
      streamFrames({ decode: (frame, emit) => emit(Object.assign(frame, { type: 'unknown' })) }),
    );
    await advanceTime(30 * MINUTE_MS);
    expect(log.at(-1)).toBe('stalled');
  });

  it('allows only heartbeats for any duration while waiting for the user', async () => {
    const { streamFrames } = setUp({}, () => streamResponse(pings$, 'text/event-stream'));
    const log = recordEmissions(streamFrames({ isWaiting: () => true }));
    await advanceTime(120 * MINUTE_MS);
    expect(log).toEqual([]);
  });

  it("explains the timeouts of Node's fetch", async () => {
    const createError = (code: string) => new TypeError('terminated', { cause: { code } });
    const body$ = throwError(() => createError('UND_ERR_BODY_TIMEOUT'));
    const handlers: Handler[] = [
      () => streamResponse(body$, 'text/event-stream'),
      () => Promise.reject(createError('UND_ERR_HEADERS_TIMEOUT')),
    ];
    for (const handler of handlers) {
      const { streamFrames } = setUp({
        fetch: async (url) => handler(new Request(url)),
        endpoint: 'http://localhost/a',
      });
      const { code, message } = await getRejection(lastValueFrom(streamFrames()));
      expect([code, message]).toEqual(['stalled', expect.stringContaining('bodyTimeout')]);
    }
  });

  it('allows a grace period after the page resumes from suspension', async () => {
    const log = recordEmissions(
      setUp({ idleTimeoutMs: 1000 }, () =>
        streamResponse(NEVER, 'text/event-stream'),
      ).streamFrames(),
    );
    await advanceTime(0);
    jest.setSystemTime(Date.now() + 600_000);
    await advanceTime(5000);
    expect(log).toEqual([]);
    await advanceTime(1000);
    expect(log).toEqual(['stalled']);
  });

  it('extends the idle timeout for an upload', async () => {
    const log = recordEmissions(
      setUp({ idleTimeoutMs: 1000, fetch: () => new Promise(() => undefined) }).requestJson({
        body: 'x'.repeat(1_000_000),
      }),
    );
    await advanceTime(100_000);
    expect(log).toEqual([]);
    await advanceTime(2000);
    expect(log).toEqual(['stalled']);
  });
});

it('parses the same SSE frames for any chunk boundaries and formatting', async () => {
  const formatting = fc.record({
    prefix: fc.constantFrom('', '\uFEFF', '\n\n', ': hello\n\n'),
    space: fc.constantFrom('', ' '),
    lineEnding: fc.constantFrom('\n', '\r\n', '\r'),
    trailingNewlineCount: fc.constantFrom(0, 1, 2),
  });
  const line = fc.string({ unit: 'grapheme', minLength: 1 }).map((text) => `"${text}"`);
  await fc.assert(
    fc.property(
      fc.array(fc.array(line, { minLength: 1, maxLength: 3 })),
      formatting,
      fc.array(fc.nat()),
      async (events, { prefix, space, lineEnding, trailingNewlineCount }, splitOffsets) => {
        const allEvents = [...events, ['end']];
        const body =
          prefix +
          allEvents
            .map((lines) => lines.map((data) => `data:${space}${data}`).join(lineEnding))
            .join(lineEnding + lineEnding) +
          lineEnding.repeat(trailingNewlineCount);
        const { streamFrames } = setUp({
          fetch: async () =>
            createResponse(splitAt(body, splitOffsets), 'Text/Event-Stream; charset=utf-8'),
        });
        expect(
          (await lastValueFrom(streamFrames().pipe(toArray()))).map(({ data }) => data),
        ).toEqual(allEvents.map((lines) => lines.join('\n')));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
