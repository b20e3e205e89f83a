import {
  FetchBackend,
  HttpBackend,
  HttpContext,
  HttpErrorResponse,
  HttpEventType,
  HttpHeaders,
  HttpResponse,
  provideHttpClient,
  withInterceptors,
  type HttpInterceptorFn,
  type HttpRequest,
} from '@angular/common/http';
import { Injectable, inject } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import {
  EMPTY,
  NEVER,
  catchError,
  concat,
  concatMap,
  firstValueFrom,
  of,
  retry,
  startWith,
  throwError,
  timeout,
} from 'rxjs';
import { getToolCalls, type Agent, type Fetch } from 'turnstream';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { durable } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent, type Script } from 'turnstream/testing';
import { getRejection, waitUntil } from '../../../core/test/helpers';
import { Conversations, provideAgentFetch, provideTurnstream } from '../index';

const forward: HttpInterceptorFn = (request, next) => next(request);
const throwAppError = () => throwError(() => new Error('The app failed.'));

function openChat(agent: Agent, ...providers: unknown[]) {
  TestBed.configureTestingModule({ providers: [providers, provideTurnstream(agent)] });
  return TestBed.inject(Conversations).open();
}

afterEach(() => jest.restoreAllMocks());

describe.each([
  ['ag-ui', agUi],
  ['ai-sdk', aiSdk],
])('an approval over %s', (path, createAgent) => {
  /** Approves a call through `interceptor`, whose attempts are answered by `attempts`, and retries. */
  async function approveAndRetry(interceptor: HttpInterceptorFn, attempts: (number | 'pending')[]) {
    const script: Script = ({ results }) =>
      results.length ? ['Done.'] : [{ type: 'approval', name: 'pay', title: '?' }];
    const server = scriptedAgent({ script });
    const signals: (AbortSignal | null | undefined)[] = [];
    let isApproving = false;
    const agentFetch: Fetch = async (url, init) => {
      const attempt = isApproving ? attempts.shift() : undefined;
      if (!attempt) return server(url, init);
      signals.push(init.signal);
      if (attempt === 'pending' || attempt === 504) await (await server(url, init)).text();
      return attempt === 'pending' ? firstValueFrom(NEVER) : new Response('', { status: attempt });
    };
    const chat = openChat(
      createAgent({ endpoint: `/${path}` }) as Agent,
      provideHttpClient(
        withInterceptors([(request, next) => (isApproving ? interceptor : forward)(request, next)]),
      ),
      provideAgentFetch(agentFetch),
    );
    const turn = chat.send('Pay');
    const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
    isApproving = true;
    await chat.respond(requests[0]!.id, { approved: true });
    const { code } = await getRejection(turn);
    const { delivery } = chat.state.turnRecords[0]!;
    const { status } = getToolCalls(chat.state.messages)[0]!;
    expect(signals.every((signal) => signal?.aborted)).toBe(true);
    isApproving = false;
    void chat.retry();
    await waitUntil(chat.state$, (state) => !state.busy || state.requests.length);
    const approvals = server.requests.filter(({ body }) =>
      /"resolved"|"approval-responded"/.test(body),
    );
    return { code, delivery, status, approvalCount: approvals.length };
  }

  it.each<[string, HttpInterceptorFn, (number | 'pending')[], string]>([
    ['timeout()', (request, next) => next(request).pipe(timeout(20)), ['pending'], 'timeout'],
    [
      'the timeout option',
      (request, next) => next(request.clone({ timeout: 20 })),
      ['pending'],
      'timeout',
    ],
    [
      'a timeout that is mapped to another error',
      (request, next) => next(request).pipe(timeout({ first: 20, with: throwAppError })),
      ['pending'],
      'network_error',
    ],
    [
      'a timeout that is mapped to a 401',
      (request, next) =>
        next(request).pipe(
          timeout({
            first: 20,
            with: () => throwError(() => new HttpErrorResponse({ status: 401 })),
          }),
        ),
      ['pending'],
      'unauthorized',
    ],
    [
      'a 504 that is retried and refused',
      (request, next) => next(request).pipe(retry(1)),
      [504, 403],
      'forbidden',
    ],
    [
      'a 401 that is retried and times out',
      (request, next) => next(request).pipe(retry(1), timeout(20)),
      [401, 'pending'],
      'timeout',
    ],
  ])('is not sent again after %s', async (_, interceptor, attempts, code) => {
    expect(await approveAndRetry(interceptor, attempts)).toEqual({
      code,
      delivery: 'unknown',
      status: 'unknown',
      approvalCount: 1,
    });
  });

  it.each<[string, HttpInterceptorFn, number[], string]>([
    ['an interceptor throws before sending', throwAppError, [], 'unauthorized'],
    ['a timeout before sending', () => NEVER.pipe(timeout(1)), [], 'timeout'],
    ['two refusals', (request, next) => next(request).pipe(retry(1)), [401, 403], 'forbidden'],
    [
      'a swallowed refusal',
      (request, next) => next(request).pipe(catchError(() => EMPTY)),
      [403],
      'forbidden',
    ],
  ])('is sent again after %s', async (_, interceptor, attempts, code) => {
    expect(await approveAndRetry(interceptor, attempts)).toEqual({
      code,
      delivery: 'no',
      status: 'cancelled',
      approvalCount: 1,
    });
  });
});

it('records "unknown" when an interceptor replaces the context, because the request was sent', async () => {
  jest.spyOn(globalThis, 'fetch').mockReturnValue(firstValueFrom(NEVER));
  const chat = openChat(
    ndjson({ endpoint: '/ndjson' }),
    provideHttpClient(
      withInterceptors([(request, next) => next(request.clone({ context: new HttpContext() }))]),
    ),
  );
  await getRejection(chat.send('Hi'));
  expect(chat.state.turnRecords[0]?.delivery).toBe('unknown');
});

it("passes an interceptor's request options to fetch(), and keeps the others", async () => {
  const options = {
    credentials: 'omit',
    integrity: 'sha256-x',
    keepalive: true,
    mode: 'same-origin',
    priority: 'high',
    redirect: 'error',
    referrer: '',
    referrerPolicy: 'no-referrer',
  } as const;
  const server = scriptedAgent();
  const agentFetch = jest.fn<Promise<Response>, Parameters<Fetch>>((url, { method, body }) =>
    server(url, { method, body }),
  );
  await openChat(
    ndjson({ endpoint: '/ndjson' }),
    provideHttpClient(withInterceptors([(request, next) => next(request.clone(options))])),
    provideAgentFetch(agentFetch),
  ).send('Hi');
  expect(agentFetch.mock.calls[0]?.[1]).toMatchObject({ ...options, cache: 'no-store' });
});

describe("an app's own HttpBackend", () => {
  const sign = (request: HttpRequest<unknown>) => request.clone({ setHeaders: { signature: 's' } });

  @Injectable()
  class SigningSubclass extends FetchBackend {
    override handle(request: HttpRequest<unknown>) {
      return super.handle(sign(request));
    }
  }

  @Injectable()
  class SigningWrapper implements HttpBackend {
    private readonly backend = inject(FetchBackend);
    handle(request: HttpRequest<unknown>) {
      return this.backend.handle(sign(request));
    }
  }

  it.each([SigningSubclass, SigningWrapper])(
    'runs, and the reply streams: %p',
    async (useClass) => {
      const server = scriptedAgent({ script: () => concat(of('Hel'), NEVER) });
      jest.spyOn(globalThis, 'fetch').mockImplementation(server);
      const chat = openChat(ndjson({ endpoint: '/ndjson' }), provideHttpClient(), {
        provide: HttpBackend,
        useClass,
      });
      void chat.send('Hi');
      await waitUntil(chat.state$, ({ messages }) => messages[1]);
      expect(server.requests[0]?.headers.get('signature')).toBe('s');
      await chat.stop();
      expect(server.openStreams).toBe(0);
    },
  );

  /** Buffers each response, as a native HTTP plugin does. */
  function createNativeBackend(send: Fetch): HttpBackend {
    return {
      handle: (request) =>
        of(request).pipe(
          concatMap(async ({ url, method, body, responseType }) => {
            const response = await send(url, { method, body: body as string });
            const content = await (responseType === 'blob' ? response.blob() : response.text());
            const { status, headers } = response;
            return new HttpResponse({ status, body: content, headers: new HttpHeaders(headers) });
          }),
          startWith({ type: HttpEventType.Sent as const }),
        ),
    };
  }

  it('supplies the response if it does not use fetch()', async () => {
    const useValue = createNativeBackend(scriptedAgent());
    const chat = openChat(ndjson({ endpoint: '/ndjson' }), provideHttpClient(), {
      provide: HttpBackend,
      useValue,
    });
    expect((await chat.send('Hi')).text).toBe('You said: Hi');
  });

  it('downloads a file without corrupting its bytes', async () => {
    const useValue = createNativeBackend(async () => new Response(Uint8Array.of(0xff, 0)));
    const chat = openChat(durable({ endpoint: '/durable' }), provideHttpClient(), {
      provide: HttpBackend,
      useValue,
    });
    const file = await firstValueFrom(
      chat.loadFile({ type: 'file', id: 'f', mediaType: 'image/png' }),
    );
    expect([...new Uint8Array(await file.arrayBuffer())]).toEqual([0xff, 0]);
  });

  it('counts as sending the request', async () => {
    const chat = openChat(ndjson({ endpoint: '/ndjson' }), provideHttpClient(), {
      provide: HttpBackend,
      useValue: { handle: throwAppError },
    });
    await getRejection(chat.send('Hi'));
    expect(chat.state.turnRecords[0]?.delivery).toBe('unknown');
  });
});
