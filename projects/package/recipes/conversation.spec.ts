import { SpanStatusCode, type Tracer } from '@opentelemetry/api';
import {
  TracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace';
import { filter, firstValueFrom, type Observable } from 'rxjs';
import {
  openConversation,
  textOf,
  type Agent,
  type Conversation,
  type Middleware,
  type TurnSummary,
} from 'turnstream';
import { openAICompatible } from 'turnstream/bridge';
import { scriptedAgent } from 'turnstream/testing';
import { AGENTS } from '../../core/test/protocols';
import { loadRecipe } from './load-recipe';
import { mockFetch } from './mock-fetch';

const FAILURE = { type: 'fail', message: 'Overloaded.' } as const;

afterEach(() => jest.useRealTimers());

it.each(Object.keys(AGENTS))('redacts card numbers in every request on %s', async (protocol) => {
  const { redactCardNumbers } = loadRecipe('Redaction') as { redactCardNumbers: Middleware };
  const server = mockFetch(({ text }) => [text]);
  const agent: Agent = AGENTS[protocol]!({ endpoint: `/${protocol}` });
  const chat = openConversation(agent, { middleware: redactCardNumbers });
  expect((await chat.send('Use 4111 1111 1111 1111 now')).text).toBe('Use [card] now');
  await chat.send('Thanks');
  chat.close();
  expect(chat.state.messages).toHaveLength(4);
  expect(server.requests.map(({ body }) => body).join()).not.toContain('4111 1111');
});

it.each(Object.keys(AGENTS))('redacts a retry and a restored history on %s', async (protocol) => {
  const { redactCardNumbers } = loadRecipe('Redaction') as { redactCardNumbers: Middleware };
  const server = mockFetch(() => ['Done']);
  const agent: Agent = AGENTS[protocol]!({ endpoint: `/${protocol}` });
  const chat = openConversation(agent, { middleware: redactCardNumbers });
  // A2A loads with a POST, which must not be the one that is refused.
  await firstValueFrom(chat.state$.pipe(filter(({ connection }) => connection !== 'connecting')));
  server.refuse(403, { method: 'POST' });
  await expect(chat.send('Use 4111 1111 1111 1111')).rejects.toMatchObject({ code: 'forbidden' });
  await chat.retry();
  const { state } = chat;
  chat.close();
  const restoredChat = openConversation(agent, { state, middleware: redactCardNumbers });
  await restoredChat.send('Thanks');
  restoredChat.close();
  expect(server.requests.map(({ body }) => body).join()).toContain('Use [card]');
  expect(server.requests.map(({ body }) => body).join()).not.toContain('4111 1111');
});

it.each([
  ['durable', { kind: 'user', body: 'Use 4111 1111 1111 1111' }],
  ['ag-ui', { role: 'user', parts: [{ type: 'text', text: 'Use 4111 1111 1111 1111' }] }],
])('redacts a native message on %s', async (protocol, message) => {
  const { redactCardNumbers } = loadRecipe('Redaction') as { redactCardNumbers: Middleware };
  const server = mockFetch(({ text }) => [text]);
  const agent: Agent = AGENTS[protocol]!({ endpoint: `/${protocol}` });
  const chat = openConversation(agent, { middleware: redactCardNumbers });
  const reply = await chat.send(message as never);
  chat.close();
  expect(reply.text).toBe('Use [card]');
  expect(server.requests.map(({ body }) => body).join()).not.toContain('4111 1111');
});

it('falls back to another model in the middle of a reply', async () => {
  let requestCount = 0;
  const server = mockFetch(() => (requestCount++ ? ['Hello'] : ['Hel', FAILURE]));
  const { chat } = loadRecipe('Model fallback') as { chat: Conversation };
  await chat.send('Hi');
  expect(chat.state.messages.map((message) => textOf(message))).toEqual(['Hi', 'Hello']);
  expect(server.requests.map(({ body }) => JSON.parse(body) as unknown)).toMatchObject([
    { model: 'large' },
    { model: 'small' },
  ]);
});

it('adds up the cost of turns', async () => {
  const { selectTotalCost } = loadRecipe('A cost meter') as {
    selectTotalCost: (turns$: Observable<TurnSummary>) => Observable<number>;
  };
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 500 },
  };
  const choices = [{ message: { content: 'Hello' }, finish_reason: 'stop' }];
  const fetch = () => Promise.resolve(Response.json({ choices, usage }));
  const chat = openConversation(openAICompatible({ endpoint: '/openai', fetch }));
  const totals: string[] = [];
  selectTotalCost(chat.turns$).subscribe((total) => totals.push(total.toFixed(5)));
  await chat.send('a');
  await chat.send('b');
  expect(totals).toEqual(['0.00000', '0.00315', '0.00630']);
});

it('exports a span for each turn', async () => {
  jest.useFakeTimers({ doNotFake: ['queueMicrotask', 'nextTick'] });
  const { traceTurns } = loadRecipe('OpenTelemetry spans') as {
    traceTurns: (turns$: Observable<TurnSummary>, tracer: Tracer) => unknown;
  };
  const exporter = new InMemorySpanExporter();
  const provider = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] });
  const fetch = scriptedAgent({
    script: ({ text }) => (text === 'a' ? ['Hel', 'lo'] : [FAILURE]),
    delayMs: 100,
  });
  const chat = openConversation(openAICompatible({ endpoint: '/openai', fetch }));
  traceTurns(chat.turns$, provider.getTracer('test'));
  const reply = chat.send('a');
  void chat.send('b');
  await jest.advanceTimersByTimeAsync(1000);

  expect(exporter.getFinishedSpans()).toMatchObject([
    {
      name: 'invoke_agent',
      duration: [0, 200e6],
      attributes: {
        'gen_ai.usage.output_tokens': (await reply).usage!.outputTokens!,
        'gen_ai.response.finish_reasons': ['stop'],
        'turnstream.time_to_first_token_ms': 100,
        'turnstream.reconnect_count': 0,
      },
    },
    { status: { code: SpanStatusCode.ERROR }, attributes: { 'error.type': 'agent_error' } },
  ]);
});

it.each(Object.keys(AGENTS))(
  '%s: exports the span of a stopped turn without an error',
  async (protocol) => {
    jest.useFakeTimers({ doNotFake: ['queueMicrotask', 'nextTick'] });
    const { traceTurns } = loadRecipe('OpenTelemetry spans') as {
      traceTurns: (turns$: Observable<TurnSummary>, tracer: Tracer) => unknown;
    };
    const exporter = new InMemorySpanExporter();
    const provider = new TracerProvider({
      spanProcessors: [new SimpleSpanProcessor({ exporter })],
    });
    const fetch = scriptedAgent({ script: () => ['Hel', 'lo'], delayMs: 100 });
    const chat = openConversation(AGENTS[protocol]!({ endpoint: `/${protocol}`, fetch }));
    traceTurns(chat.turns$, provider.getTracer('test'));
    void chat.send('a');
    await jest.advanceTimersByTimeAsync(150);
    void chat.stop();
    await jest.advanceTimersByTimeAsync(1000);
    chat.close();

    expect(exporter.getFinishedSpans()).toMatchObject([
      {
        duration: [0, 150e6],
        status: { code: SpanStatusCode.UNSET },
        attributes: { 'turnstream.status': 'stopped', 'turnstream.time_to_first_token_ms': 100 },
      },
    ]);
  },
);
