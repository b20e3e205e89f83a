import {
  HTTP_INTERCEPTORS,
  HttpBackend,
  HttpClient,
  HttpContext,
  HttpErrorResponse,
  HttpEventType,
  HttpResponse,
  provideHttpClient,
  withInterceptors,
  withInterceptorsFromDi,
  withRequestsMadeViaParent,
  type HttpInterceptorFn,
} from '@angular/common/http';
import { HttpTestingController, provideHttpClientTesting } from '@angular/common/http/testing';
import { ApplicationRef, EnvironmentInjector, createEnvironmentInjector } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import { EMPTY, NEVER, catchError, concat, firstValueFrom, map, of, retry, throwError } from 'rxjs';
import { collect } from 'turnstream';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { getRejection, createResponse, waitUntil } from '../../../core/test/helpers';
import {
  AGENT_REQUEST,
  Conversations,
  agentToken,
  provideAgentFetch,
  provideTurnstream,
} from '../index';

const AGENT = agentToken(() => ndjson({ endpoint: '/ndjson' }));
const createHeaderInterceptor =
  (name: string, value: string): HttpInterceptorFn =>
  (request, next) =>
    next(request.clone({ setHeaders: { [name]: value } }));
const provideInterceptors = (...interceptors: HttpInterceptorFn[]) =>
  provideHttpClient(withInterceptors(interceptors));

function setUp(providers: unknown[], script?: Script) {
  const server = scriptedAgent({ script });
  TestBed.configureTestingModule({ providers: [providers, provideAgentFetch(server)] });
  return server;
}

function runTurn(agent = TestBed.inject(AGENT)) {
  return firstValueFrom(agent.turn([{ role: 'user', content: 'hi' }]).pipe(collect(agent)));
}

describe('requests through HttpClient', () => {
  it("reads an interceptor's copy of the response instead of the original", async () => {
    const { body } = await scriptedAgent({ script: () => ['Replaced'] })(
      'http://agent.test/ndjson',
      {
        method: 'POST',
        body: JSON.stringify({ messages: [{ role: 'user', content: 'hi' }] }),
      },
    );
    const replaceBody: HttpInterceptorFn = (request, next) =>
      next(request).pipe(
        map((event) => (event instanceof HttpResponse ? event.clone({ body }) : event)),
      );
    setUp([provideInterceptors(replaceBody)]);
    expect((await runTurn()).text).toBe('Replaced');
  });

  it.each([
    [
      'after',
      [
        provideInterceptors(createHeaderInterceptor('authorization', 'Bearer a')),
        provideTurnstream(AGENT),
      ],
    ],
    [
      'before',
      [
        provideTurnstream(AGENT),
        provideInterceptors(createHeaderInterceptor('authorization', 'Bearer a')),
      ],
    ],
  ])(
    'streams through the interceptors when turnstream is provided %s HttpClient',
    async (_, providers) => {
      const server = setUp(providers);
      expect((await runTurn()).text).toBe('You said: hi');
      expect(server.requests[0]!.headers.get('authorization')).toBe('Bearer a');
    },
  );

  it('intercepts send, history, updates, abort and download requests, each with AGENT_REQUEST set', async () => {
    const loggedRequests: string[] = [];
    const logRequest: HttpInterceptorFn = (request, next) => {
      if (request.context.get(AGENT_REQUEST)) {
        loggedRequests.push(
          `${request.method} ${request.url.replace(/[0-9a-f]{24}|&offset.*/, '')}`,
        );
      }
      return next(request);
    };
    setUp(
      [provideInterceptors(logRequest), provideTurnstream(durable({ endpoint: '/durable' }))],
      () => concat(of('a'), NEVER),
    );
    const chat = TestBed.inject(Conversations).open({ id: 'c' });
    chat.send({ files: [new File(['png'], 'a.png', { type: 'image/png' })] });
    const { messages } = await waitUntil(chat.state$, (state) => state.messages[1]);
    const file = messages[0]!.parts.find((part) => part.type === 'file')!;
    expect(await (await firstValueFrom(chat.loadFile(file))).text()).toBe('png');
    await chat.stop();
    expect(loggedRequests).toEqual([
      'GET /durable/c?view=history',
      'POST /durable/c',
      'GET /durable/c?view=updates',
      'GET /durable/c/attachments/',
      'POST /durable/c/abort',
    ]);
  });

  it('applies XSRF and class interceptors', async () => {
    document.cookie = 'XSRF-TOKEN=x';
    const intercept = (request: never, next: HttpBackend) =>
      createHeaderInterceptor('x-di', 'yes')(request, (nextRequest) => next.handle(nextRequest));
    const server = setUp([
      provideHttpClient(withInterceptorsFromDi()),
      { provide: HTTP_INTERCEPTORS, useValue: { intercept }, multi: true },
    ]);
    const agent = agentToken(() => ndjson({ endpoint: '/ndjson' }));
    await runTurn(TestBed.inject(agent));
    expect(Object.fromEntries(server.requests[0]!.headers)).toMatchObject({
      'x-xsrf-token': 'x',
      'x-di': 'yes',
    });
  });

  it('returns only the retried body after a 401 refresh, and triggers no retry interceptor mid-stream', async () => {
    const refreshToken: HttpInterceptorFn = (request, next) =>
      next(request).pipe(
        catchError((error) =>
          error instanceof HttpErrorResponse && error.error.reason === 'expired'
            ? createHeaderInterceptor('authorization', 'Bearer new')(request, next)
            : throwError(() => error),
        ),
      );
    const server = setUp(
      [provideInterceptors((request, next) => next(request).pipe(retry(3)), refreshToken)],
      () => ['Hel', 'lo'],
    );
    server.refuse(401, { body: '{"reason":"expired"}' });
    expect((await runTurn()).text).toBe('Hello');
    server.cut('reset', 40);
    expect(await getRejection(runTurn())).toMatchObject({
      code: 'stream_interrupted',
      partial: { text: 'Hel' },
    });
    expect(server.requests).toHaveLength(3);
  });

  it('preserves the status, server code and Retry-After of an error response', async () => {
    const server = setUp([provideInterceptors()]);
    server.refuse(429, {
      headers: { 'retry-after': '2' },
      body: '{"error":{"code":"slow","message":"Slow down"}}',
    });
    expect(await getRejection(runTurn())).toMatchObject({
      code: 'rate_limited',
      serverCode: 'slow',
      retryAfterMs: 2000,
    });
    server.unreachable();
    expect((await getRejection(runTurn())).code).toBe('network_error');
  });

  it('sends non-agent requests to the original backend', async () => {
    const backend = { handle: jest.fn(() => of(new HttpResponse({ body: 'mine' }))) };
    const { handle } = backend;
    setUp([provideInterceptors(), { provide: HttpBackend, useValue: backend }]);
    await runTurn();
    expect(await firstValueFrom(TestBed.inject(HttpClient).get('/other'))).toBe('mine');
    expect(handle).toHaveBeenCalledTimes(1);
  });

  it("uses a route's own HttpClient, and its parent's where it delegates", async () => {
    const server = setUp([provideInterceptors(createHeaderInterceptor('x-root', 'yes'))]);
    const createChildInjector = (...providers: never[]) =>
      createEnvironmentInjector(providers, TestBed.inject(EnvironmentInjector));
    const routeInterceptors = withInterceptors([createHeaderInterceptor('x-route', 'yes')]);
    await runTurn(createChildInjector(provideHttpClient(routeInterceptors) as never).get(AGENT));
    await runTurn(
      createChildInjector(
        provideHttpClient(routeInterceptors, withRequestsMadeViaParent()) as never,
      ).get(AGENT),
    );
    expect(
      server.requests.map(({ headers }) => [headers.has('x-root'), headers.has('x-route')]),
    ).toEqual([
      [false, true],
      [true, true],
    ]);
    expect(createChildInjector().get(AGENT)).toBe(TestBed.inject(AGENT));
  });

  it('suggests request.context.set() when an interceptor replaces the context', async () => {
    const bufferingBackend = { handle: () => concat(of({ type: HttpEventType.Sent }), NEVER) };
    setUp([
      provideInterceptors((request, next) => next(request.clone({ context: new HttpContext() }))),
      { provide: HttpBackend, useValue: bufferingBackend },
    ]);
    expect((await getRejection(runTurn())).message).toContain('request.context.set()');
  });

  it.each([
    ['maps', () => throwError(() => new Error('Something went wrong'))],
    ['swallows', () => EMPTY],
  ])('reports the HTTP status when an interceptor %s the error', async (_, handleError) => {
    setUp([
      provideInterceptors((request, next) => next(request).pipe(catchError(handleError))),
    ]).refuse(403);
    expect((await getRejection(runTurn())).code).toBe('forbidden');
  });

  it('works with HttpTestingController', async () => {
    setUp([provideHttpClient(), provideHttpClientTesting()]);
    const reply = runTurn();
    await new Promise((resolve) => setTimeout(resolve));
    TestBed.inject(HttpTestingController)
      .expectOne('/ndjson')
      .flush(await createResponse(['{"type":"text","content":"a"}\n{"type":"done"}'], '').text());
    expect((await reply).text).toBe('a');
  });

  it('keeps the app stable while a stream is open, and bypasses the service worker to abort it', async () => {
    Object.assign(navigator, { serviceWorker: { controller: {} } });
    const server = setUp([provideInterceptors(), provideTurnstream(AGENT)], () =>
      concat(of('a'), NEVER),
    );
    const chat = TestBed.inject(Conversations).open();
    chat.send('hi');
    await waitUntil(chat.state$, (state) => state.messages[1]);
    await TestBed.inject(ApplicationRef).whenStable();
    expect([server.openStreams, server.requests[0]!.url.search]).toEqual([1, '?ngsw-bypass=true']);
    await chat.stop();
    expect(server.openStreams).toBe(0);
    Object.assign(navigator, { serviceWorker: undefined });
  });
});
