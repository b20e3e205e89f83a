import { expectTypeOf } from 'expect-type';
import { BehaviorSubject, EMPTY, NEVER, Subject, firstValueFrom, of, throwError } from 'rxjs';
import {
  defineTool,
  openConversation,
  persist,
  getToolCalls,
  toolbox,
  type ConversationOptions,
  type KeyValueStore,
  type PageToolPart,
  type Tool,
  type ToolConfig,
  type Toolbox,
} from 'turnstream';
import { openAICompatible } from 'turnstream/bridge';
import { withFaults, type Script, type Step } from 'turnstream/testing';
import { z } from 'zod';
import { getRejection, waitUntil } from '../../test/helpers';
import { createPlay } from '../testing/script';
import { openAiServer } from '../testing/servers/openai-server';

const createCall = (name: string, input: unknown = {}): Step => ({ type: 'call', name, input });
const createTool = (
  name: string,
  execute: ToolConfig['execute'],
  overrides: Partial<ToolConfig> = {},
) => defineTool({ name, description: `Does ${name}.`, execute, ...overrides });
const createReadOnlyTool = (
  name: string,
  execute: ToolConfig['execute'],
  overrides: Partial<ToolConfig> = {},
) => createTool(name, execute, { readOnly: true, ...overrides });

/** Creates a script that emits the call `steps`, then echoes their results. */
const createEchoScript =
  (...steps: Step[]): Script =>
  ({ results }) =>
    results.length
      ? [results.map((result) => (result.type === 'call' ? result.output : '')).join('|')]
      : steps;

function setUpChat(
  tools: Toolbox,
  script: Script,
  options: Omit<ConversationOptions, 'state'> = {},
) {
  const serve = openAiServer(createPlay(script));
  const server = withFaults((request) => serve(request, []));
  const chat = openConversation(openAICompatible({ endpoint: '/chat', fetch: server }), {
    ...options,
    tools,
  });
  return {
    chat,
    server,
    getCalls: (): PageToolPart[] => getToolCalls(chat.state.messages),
    waitForRequest: async () =>
      (await waitUntil(chat.state$, (state) => state.requests.length)).requests[0]!,
  };
}

function createCloneableStore(): KeyValueStore & { clone(): KeyValueStore } {
  const createStore = (items: Map<string, string>): ReturnType<typeof createCloneableStore> => ({
    getItem: (key) => items.get(key),
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
    clone: () => createStore(new Map(items)),
  });
  return createStore(new Map());
}

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

describe('running calls', () => {
  it('runs two calls of a round in order, and continues once with both results', async () => {
    const log: string[] = [];
    const slow = createReadOnlyTool(
      'slow',
      async () => (await sleep(10), log.push('slow'), { n: 1 }),
    );
    const fast = createReadOnlyTool('fast', () => (log.push('fast'), 'two'));
    const { chat, server } = setUpChat(
      toolbox([slow, fast]),
      createEchoScript(createCall('slow'), createCall('fast')),
    );
    expect((await chat.send('Go')).text).toBe('{"n":1}|two');
    expect(log).toEqual(['slow', 'fast']);
    expect(server.requests).toHaveLength(2);
    expect(chat.state.messages.map(({ status }) => status)).toEqual(Array(3).fill('complete'));
  });

  const cyclic: Record<string, unknown> = {};
  cyclic['self'] = cyclic;
  it.each<[string, () => unknown, string, string]>([
    ['an Observable', () => of(1, 2), 'success', '2'],
    ['an empty Observable', () => EMPTY, 'success', 'Done.'],
    ['an array', () => [1, 2], 'success', '[1,2]'],
    ['non-JSON types', () => new Map([['a', new Set([1n])]]), 'success', '[["a",["1"]]]'],
    ['null', () => null, 'success', 'null'],
    ['undefined', () => undefined, 'success', 'Done.'],
    ['a circular reference', () => cyclic, 'success', 'The tool succeeded, but its result'],
    ['a rejection', () => Promise.reject(new Error('No')), 'error', 'Error: No'],
    [
      'an error that quotes the credentials in a URL',
      () => throwError(() => 'Failure for https://ada:secret@a.test/b?key=secret&c=1: 500. Why?'),
      'error',
      'Error: Failure for https://a.test/b?[hidden]: 500. Why?',
    ],
    ...['?filter[a]=1&', '?$top=1&', '?pretty&', '#'].map(
      (start): [string, () => unknown, string, string] => [
        `an error that quotes a key after ${start}`,
        () => throwError(() => `Failure for /b${start}key=secret: 500`),
        'error',
        `Error: Failure for /b${start[0]}[hidden]: 500`,
      ],
    ),
    [
      'an error that quotes a key after a space, and one without a name',
      () => throwError(() => 'Neither /b?q=a b&key=secret nor https://a.test/?secret. R&D or #1?'),
      'error',
      'Error: Neither /b?[hidden] b&[hidden] nor https://a.test/?[hidden] R&D or #1?',
    ],
    ['a failing Observable', () => throwError(() => 'No'), 'error', 'Error: No'],
    ['an exception', () => JSON.parse('{'), 'error', 'JSON'],
  ])(
    'reports the result of a handler that produces %s',
    async (_, execute, status, expectedText) => {
      const { chat, getCalls } = setUpChat(
        toolbox([createReadOnlyTool('a', execute)]),
        createEchoScript(createCall('a')),
      );
      expect((await chat.send('Go')).text).toContain(expectedText);
      expect(getCalls()[0]?.status).toBe(status);
      expect(JSON.parse(JSON.stringify(chat.state))).toEqual(chat.state);
    },
  );

  it('reports an unknown tool and invalid arguments to the model, without confirmation', async () => {
    const execute = jest.fn();
    const inputSchema = Object.freeze({ type: 'object', properties: { n: { type: 'number' } } });
    const { chat, getCalls } = setUpChat(
      toolbox([createTool('a', execute, { inputSchema })]),
      createEchoScript(createCall('constructor'), createCall('a', { n: 'one' })),
    );
    expect((await chat.send('Go')).text).toMatch(
      /no tool named.*\|.*Invalid arguments: n: .*number/,
    );
    expect(getCalls().map(({ errorCode }) => errorCode)).toEqual([
      'unknown_tool',
      'invalid_arguments',
    ]);
    expect(execute).not.toHaveBeenCalled();
  });

  it("isolates the state from a handler's mutations", async () => {
    const retainedOutput = { n: 1 };
    const mutate = createReadOnlyTool('a', (input) => ((input['n'] = 9), retainedOutput));
    const { chat, getCalls } = setUpChat(
      toolbox([mutate]),
      createEchoScript(createCall('a', { n: 1 })),
    );
    await chat.send('Go');
    retainedOutput.n = 2;
    expect(getCalls()[0]).toMatchObject({ input: { n: 1 }, output: { n: 1 } });
  });

  it('aborts a handler on a stop but not after its result, and settles every call', async () => {
    const signals: AbortSignal[] = [];
    const quick = createReadOnlyTool('quick', (_, { signal }) => signals.push(signal));
    const hang = createReadOnlyTool('hang', (_, { signal }) => (signals.push(signal), NEVER));
    const { chat, getCalls } = setUpChat(toolbox([quick, hang]), ({ text }) =>
      text === 'Go' ? [createCall('quick'), createCall('hang'), createCall('quick')] : ['Fine'],
    );
    chat.send('Go');
    await waitUntil(chat.state$, () => getCalls()[1]?.status === 'running');
    await sleep(0);
    await chat.stop();
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, true]);
    expect(getCalls().map(({ status }) => status)).toEqual(['success', 'cancelled', 'cancelled']);
    expect((await chat.send('Next')).text).toBe('Fine');
  });

  it('does not run a finished tool again on a retry', async () => {
    const execute = jest.fn(() => (server.refuse(500), 'ok'));
    const { chat, server } = setUpChat(
      toolbox([createReadOnlyTool('a', execute)]),
      createEchoScript(createCall('a')),
    );
    expect((await getRejection(chat.send('Go'))).code).toBe('server_error');
    expect((await chat.retry())?.text).toBe('ok');
    expect(execute).toHaveBeenCalledTimes(1);
    expect(chat.state.messages.map(({ status }) => status)).toEqual(Array(3).fill('complete'));
  });
});

describe('Standard Schema', () => {
  const execute = jest.fn();
  const add = defineTool({
    name: 'add',
    description: 'Adds a task.',
    inputSchema: z.object({ title: z.string().trim(), rank: z.number().default(3) }),
    execute(input) {
      expectTypeOf(input).toEqualTypeOf<{ title: string; rank: number }>();
      execute(input);
    },
  });

  it('shows the user the same parsed arguments that the handler receives', async () => {
    const { chat, waitForRequest } = setUpChat(
      toolbox([add]),
      createEchoScript(createCall('add', { title: ' a ', x: 1 })),
    );
    const turn = chat.send('Go');
    const request = await waitForRequest();
    expect(request).toMatchObject({ input: { title: 'a', rank: 3 }, toolName: 'add' });
    await chat.respond(request.id, { approved: true });
    await turn;
    expect(execute.mock.calls).toEqual([[{ title: 'a', rank: 3 }]]);
  });

  it('describes its input type, and names the invalid field', async () => {
    expect(add.inputSchema).toMatchObject({ type: 'object', required: ['title'] });
    const { chat } = setUpChat(toolbox([add]), createEchoScript(createCall('add', { title: 1 })));
    expect((await chat.send('Go')).text).toContain('Invalid arguments: title: ');
  });

  it('rejects a schema without a JSON Schema converter, and an invalid name', () => {
    const inputSchema = {
      '~standard': { version: 1 as const, vendor: 'test', validate: () => ({ value: {} }) },
    };
    expect(() => createTool('a', jest.fn(), { inputSchema })).toThrow('Pass jsonSchema');
    const jsonSchema = { type: 'object' };
    expect(createTool('a', jest.fn(), { inputSchema, jsonSchema }).inputSchema).toBe(jsonSchema);
    expect(() => createTool('a b', jest.fn())).toThrow('defineTool(): invalid name "a b"');
  });
});

describe('a JSON Schema that declares a dialect', () => {
  it.each([
    'http://json-schema.org/draft-06/schema#',
    'http://json-schema.org/draft-07/schema#',
    'http://json-schema.org/schema#',
  ])('validates arguments under %s', async ($schema) => {
    const execute = jest.fn();
    const inputSchema = { $schema, properties: { title: { $schema, type: 'string' } } };
    const tools = toolbox([createTool('add', execute, { inputSchema, readOnly: true })]);
    const invalidReply = await setUpChat(
      tools,
      createEchoScript(createCall('add', { title: 1 })),
    ).chat.send('Go');
    await setUpChat(tools, createEchoScript(createCall('add', { title: 'a' }))).chat.send('Go');
    expect(invalidReply.text).toContain('Invalid arguments: title: ');
    expect(execute.mock.calls.map(([input]) => input)).toEqual([{ title: 'a' }]);
  });
});

describe('confirmation', () => {
  it('ignores an unknown id, queues a message, and forwards the reason for declining', async () => {
    const execute = jest.fn();
    const { chat, waitForRequest, getCalls } = setUpChat(
      toolbox([createTool('a', execute)]),
      (prompt) => (prompt.text === 'Go' ? createEchoScript(createCall('a'))(prompt) : ['Fine']),
    );
    const turn = chat.send('Go');
    const { id } = await waitForRequest();
    const nextTurn = chat.send('yes');
    expect(await chat.respond('other', { approved: true })).toBe(false);
    expect(getCalls()[0]?.status).toBe('awaiting-confirmation');
    await chat.respond(id, { approved: false, reason: 'Not now' });
    expect((await turn).text).toBe('Error: The user declined: Not now');
    expect((await nextTurn).text).toBe('Fine');
    expect(getCalls()[0]).toMatchObject({ status: 'cancelled', approval: { approved: false } });
    expect(execute).not.toHaveBeenCalled();
  });

  it.each<[string, boolean, () => boolean]>([
    ['cannot skip confirmation', false, () => false],
    ['can require confirmation', true, () => true],
    ['requires confirmation if it throws', true, () => JSON.parse('{')],
  ])('has a policy that %s', async (_, readOnly, requiresConfirmation) => {
    const execute = jest.fn();
    const tools = toolbox([createTool('a', execute, { readOnly })], { requiresConfirmation });
    const { chat, waitForRequest } = setUpChat(tools, createEchoScript(createCall('a')));
    chat.send('Go');
    expect(await waitForRequest()).toMatchObject({ toolName: 'a' });
    expect(execute).not.toHaveBeenCalled();
    chat.close();
  });

  it('is invalidated when its tool is replaced, but not when another is added', async () => {
    const execute = jest.fn();
    const source$ = new BehaviorSubject([createTool('a', execute)]);
    const { chat, waitForRequest, getCalls } = setUpChat(
      toolbox(source$),
      createEchoScript(createCall('a')),
    );
    const turn = chat.send('Go');
    const { id } = await waitForRequest();
    source$.next([...source$.value, createTool('b', execute)]);
    expect(chat.state.requests).toHaveLength(1);
    source$.next([createTool('a', execute)]);
    expect(await chat.respond(id, { approved: true })).toBe(false);
    await turn;
    expect(getCalls()[0]?.errorCode).toBe('tool_changed');
    expect(execute).not.toHaveBeenCalled();
    expect(source$.observed).toBe(false);
  });

  it('lets a running tool unregister itself', async () => {
    const source$ = new BehaviorSubject<Tool[]>([]);
    source$.next([createReadOnlyTool('a', () => (source$.next([]), 'gone'))]);
    expect(
      (await setUpChat(toolbox(source$), createEchoScript(createCall('a'))).chat.send('Go')).text,
    ).toBe('gone');
  });

  it('starts no handler if a subscriber stops the turn when the status becomes running', async () => {
    const execute = jest.fn();
    const { chat, getCalls } = setUpChat(
      toolbox([createReadOnlyTool('a', execute)]),
      createEchoScript(createCall('a')),
    );
    chat.state$.subscribe(() => getCalls()[0]?.status === 'running' && void chat.stop());
    expect((await getRejection(chat.send('Go'))).code).toBe('aborted');
    await sleep(0);
    expect(execute).not.toHaveBeenCalled();
  });
});

describe('after a reload', () => {
  const createStorageOptions = (store: KeyValueStore) => ({ id: 'c', storage: persist(store) });

  it('restores the request once the tool is registered, and runs it once for two approvals', async () => {
    const [store, execute, script] = [
      createCloneableStore(),
      jest.fn(() => 'ok'),
      createEchoScript(createCall('a', { n: 1 })),
    ];
    const beforeReload = setUpChat(
      toolbox([createTool('a', execute)]),
      script,
      createStorageOptions(store),
    );
    beforeReload.chat.send('Go');
    const request = await beforeReload.waitForRequest();

    const source$ = new BehaviorSubject<Tool[]>([]);
    const afterReload = setUpChat(toolbox(source$), script, createStorageOptions(store.clone()));
    await sleep(5);
    source$.next([createTool('a', execute)]);
    expect(await afterReload.waitForRequest()).toEqual(request);
    const answers = [1, 2].map(() => afterReload.chat.respond(request.id, { approved: true }));
    expect(await Promise.all(answers)).toEqual([true, false]);
    expect(await firstValueFrom(afterReload.chat.turns$)).toMatchObject({
      status: 'complete',
      text: 'ok',
      finishReason: 'stop',
    });
    expect(execute).toHaveBeenCalledTimes(1);
    beforeReload.chat.close();
  });

  describe('while the tool is not registered', () => {
    afterEach(() => jest.useRealTimers());

    async function reloadWithoutTool() {
      const [store, script] = [createCloneableStore(), createEchoScript(createCall('a', { n: 1 }))];
      const beforeReload = setUpChat(
        toolbox([createTool('a', () => 'old')]),
        script,
        createStorageOptions(store),
      );
      beforeReload.chat.send('Go');
      const { id } = await beforeReload.waitForRequest();
      jest.useFakeTimers();
      const source$ = new BehaviorSubject<Tool[]>([]);
      const page = setUpChat(toolbox(source$), script, createStorageOptions(store.clone()));
      beforeReload.chat.close();
      await jest.advanceTimersByTimeAsync(60_000);
      expect(page.chat.state.requests).toMatchObject([{ id, toolName: 'a', input: { n: 1 } }]);
      expect(page.server.requests).toEqual([]);
      const answer = async (approved: boolean) => {
        await page.chat.respond(id, { approved });
        await jest.advanceTimersByTimeAsync(100);
        expect(page.chat.state.busy).toBe(false);
      };
      return { ...page, source$, answer };
    }

    it('keeps the request open, and runs a tool that is registered a minute later', async () => {
      const { source$, answer, getCalls } = await reloadWithoutTool();
      const execute = jest.fn(() => 'ok');
      source$.next([createTool('a', execute)]);
      await jest.advanceTimersByTimeAsync(100);
      expect(execute).not.toHaveBeenCalled();
      await answer(true);
      expect(execute).toHaveBeenCalledTimes(1);
      expect(getCalls()).toMatchObject([{ status: 'success', output: 'ok' }]);
    });

    it.each([
      [true, 'unknown_tool'],
      [false, 'declined'],
    ])('ends a call whose approval is %s with %s', async (approved, errorCode) => {
      const { answer, getCalls } = await reloadWithoutTool();
      await answer(approved);
      expect(getCalls()).toMatchObject([{ errorCode }]);
    });
  });

  it('does not rerun a tool that was running, even on a retry', async () => {
    const store = createCloneableStore();
    const reloads$ = new Subject<KeyValueStore>();
    const execute = jest.fn(() => (reloads$.next(store.clone()), NEVER));
    const tools = toolbox([createReadOnlyTool('a', execute)]);
    const beforeReload = setUpChat(
      tools,
      createEchoScript(createCall('a')),
      createStorageOptions(store),
    );
    beforeReload.chat.send('Go');

    const afterReload = setUpChat(
      tools,
      createEchoScript(createCall('a')),
      createStorageOptions(await firstValueFrom(reloads$)),
    );
    expect(afterReload.getCalls()[0]?.status).toBe('unknown');
    expect((await afterReload.chat.retry())?.text).toContain('It may have taken effect');
    expect(execute).toHaveBeenCalledTimes(1);
    beforeReload.chat.close();
  });

  it('runs a call in only one of two tabs that approve it', async () => {
    const [store, execute] = [createCloneableStore(), jest.fn(() => 'ok')];
    const tools = toolbox([createTool('a', execute)]);
    const firstTab = setUpChat(
      tools,
      createEchoScript(createCall('a')),
      createStorageOptions(store),
    );
    firstTab.chat.send('Go');
    const { id } = await firstTab.waitForRequest();
    const secondTab = setUpChat(
      tools,
      createEchoScript(createCall('a')),
      createStorageOptions(store),
    );
    await secondTab.waitForRequest();
    for (const { chat } of [firstTab, secondTab]) await chat.respond(id, { approved: true });
    for (const { chat } of [firstTab, secondTab]) await waitUntil(chat.state$, ({ busy }) => !busy);
    expect(execute).toHaveBeenCalledTimes(1);
  });
});

describe('limits', () => {
  beforeEach(() => jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] }));
  afterEach(() => jest.useRealTimers());
  const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

  it('ends with turn_limit after maxRounds requests, with a result for every call', async () => {
    const tools = toolbox([createReadOnlyTool('a', () => 1)], { maxRounds: 3 });
    const { chat, server, getCalls } = setUpChat(tools, () => [createCall('a')]);
    expect((await getRejection(chat.send('Go'))).code).toBe('turn_limit');
    expect(server.requests).toHaveLength(3);
    expect(getCalls().map(({ status }) => status)).toEqual(Array(3).fill('success'));
  });

  it('counts all steps of a turn against timeoutMs, excluding waits for the user', async () => {
    const tools = toolbox([createTool('a', () => sleep(600))], { timeoutMs: 1000 });
    const { chat, waitForRequest, getCalls } = setUpChat(
      tools,
      createEchoScript(createCall('a'), createCall('a')),
    );
    const turn = chat.send('Go');
    for (const approvalDelayMs of [60_000, 60_000]) {
      const { id } = await waitForRequest();
      await advanceTime(approvalDelayMs);
      await chat.respond(id, { approved: true });
      await advanceTime(600);
    }
    expect((await getRejection(turn)).code).toBe('timeout');
    expect(getCalls().map(({ status }) => status)).toEqual(['success', 'unknown']);
  });

  it('does not time out a long reply by default', async () => {
    const steps$ = new Subject<string>();
    const turn = setUpChat(toolbox([]), () => steps$).chat.send('Go');
    for (let minute = 0; minute < 20; minute++) {
      await advanceTime(60_000);
      steps$.next('.');
    }
    steps$.complete();
    expect((await turn).text).toHaveLength(20);
  });

  it('aborts a handler that hangs, and continues the turn', async () => {
    const onAbort = jest.fn();
    const hang = createReadOnlyTool('a', (_, { signal }) => ((signal.onabort = onAbort), NEVER));
    const turn = setUpChat(toolbox([hang]), createEchoScript(createCall('a'))).chat.send('Go');
    await advanceTime(121_000);
    expect((await turn).text).toContain('no result within 120000 ms');
    expect(onAbort).toHaveBeenCalledTimes(1);
  });

  it.each([NEVER, EMPTY, throwError(() => new Error('No'))])(
    'fails the turn for a source that emits no list (%#)',
    async (source$) => {
      const turn = setUpChat(toolbox(source$), () => ['Hi']).chat.send('Go');
      await advanceTime(10_000);
      expect((await getRejection(turn)).code).toBe('tools_unavailable');
    },
  );

  it.each([0, -1, NaN])('rejects a limit of %d', (maxRounds) => {
    expect(() => toolbox([], { maxRounds })).toThrow(
      `toolbox(): maxRounds must be at least 1, or Infinity, but is ${maxRounds}.`,
    );
  });
});

it('merges tools and sources into plain data, keeping the last tool with each name', async () => {
  const [a, b] = [createTool('a', jest.fn()), createTool('b', jest.fn())];
  const tools = toolbox([a, of([b]), createReadOnlyTool('a', jest.fn())]);
  const { inputSchema } = a;
  expect(await firstValueFrom(tools.tools$)).toStrictEqual([
    { name: 'a', description: 'Does a.', inputSchema, readOnly: true },
    { name: 'b', description: 'Does b.', inputSchema, readOnly: false },
  ]);
});
