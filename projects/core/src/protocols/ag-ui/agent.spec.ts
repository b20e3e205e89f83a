import { NEVER, concat, from, lastValueFrom, map, of, type ObservableInput } from 'rxjs';
import {
  collect,
  defineTool,
  openConversation,
  persist,
  textOf,
  getToolCalls,
  toolbox,
  type ConversationOptions,
} from 'turnstream';
import { sseFrame, streamResponse, withFaults, type Script, type Step } from 'turnstream/testing';
import {
  getRejection,
  createMemoryStore,
  summarizeMessages,
  waitUntil,
} from '../../../test/helpers';
import { createPlay } from '../../testing/script';
import { agUiServer } from '../../testing/servers/ag-ui-server';
import { agUi, type AgUiOptions } from './agent';
import type { AgUiExtra } from './extra';
import type { RunAgentInput } from './wire';

const USER_INPUT = { messages: [{ role: 'user', content: 'Hi' }] } as const;
const RUN_STARTED = { type: 'RUN_STARTED' };
const RUN_FINISHED = { type: 'RUN_FINISHED' };
const createRun = (...events: unknown[]) => [RUN_STARTED, ...events, RUN_FINISHED];
const createTextChunk = (delta: string, messageId = 'm') => ({
  type: 'TEXT_MESSAGE_CHUNK',
  messageId,
  delta,
});
const createCallChunk = (toolCallId: string, toolCallName = 'look', delta = '{}') => ({
  type: 'TOOL_CALL_CHUNK',
  toolCallId,
  toolCallName,
  delta,
});
const createResult = (toolCallId: string) => ({
  type: 'TOOL_CALL_RESULT',
  messageId: 'r',
  toolCallId,
  content: 'ok',
});
const createInterruptEvent = (...interrupts: object[]) => ({
  ...RUN_FINISHED,
  outcome: { type: 'interrupt', interrupts },
});
const createSnapshot = (...messages: unknown[]) => ({ type: 'MESSAGES_SNAPSHOT', messages });
const createAssistantMessage = (id: string, content: string) => ({
  id,
  role: 'assistant',
  content,
});

function createHarness(handler: Parameters<typeof withFaults>[0], options: Partial<AgUiOptions>) {
  const fetch = withFaults(handler);
  const agent = agUi({ endpoint: '/run', fetch, ...options });
  const openChat = (overrides?: ConversationOptions<AgUiExtra>) =>
    openConversation(agent, { reconnect: { initialDelayMs: 1 }, id: 'thread', ...overrides });
  const getRequestBodies = (): RunAgentInput[] =>
    fetch.requests.map(({ body }) => JSON.parse(body || '{}'));
  return { agent, fetch, openChat, getRequestBodies };
}

type RecordedResponse = unknown[] | ((input: RunAgentInput) => ObservableInput<unknown>);

function setUpRecorded(responses: RecordedResponse[], options: Partial<AgUiOptions> = {}) {
  return createHarness(async (request) => {
    const response = responses.shift() ?? [];
    const events = Array.isArray(response) ? response : response(await request.json());
    const frames$ = from(events).pipe(map((event) => sseFrame(event)));
    return streamResponse(frames$, 'text/event-stream');
  }, options);
}

function setUpScripted(script: Script, options: Partial<AgUiOptions> = {}) {
  const serve = agUiServer(createPlay(script));
  return createHarness((request) => serve(request, []), options);
}

function collectReply(events: unknown[], options?: Partial<AgUiOptions>) {
  const { agent } = setUpRecorded([events], options);
  return lastValueFrom(agent.turn(USER_INPUT).pipe(collect(agent)));
}

describe('runs', () => {
  it('reads several runs in one response, and ignores unknown events', async () => {
    const events = [
      ...createRun(createTextChunk('a')),
      ...createRun({ type: 'NEWER' }, createTextChunk('b', 'n')),
      '[DONE]',
    ];
    expect((await collectReply(events)).text).toBe('a\n\nb');
  });

  const RUN_ERROR = { type: 'RUN_ERROR', message: 'Down' };

  it.each([
    [[], ['assistant complete: b']],
    [[createTextChunk('a')], ['assistant failed: a', 'assistant complete: b']],
  ])('completes with a run that follows RUN_ERROR, after %j', async (output, expectedReply) => {
    const events = [RUN_STARTED, ...output, RUN_ERROR, ...createRun(createTextChunk('b', 'n'))];
    const chat = setUpRecorded([events]).openChat();
    await chat.send('Hi');
    expect(summarizeMessages(chat.state.messages).slice(1)).toEqual(expectedReply);
    expect([chat.state.error, chat.state.busy]).toEqual([null, false]);
  });

  it.each([
    ['RUN_FINISHED', [RUN_FINISHED], 'agent_error'],
    ['text and malformed JSON', [createTextChunk('b'), '{'], 'agent_error'],
    ['a truncated run', [RUN_STARTED], 'stream_interrupted'],
  ])('fails if RUN_ERROR is followed by %s', async (_, tail, expectedCode) => {
    const events = [RUN_STARTED, createTextChunk('a'), RUN_ERROR, ...tail];
    const { code, partial } = await getRejection(collectReply(events));
    expect([code, partial?.text]).toEqual([expectedCode, 'a']);
  });

  const IMAGE = { type: 'image', source: { type: 'data', value: 'AA==', mimeType: 'image/png' } };
  const CAPTION = { type: 'text', text: 'A chart' };

  it.each([
    [
      [CAPTION, IMAGE],
      [CAPTION, IMAGE],
    ],
    [
      { content: [CAPTION, { type: 'image', data: 'AA==', mimeType: 'image/png' }] },
      [CAPTION, IMAGE],
    ],
    [{ content: [IMAGE], page: 2 }, [IMAGE, { type: 'text', text: '{"page":2}' }]],
    [[{ type: 'image', name: 'a.png' }], '[{"type":"image","name":"a.png"}]'],
  ])('sends the client-side result %j with its images', async (output, expectedContent) => {
    const { openChat, getRequestBodies } = setUpRecorded([
      createRun(createCallChunk('c')),
      createRun(),
    ]);
    const tool = defineTool({
      name: 'look',
      description: '',
      readOnly: true,
      execute: () => output,
    });
    await openChat({ tools: toolbox([tool]) }).send('Hi');
    expect(getRequestBodies()[1]?.messages.at(-1)?.content).toEqual(expectedContent);
  });

  it('ends a finished run whose response stays open', async () => {
    const { openChat, fetch } = setUpRecorded([
      () => concat(createRun(createTextChunk('a')), NEVER),
    ]);
    expect((await openChat().send('Hi')).text).toBe('a');
    expect(fetch.openStreams).toBe(0);
  });

  it.each([
    [{ code: 'stream_interrupted' }, [RUN_FINISHED, RUN_STARTED]],
    [{ code: 'agent_error', serverCode: 'E' }, [{ type: 'RUN_ERROR', message: 'No', code: 'E' }]],
    [{ code: 'aborted' }, [{ ...RUN_FINISHED, outcome: { type: 'cancelled' } }]],
    [{ code: 'protocol_error' }, [{ type: 'TOOL_CALL_CHUNK', delta: '{' }]],
  ])('fails with %j and keeps the text', async (error, finalEvents) => {
    const rejection = await getRejection(
      collectReply([RUN_STARTED, createTextChunk('a'), ...finalEvents]),
    );
    expect(rejection).toMatchObject({ ...error, partial: { text: 'a' } });
  });

  it('reports usage, the result and subagents', async () => {
    const usage = [{ inputTokens: 1, model: 'a' }, { inputTokens: 2 }];
    const reply = await collectReply([
      { type: 'SUBAGENT_STARTED', subagentRunId: 's', name: 'Scout' },
      { type: 'SUBAGENT_ERROR', subagentRunId: 's', message: 'Lost' },
      { ...RUN_FINISHED, usage, result: 7 },
    ]);
    expect(reply).toMatchObject({
      usage: { inputTokens: 3 },
      extra: { result: 7, subagents: [{ name: 'Scout', status: 'failed', error: 'Lost' }] },
    });
  });

  it('expands chunks per subagent, and converts pre-1.0 thinking events', async () => {
    const createIdlessChunk = (delta: string, subagentRunId?: string) => ({
      type: 'TEXT_MESSAGE_CHUNK',
      delta,
      subagentRunId,
    });
    const reasoningEvent = { type: 'THINKING_TEXT_MESSAGE_CONTENT', delta: 'Hm' };
    const events = createRun(
      reasoningEvent,
      createIdlessChunk('a'),
      createIdlessChunk('x', 's'),
      createIdlessChunk('b'),
      createIdlessChunk('y', 's'),
    );
    expect((await collectReply(events)).messages[0]?.parts).toMatchObject([
      { type: 'reasoning', text: 'Hm' },
      { text: 'ab' },
      { text: 'xy', native: { subagentRunId: 's' } },
    ]);
  });

  it("continues a subagent's chunks when only the first has subagentRunId", async () => {
    const subagentRunId = 's';
    const { messages } = await collectReply(
      createRun(
        { ...createTextChunk('a'), subagentRunId },
        { type: 'TEXT_MESSAGE_CHUNK', delta: 'b' },
        createTextChunk('c'),
        { type: 'TEXT_MESSAGE_CHUNK', metadata: { tokens: 3 } },
        { ...createCallChunk('t', 'look', '{"n"'), subagentRunId },
        { type: 'TOOL_CALL_CHUNK', delta: ':1}' },
      ),
    );
    expect(messages[0]?.parts).toMatchObject([
      { text: 'abc', native: { subagentRunId, metadata: { tokens: 3 } } },
      { input: { n: 1 } },
    ]);
  });

  it("inserts another role's message in order, and deduplicates an echoed user message", async () => {
    const chat = setUpRecorded([
      ({ messages }) =>
        createRun(
          { ...createTextChunk('Hi', messages[0]!.id), role: 'user' },
          createTextChunk('a'),
          { ...createTextChunk('Note', 's'), role: 'developer' },
          createTextChunk('b', 'n'),
        ),
    ]).openChat();
    await chat.send('Hi');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Hi',
      'assistant complete: a',
      'system complete: Note',
      'assistant complete: b',
    ]);
  });

  it('posts context, props and files, and regenerates and edits', async () => {
    const createContext = (value: string) => ({ description: 'page', value });
    const { openChat, getRequestBodies } = setUpScripted(
      ({ text, files }) => [text + files.join()],
      {
        context: () => [createContext('a')],
        forwardedProps: { a: 1, b: 1 },
      },
    );
    const chat = openChat();
    const files = [new File(['x'], 'x.png', { type: 'image/png' })];
    await chat.send(
      { text: 'See ', files },
      { context: [createContext('b')], forwardedProps: { b: 2 } },
    );
    const source = { type: 'data', value: 'eA==', mimeType: 'image/png' };
    expect(getRequestBodies()[0]).toMatchObject({
      threadId: 'thread',
      context: [createContext('a'), createContext('b')],
      forwardedProps: { a: 1, b: 2 },
      messages: [{ content: [{ type: 'text' }, { type: 'image', source }] }],
    });
    expect((await chat.regenerate()).text).toBe('See x.png');
    await chat.edit(chat.state.messages[0]!.id, 'New');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: New',
      'assistant complete: Newx.png',
    ]);
  });

  it('resumes by event id only if the resume option is set', async () => {
    for (const resume of [undefined, 'repost'] as const) {
      const { openChat, fetch } = setUpScripted(() => ['Hel', 'lo'], { resume });
      fetch.cut('reset', 350);
      const outcome = await openChat()
        .send('Hi')
        .catch((error) => ({ text: error.code }));
      expect(outcome.text).toBe(resume ? 'Hello' : 'stream_interrupted');
      expect(fetch.requests.map(({ headers }) => headers.has('last-event-id'))).toEqual(
        resume ? [false, true] : [false],
      );
    }
  });

  const toNumberedFrames = (events: unknown[]) =>
    events.map((event, id) => sseFrame(event, { id: `${id}` })).join('');
  const setUpResumable = (...bodies: string[]) =>
    createHarness(() => streamResponse(of(bodies.shift() ?? ''), 'text/event-stream'), {
      resume: 'repost',
    });

  it.each([1, 2])('completes without resuming if RUN_FINISHED lacks %i newlines', async (count) => {
    const { openChat, fetch } = setUpResumable(
      toNumberedFrames(createRun(createTextChunk('Hello'))).slice(0, -count),
    );
    const reply = await openChat().send('Hi');
    expect(reply).toMatchObject({ text: 'Hello', messages: [{ status: 'complete' }] });
    expect(fetch.requests).toHaveLength(1);
  });

  it("resumes when a replay is truncated at an earlier run's RUN_FINISHED", async () => {
    const events = [
      ...createRun(createTextChunk('One', 'a')),
      ...createRun(createTextChunk('Two', 'b')),
    ];
    const getFirstFrames = (count: number) => toNumberedFrames(events.slice(0, count));
    const { openChat, fetch } = setUpResumable(
      getFirstFrames(4),
      getFirstFrames(3).trimEnd(),
      getFirstFrames(6),
    );
    expect((await openChat().send('Hi')).text).toMatch(/^One\s*Two$/);
    expect(fetch.requests).toHaveLength(3);
  });
});

describe('shared state and activities', () => {
  const createStateDelta = (...operations: object[]) => ({
    type: 'STATE_DELTA',
    delta: operations,
  });
  const createAddOperation = (value: number) => ({ op: 'add', path: '/list/-', value });

  it('patches the sent state, and sends the patched state in the next run', async () => {
    const { openChat, getRequestBodies } = setUpRecorded(
      [
        createRun(createStateDelta(createAddOperation(2))),
        createRun(createStateDelta(createAddOperation(3))),
        createRun(createStateDelta(createAddOperation(9))),
      ],
      {
        state: { list: [1] },
      },
    );
    const chat = openChat();
    await chat.send('A');
    expect((await chat.send('B')).extra.state).toEqual({ list: [1, 2, 3] });
    expect((await chat.send('C', { state: { list: [] } })).extra.state).toEqual({ list: [9] });
    expect(getRequestBodies().map(({ state }) => state)).toEqual(
      [[1], [1, 2], []].map((list) => ({ list })),
    );
  });

  it('skips an invalid patch atomically, and sets stale until the next snapshot', async () => {
    const invalidDelta = createStateDelta(createAddOperation(2), {
      op: 'remove',
      path: '/missing',
    });
    const options = { state: { list: [] } };
    expect((await collectReply(createRun(invalidDelta), options)).extra).toMatchObject({
      ...options,
      stale: true,
    });
    const stateSnapshot = { type: 'STATE_SNAPSHOT', snapshot: 1 };
    expect((await collectReply(createRun(invalidDelta, stateSnapshot))).extra).toMatchObject({
      state: 1,
      stale: false,
    });
  });

  it('updates an activity in a later turn, and never sends it', async () => {
    const plan = { messageId: 'p', activityType: 'plan' };
    const activitySnapshot = { ...plan, type: 'ACTIVITY_SNAPSHOT', content: { list: [] } };
    const { openChat, getRequestBodies } = setUpRecorded([
      createRun(activitySnapshot),
      createRun(
        { ...plan, type: 'ACTIVITY_DELTA', patch: [createAddOperation(1)] },
        { ...activitySnapshot, replace: false },
      ),
    ]);
    const chat = openChat();
    await chat.send('A');
    await chat.send('B');
    expect(chat.state.messages[1]?.parts).toEqual([
      { type: 'data', id: 'p', name: 'plan', data: { list: [1] } },
    ]);
    expect(getRequestBodies()[1]?.messages.map(({ role }) => role)).toEqual([
      'user',
      'assistant',
      'user',
    ]);
  });
});

describe('message snapshots', () => {
  it('preserves an unchanged reply, its status and reasoning that the snapshot omits', async () => {
    const reasoningEvent = { type: 'REASONING_MESSAGE_CHUNK', messageId: 't', delta: 'Hm' };
    const chat = setUpRecorded([
      [RUN_STARTED, reasoningEvent, createTextChunk('Cu'), createCallChunk('c')],
      ({ messages }) =>
        createRun(
          createTextChunk('Draft', 'n'),
          createSnapshot(
            ...messages.filter(({ role }) => role !== 'reasoning'),
            createAssistantMessage('n', 'Final'),
          ),
        ),
    ]).openChat();
    await getRejection(chat.send('A'));
    const [, firstReply] = chat.state.messages;
    expect((await chat.send('B')).text).toBe('Final');
    expect(chat.state.messages[1]).toBe(firstReply);
  });

  it.each([
    ['lacks it', () => [createAssistantMessage('m', 'Yes')]],
    [
      'renames it',
      () => [{ id: 'u', role: 'user', content: 'Hi' }, createAssistantMessage('m', 'Yes')],
    ],
    ['is empty', () => []],
  ])("keeps the user's message when a snapshot %s", async (_name, messages) => {
    const chat = setUpRecorded([
      createRun(createTextChunk('Yes'), createSnapshot(...messages())),
    ]).openChat();
    const turn = chat.send('Hi');
    const { id } = chat.state.messages[0]!;
    await turn;
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Hi',
      'assistant complete: Yes',
    ]);
    expect(chat.state.messages[0]?.id).toBe(id);
  });

  it.each([
    [['plan'], ['search']],
    [null, []],
    [[], ['plan', 'search']],
  ])('removes omitted activities for authoritativeActivityTypes %j', async (types, expectedIds) => {
    const createActivity = (name: string) => ({
      type: 'ACTIVITY_SNAPSHOT',
      messageId: name,
      activityType: name,
      content: {},
    });
    const metadata = { '@ag-ui/client': { authoritativeActivityTypes: types } };
    const chat = setUpRecorded([
      ({ messages }) =>
        createRun(createActivity('plan'), createActivity('search'), {
          ...createSnapshot(...messages),
          metadata,
        }),
    ]).openChat();
    expect((await chat.send('Hi')).messages[0]?.parts.map(({ id }) => id)).toEqual(expectedIds);
  });

  it('recognizes an echo of the placeholder result that earlier releases sent', async () => {
    const chat = setUpRecorded([
      createRun(createCallChunk('t')),
      ({ messages }) =>
        createRun(
          createSnapshot(
            ...messages.map((message) =>
              message.role === 'tool'
                ? { ...message, content: 'No result was reported.' }
                : message,
            ),
          ),
        ),
    ]).openChat();
    await chat.send('A');
    await chat.send('B');
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'unknown' }]);
  });

  it('continues streaming text that is ahead of a snapshot', async () => {
    const createContentEvent = (delta: string) => ({
      type: 'TEXT_MESSAGE_CONTENT',
      messageId: 'm',
      delta,
    });
    const history = [
      { id: 'u', role: 'user', content: 'Old' },
      createAssistantMessage('o', 'Before'),
    ];
    const outdatedSnapshot = createSnapshot(
      ...history,
      { id: 'v', role: 'user', content: 'Hi' },
      createAssistantMessage('m', 'a'),
    );
    expect(
      (
        await collectReply(
          createRun(createContentEvent('ab'), outdatedSnapshot, createContentEvent('c')),
        )
      ).text,
    ).toBe('abc');
  });
});

describe('tools', () => {
  const lookTool = defineTool<{ n: number }>({
    name: 'look',
    description: 'Looks.',
    readOnly: true,
    execute: ({ n }) => ({ n }),
  });

  it('continues once, with each result immediately after its call', async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      createRun(createCallChunk('a', 'look', '{"n":1}'), createCallChunk('b', 'look', '{"n":2}')),
      createRun(createTextChunk('Seen')),
    ]);
    expect((await openChat({ tools: toolbox([lookTool]) }).send('Go')).text).toBe('Seen');
    expect(getRequestBodies()).toHaveLength(2);
    expect(getRequestBodies()[1]?.messages.slice(1)).toMatchObject([
      { toolCalls: [{ id: 'a' }] },
      { toolCallId: 'a', content: '{"n":1}' },
      { toolCalls: [{ id: 'b' }] },
      { toolCallId: 'b', content: '{"n":2}' },
    ]);
  });

  it("sends a call back as JSON, and never under the id of the user's message", async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      ({ messages }) =>
        createRun(
          { ...createCallChunk('t', 'look', ' '), parentMessageId: messages[0]!.id },
          createResult('t'),
        ),
      createRun(),
    ]);
    const chat = openChat();
    await chat.send('A');
    await chat.send('B');
    expect(getRequestBodies()[1]?.messages[1]).toMatchObject({
      id: 't',
      toolCalls: [{ function: { arguments: '{}' } }],
    });
  });

  it('starts no run for a server-side tool that reports no result', async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      createRun(createCallChunk('a', 'search'), createTextChunk('Found')),
    ]);
    const { messages } = await openChat({ tools: toolbox([lookTool]) }).send('Go');
    expect(getToolCalls(messages)).toMatchObject([{ status: 'unknown' }]);
    expect(getRequestBodies()).toHaveLength(1);
  });

  it('clears outcomeCode when a result arrives in a later turn', async () => {
    const chat = setUpRecorded([
      [RUN_STARTED, createCallChunk('t'), createTextChunk('a')],
      createRun(createResult('t')),
    ]).openChat();
    await getRejection(chat.send('A'));
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ outcomeCode: 'may_have_run' }]);
    await chat.send('B');
    const [call] = getToolCalls(chat.state.messages);
    expect([call?.status, call?.outcomeCode]).toEqual(['success', undefined]);
  });

  it('sends no call without a result, and none with truncated arguments', async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      [RUN_STARTED, createCallChunk('a'), createCallChunk('b', 'look', '{"n')],
      createRun(),
    ]);
    const chat = openChat();
    await getRejection(chat.send('A'));
    await chat.send('B');
    expect(getRequestBodies()[1]?.messages.slice(1, -1)).toMatchObject([
      { toolCalls: [{ id: 'a' }] },
      { toolCallId: 'a', error: expect.stringContaining('may have') },
      { role: 'assistant', content: '[No text reply]' },
    ]);
  });
});

describe('interrupts', () => {
  const approvalStep: Step = {
    type: 'approval',
    name: 'pay',
    title: 'Pay?',
    input: { n: 1 },
    output: 'ok',
  };
  const paymentScript: Script = ({ text, results }) =>
    text === 'Pay' && !results.length ? [approvalStep] : [JSON.stringify(results)];
  const waitForRequests = (chat: ReturnType<ReturnType<typeof createHarness>['openChat']>) =>
    waitUntil(chat.state$, (state) => state.requests.length && state.connection === 'idle');

  it.each([true, false])(
    'queues a message until the approval is answered (%s)',
    async (approved) => {
      const { openChat, getRequestBodies } = setUpScripted(paymentScript);
      const chat = openChat();
      const turn = chat.send('Pay');
      const [request] = (await waitForRequests(chat)).requests;
      expect(request).toMatchObject({ kind: 'approval', title: 'Pay?', input: { n: 1 } });
      const nextTurn = chat.send('Next');
      await chat.respond(request!.id, { approved });
      expect(JSON.parse((await turn).text)).toEqual([{ type: 'approval', name: 'pay', approved }]);
      await nextTurn;
      expect(getToolCalls(chat.state.messages)[0]?.status).toBe(approved ? 'success' : 'cancelled');
      const results = getRequestBodies().map(({ messages }) =>
        messages.filter(({ role }) => role === 'tool'),
      );
      expect(results.map(({ length }) => length)).toEqual([0, 0, 1]);
      expect(getRequestBodies().map(({ resume }) => resume?.length)).toEqual([
        undefined,
        1,
        undefined,
      ]);
    },
  );

  it('cancels an unanswered interrupt in the run after stop()', async () => {
    const { openChat, getRequestBodies } = setUpScripted(paymentScript);
    const chat = openChat();
    void chat.send('Pay');
    const interruptId = (await waitForRequests(chat)).requests[0]?.id;
    await chat.stop();
    await chat.send('Next');
    expect(getRequestBodies()[1]?.resume).toEqual([{ interruptId, status: 'cancelled' }]);
    expect(getRequestBodies()[1]?.messages[2]).toMatchObject({ role: 'tool' });
  });

  it('answers once after a reload', async () => {
    const storage = persist(createMemoryStore());
    const { openChat, getRequestBodies } = setUpScripted(paymentScript);
    const firstChat = openChat({ storage });
    void firstChat.send('Pay');
    const { requests } = await waitForRequests(firstChat);
    firstChat.close();
    const secondChat = openChat({ storage });
    expect((await waitForRequests(secondChat)).requests).toEqual(requests);
    for (const isAccepted of [true, false]) {
      expect(await secondChat.respond(requests[0]!.id, { approved: true })).toBe(isAccepted);
    }
    const { messages } = await waitUntil(secondChat.state$, ({ busy }) => !busy);
    expect([getToolCalls(messages)[0]?.output, getRequestBodies().length]).toEqual(['ok', 2]);
  });

  it('converts schemas to forms, and sends all answers in one run', async () => {
    const properties = { size: { enum: ['S', 'L'] }, count: { type: 'integer', title: 'Count' } };
    const { openChat, getRequestBodies } = setUpRecorded([
      [
        createInterruptEvent(
          { id: 'a', reason: 'input_required', responseSchema: { properties, required: ['size'] } },
          { id: 'b', reason: 'own' },
          { id: 'c', reason: 'confirmation', responseSchema: { type: 'boolean' } },
        ),
      ],
      createRun(createTextChunk('Thanks')),
    ]);
    const chat = openChat();
    const turn = chat.send('Hi');
    expect((await waitForRequests(chat)).requests).toMatchObject([
      {
        fields: [
          { type: 'choice', required: true },
          { type: 'number', label: 'Count' },
        ],
      },
      { fields: [{ name: 'value', type: 'text' }] },
      { kind: 'approval' },
    ]);
    await chat.respond('a', { size: 'S' });
    await chat.respond('b', { value: 'Why not' });
    await chat.respond('c', { approved: false });
    await turn;
    expect(getRequestBodies()[1]?.resume?.map((item) => item.payload)).toEqual([
      { size: 'S' },
      'Why not',
      false,
    ]);
  });

  it('resends an approval after RUN_ERROR, but not after its tool has run', async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      [
        createCallChunk('t'),
        createInterruptEvent({ id: 'p', reason: 'tool_call', toolCallId: 't' }),
      ],
      [RUN_STARTED, { type: 'RUN_ERROR', message: 'Busy' }],
      [RUN_STARTED, createResult('t'), createTextChunk('Pa')],
      createRun(createTextChunk('Paid')),
    ]);
    const chat = openChat();
    const turn = chat.send('Pay');
    await waitForRequests(chat);
    await chat.respond('p', { approved: true });
    await getRejection(turn);
    await getRejection(chat.retry());
    await chat.retry();
    expect(getRequestBodies().map(({ resume }) => resume?.length)).toEqual([
      undefined,
      1,
      1,
      undefined,
    ]);
    expect(textOf(chat.state.messages.slice(1))).toBe('Paid');
  });

  const createApprovalEvents = (toolCallId: string) => [
    createCallChunk(toolCallId),
    createInterruptEvent({ id: 'p', reason: 'tool_call', toolCallId }),
  ];

  it('cancels an approval on retry if its tool may have run', async () => {
    const { openChat, getRequestBodies } = setUpRecorded([
      createApprovalEvents('t'),
      [RUN_STARTED],
      createRun(createTextChunk('Unsure')),
    ]);
    const chat = openChat();
    const turn = chat.send('Pay');
    await waitForRequests(chat);
    await chat.respond('p', { approved: true });
    await getRejection(turn);
    await chat.retry();
    expect(getRequestBodies()[2]?.resume).toEqual([{ interruptId: 'p', status: 'cancelled' }]);
    expect(getRequestBodies()[2]?.messages.at(-1)).toMatchObject({
      toolCallId: 't',
      content: expect.stringContaining('may have taken effect'),
    });
  });

  it('distinguishes two calls whose interrupts have the same id', async () => {
    const { openChat, fetch, getRequestBodies } = setUpRecorded([
      createApprovalEvents('a'),
      [createResult('a'), ...createApprovalEvents('b')],
      createRun(),
    ]);
    const chat = openChat();
    const turn = chat.send('Pay');
    await waitForRequests(chat);
    await chat.respond('p', { approved: true });
    await waitForRequests(chat);
    fetch.refuse(503);
    await chat.respond('p', { approved: true });
    await getRejection(turn);
    await chat.retry();
    expect(getRequestBodies()[3]?.resume).toMatchObject([{ interruptId: 'p', status: 'resolved' }]);
    expect(getToolCalls(chat.state.messages)).toMatchObject([
      { id: 'a', status: 'success' },
      { id: 'b' },
    ]);
  });
});

it('sends an encrypted value back with the last message that has its id', async () => {
  const reasoningEvent = { ...createTextChunk('Hm'), type: 'REASONING_MESSAGE_CHUNK' };
  const encryptedValueEvent = {
    type: 'REASONING_ENCRYPTED_VALUE',
    subtype: 'message',
    entityId: 'm',
    encryptedValue: 'x',
  };
  const { openChat, getRequestBodies } = setUpRecorded([
    createRun(createTextChunk('Hello'), reasoningEvent, encryptedValueEvent),
    createRun(),
  ]);
  const chat = openChat();
  await chat.send('Hi');
  await chat.send('More');
  expect(getRequestBodies()[1]?.messages.filter((item) => item.encryptedValue)).toMatchObject([
    { role: 'reasoning' },
  ]);
});

it('runs a call once if its complete arguments arrive twice', async () => {
  const execute = jest.fn();
  const chunk = createCallChunk('c', 'look', '{"n":1}');
  const { openChat, getRequestBodies } = setUpRecorded([createRun(chunk, chunk), createRun()]);
  const look = defineTool({ name: 'look', description: 'Looks.', readOnly: true, execute });
  await openChat({ tools: toolbox([look]) }).send('Hi');
  expect(execute.mock.calls.map(([input]: unknown[]) => input)).toEqual([{ n: 1 }]);
  expect(getRequestBodies()[1]?.messages[1]).toMatchObject({
    toolCalls: [{ function: { arguments: '{"n":1}' } }],
  });
});

it("fails with a RUN_ERROR's message in another field", async () => {
  const { openChat } = setUpRecorded([[{ type: 'RUN_ERROR', error: { message: 'No' } }]]);
  expect((await getRejection(openChat().send('Hi'))).message).toBe('No');
});
