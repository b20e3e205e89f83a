import { NEVER, ReplaySubject, concat, lastValueFrom, toArray } from 'rxjs';
import {
  defineTool,
  persist,
  reconnect,
  textOf,
  getToolCalls,
  toolbox,
  type ToolPart,
} from 'turnstream';
import { type Script, type Step } from 'turnstream/testing';
import {
  getRejection,
  createMemoryStore,
  summarizeMessages,
  waitUntil,
} from '../../../test/helpers';
import {
  USER_INPUT,
  createTextChunks,
  type PostedBody,
  DONE,
  FAST_RECONNECT,
  collectReply,
  createCallChunk,
  setUpRecorded,
  setUpScripted,
} from '../../../test/ai-sdk-fixtures';
import { fromUiMessages } from './from-wire';
import { toUiMessages } from './to-wire';

describe('stream termination', () => {
  it.each([
    ['only finish', [...createTextChunks('a'), { type: 'finish' }]],
    ['only [DONE]', [...createTextChunks('a'), DONE]],
    [
      'data after finish',
      [...createTextChunks('a'), { type: 'finish' }, { type: 'data-x', data: 1 }],
    ],
  ])('completes on %s', async (_name, chunks) => {
    expect((await collectReply(chunks)).text).toBe('a');
  });

  it.each([
    ['stream_interrupted', [...createTextChunks('a')]],
    ['stream_interrupted', [{ type: 'finish' }, { type: 'start' }, ...createTextChunks('a')]],
    ['agent_error', [...createTextChunks('a'), { type: 'error' }, { type: 'finish' }, DONE]],
    ['agent_error', [...createTextChunks('a'), { type: 'finish', finishReason: 'error' }, DONE]],
    ['aborted', [...createTextChunks('a'), { type: 'abort' }, DONE]],
    ['protocol_error', [...createTextChunks('a'), { type: 'text-delta', id: '0' }]],
  ])('fails with %s and keeps the text (%#)', async (code, chunks) => {
    expect(await getRejection(collectReply(chunks))).toMatchObject({
      code,
      partial: { text: 'a' },
    });
  });

  it('reads merged streams past their first finish, and reports the finish reason', async () => {
    const finishChunk = { type: 'finish', finishReason: 'length' };
    const reply = await collectReply([
      ...createTextChunks('a'),
      { type: 'finish' },
      ...createTextChunks('b'),
      finishChunk,
      DONE,
    ]);
    expect([reply.text, reply.extra.finishReason]).toEqual(['ab', 'length']);
  });

  it('replaces an empty reply in the next request', async () => {
    const { openChat, getPostBodies } = setUpRecorded([
      [{ type: 'start' }, { type: 'start-step' }, DONE],
      [DONE],
    ]);
    const chat = openChat();
    expect((await chat.send('A')).text).toBe('');
    await chat.send('B');
    expect(getPostBodies()[1]!.messages).toMatchObject([
      { role: 'user' },
      { role: 'assistant', parts: [{ text: '[No text reply]' }] },
      { role: 'user' },
    ]);
  });
});

describe('parts', () => {
  it('distinguishes parts, calls and replies with reused ids', async () => {
    const output = { type: 'tool-output-available', toolCallId: 't', output: 1 };
    const createStep = (delta: string) => [
      ...createTextChunks(delta),
      createCallChunk('t'),
      output,
    ];
    const start = { type: 'start', messageId: 'm' };
    const chat = setUpRecorded([
      [start, ...createStep('a'), ...createStep('b'), DONE],
      [start, ...createTextChunks('c'), DONE],
    ]).openChat();
    await chat.send('1');
    await chat.send('2');
    expect(chat.state.messages.map((message) => textOf(message))).toEqual([
      '1',
      'a\n\nb',
      '2',
      'c',
    ]);
    expect(getToolCalls(chat.state.messages)).toHaveLength(2);
  });

  it('replaces data by name and id, and does not store transient data', async () => {
    const { messages } = await collectReply([
      { type: 'data-a', id: '1', data: 1 },
      { type: 'data-b', id: '1', data: 2 },
      { type: 'data-a', id: '1', data: 3 },
      { type: 'data-a', data: 4 },
      { type: 'data-a', data: 5 },
      { type: 'data-a', data: 6, transient: true },
      { type: 'newer-chunk' },
      DONE,
    ]);
    expect(messages[0]?.parts).toMatchObject([3, 2, 4, 5].map((data) => ({ data })));
  });

  it('discards only the current step at reset-step', async () => {
    const step = { type: 'start-step' };
    const reset = { type: 'reset-step' };
    const reply = await collectReply([
      step,
      ...createTextChunks('a'),
      step,
      ...createTextChunks('x'),
      reset,
      ...createTextChunks('b'),
      DONE,
    ]);
    expect(reply.text).toBe('a\n\nb');
  });

  it('records a still-running tool on its own step when streams are merged', async () => {
    const step = { type: 'start-step' };
    const createRunningToolChunk = (toolCallId: string) => ({
      type: 'finish-step',
      runningToolResults: [{ toolCallId }],
    });
    const createLateToolChunk = (id: string) => ({ type: 'finish-step', lateToolCallIds: [id] });
    const { messages } = await collectReply([
      ...[step, createCallChunk('a'), step, createCallChunk('b')],
      ...[
        createRunningToolChunk('a'),
        createRunningToolChunk('b'),
        createLateToolChunk('a'),
        createLateToolChunk('b'),
        DONE,
      ],
    ]);
    expect(toUiMessages(messages)[0]?.parts.filter(({ type }) => type === 'step-start')).toEqual([
      { type: 'step-start', runningToolResults: [{ toolCallId: 'a' }] },
      {
        type: 'step-start',
        runningToolResults: [{ toolCallId: 'b' }],
        lateToolCallIds: ['a', 'b'],
      },
    ]);
  });

  it('omits a stored call whose arguments were truncated', () => {
    const textPart = { type: 'text', text: 'Paying.' };
    const truncatedCall = {
      type: 'tool-pay',
      toolCallId: 't',
      state: 'input-streaming',
      input: { sum: 1 },
    };
    const history = fromUiMessages([
      { id: 'a', role: 'assistant', parts: [textPart, truncatedCall] },
    ]);
    expect(toUiMessages(history)[0]?.parts).toEqual([textPart]);
  });

  it('round-trips stored messages unchanged', () => {
    const providerMetadata = { anthropic: { signature: 's' } };
    const parts = [
      { type: 'step-start' },
      { type: 'reasoning', text: 'Hm', providerMetadata },
      { type: 'source-document', sourceId: 's', mediaType: 'text/plain', title: 'T' },
      { type: 'custom', kind: 'a.b' },
      {
        type: 'dynamic-tool',
        toolName: 'pay',
        toolCallId: 't',
        state: 'output-denied',
        input: {},
        approval: { id: 'p', approved: false, signature: 'z' },
      },
    ];
    const stored = [{ id: 'a', role: 'assistant', parts, metadata: { n: 1 } }] as const;
    expect(toUiMessages(fromUiMessages(stored))).toEqual(stored);
  });
});

describe('requests', () => {
  it('posts files, custom fields and the id of the message to regenerate', async () => {
    const { openChat, getPostBodies } = setUpScripted(({ files }) => [files.join()], {
      body: { a: 1, b: 1 },
    });
    const chat = openChat();
    const files = [new File(['x'], 'x.txt', { type: 'text/plain' })];
    expect((await chat.send({ text: 'A', files }, { body: { b: 2 } })).text).toBe('x.txt');
    expect(getPostBodies()[0]).toMatchObject({ id: 'c', a: 1, b: 2, trigger: 'submit-message' });
    const messageId = chat.state.messages[0]!.id;
    await chat.regenerate(messageId);
    expect(getPostBodies()[1]).toMatchObject({
      trigger: 'regenerate-message',
      messageId,
      messages: [{}],
    });
    await chat.edit(messageId, { parts: [{ type: 'file', mediaType: 'a/b', url: 'https://x' }] });
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: ',
      'assistant complete: a/b',
    ]);
  });

  it('clears outcomeCode when the server later denies the call', async () => {
    const chat = setUpRecorded([
      [createCallChunk('t')],
      [{ type: 'tool-output-denied', toolCallId: 't' }, DONE],
    ]).openChat();
    await getRejection(chat.send('A'));
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ outcomeCode: 'may_have_run' }]);
    await chat.send('B');
    const [call] = getToolCalls(chat.state.messages);
    expect([call?.status, call?.outcomeCode]).toEqual(['cancelled', undefined]);
  });

  it('posts the return value of prepareBody', async () => {
    const { openChat, getPostBodies } = setUpRecorded([[DONE]], {
      prepareBody: ({ id }) => ({ chat: id }),
    });
    await openChat().send('Hi');
    expect(getPostBodies()).toEqual([{ chat: 'c' }]);
  });

  it('continues once with the results of two client tools', async () => {
    const calls: Step[] = [1, 2].map((n) => ({ type: 'call', name: 'double', input: { n } }));
    const { openChat, getPostBodies } = setUpScripted(
      ({ results, tools }) =>
        results.length
          ? [...tools, results.map((state) => state.type === 'call' && state.output).join()]
          : calls,
      { prepareBody: (body, tools) => ({ ...body, tools }) },
    );
    const doubleTool = defineTool<{ n: number }>({
      name: 'double',
      description: 'Doubles.',
      readOnly: true,
      execute: ({ n }) => n * 2,
    });
    const chat = openChat({ tools: toolbox([doubleTool]) });
    expect((await chat.send('Go')).text).toBe('double2,4');
    expect(getPostBodies().map(({ messageId }) => messageId)).toEqual([
      undefined,
      chat.state.messages[1]!.id,
    ]);
  });
});

describe('approvals', () => {
  const approvalStep: Step = { type: 'approval', name: 'pay', title: 'Pay?', output: 'paid' };
  const paymentScript: Script = ({ text, results }) =>
    text === 'Pay' && !results.length ? [approvalStep] : [results.length ? 'Decided' : 'Other'];
  const getCallState = (post: PostedBody | undefined) =>
    post?.messages[1]!.parts.find((part) => part.state)?.['state'];

  it.each([
    [true, 'success', 'output-available'],
    [false, 'cancelled', 'output-denied'],
  ])(
    'queues a message until the approval is answered (%s)',
    async (approved, status, expectedFinalState) => {
      const { openChat, getPostBodies } = setUpScripted(paymentScript);
      const chat = openChat();
      const turn = chat.send('Pay');
      const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
      const nextTurn = chat.send('Next');
      expect(chat.state.messages.at(-1)?.status).toBe('queued');
      await chat.respond(requests[0]!.id, { approved });
      expect([(await turn).text, (await nextTurn).text]).toEqual(['Decided', 'Other']);
      expect(getToolCalls(chat.state.messages)).toMatchObject([{ status }]);
      expect(getPostBodies().slice(1).map(getCallState)).toEqual([
        'approval-responded',
        expectedFinalState,
      ]);
    },
  );

  it('accepts an answer before the stream has ended', async () => {
    const steps$ = new ReplaySubject<Step>();
    const chat = setUpScripted(({ results }) => (results.length ? ['Decided'] : steps$)).openChat();
    const turn = chat.send('Pay');
    steps$.next(approvalStep);
    const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
    await chat.respond(requests[0]!.id, { approved: true });
    steps$.complete();
    expect(getToolCalls((await turn).messages)).toMatchObject([{ status: 'success' }]);
  });

  it('sends an error result when the user stops without answering', async () => {
    const { openChat, getPostBodies } = setUpScripted(paymentScript);
    const chat = openChat();
    void chat.send('Pay');
    await waitUntil(chat.state$, (state) => state.requests.length && state.connection === 'idle');
    await chat.stop();
    await chat.send('Next');
    expect(getPostBodies()[1]!.messages[1]!.parts[1]).toMatchObject({ state: 'output-error' });
    expect(getPostBodies()[1]!.messages[1]!.parts[1]).not.toHaveProperty('approval');
  });

  it('shows the same request after a reload, and answers it once', async () => {
    const { openChat, getPostBodies } = setUpScripted(paymentScript);
    const storage = persist(createMemoryStore());
    const originalChat = openChat({ storage });
    void originalChat.send('Pay');
    const { requests } = await waitUntil(
      originalChat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    originalChat.close();
    const chat = openChat({ storage });
    expect((await waitUntil(chat.state$, (state) => state.requests.length)).requests).toEqual(
      requests,
    );
    const approve = () => chat.respond(requests[0]!.id, { approved: true });
    expect(await Promise.all([approve(), approve()])).toEqual([true, false]);
    await waitUntil(chat.state$, ({ busy }) => !busy);
    expect(getToolCalls(chat.state.messages)).toMatchObject([
      { status: 'success', output: 'paid' },
    ]);
    expect(getPostBodies()).toHaveLength(2);
  });

  it.each([false, true])(
    'reopens a pending approval from the initial history (resume: %s)',
    async (resume) => {
      const { openChat, getPostBodies } = setUpScripted(paymentScript, { resume });
      const approval = { id: 'p', signature: 'z', requestReason: 'It costs.' };
      const callPart = {
        type: 'tool-pay',
        toolCallId: 't',
        state: 'approval-requested',
        input: {},
        approval,
      };
      const userPart = { type: 'text', text: 'Pay' };
      const chat = openChat({
        messages: fromUiMessages([
          { id: 'u', role: 'user', parts: [userPart] },
          { id: 'a', role: 'assistant', parts: [callPart] },
        ]),
      });
      const { requests } = await waitUntil(chat.state$, (state) => state.requests.length);
      expect(requests).toMatchObject([{ id: 'p', toolName: 'pay', description: 'It costs.' }]);
      await chat.respond('p', { approved: true });
      await waitUntil(chat.state$, ({ busy }) => !busy);
      expect(getPostBodies()[0]!.messages[1]!.parts).toEqual([
        { ...callPart, state: 'approval-responded', approval: { ...approval, approved: true } },
      ]);
      expect(summarizeMessages(chat.state.messages)).toEqual([
        'user complete: Pay',
        'assistant complete: Decided',
      ]);
      expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'success' }]);
      chat.refresh();
      expect(chat.state.requests).toEqual([]);
    },
  );

  it.each([
    [true, { status: 'success', output: 'paid' }],
    [false, { status: 'cancelled', error: 'The user declined.' }],
  ])('resends an answer (%s) that got a 503 before a reload', async (approved, expectedOutcome) => {
    const { openChat, getPostBodies, server } = setUpScripted(paymentScript);
    const storage = persist(createMemoryStore());
    const originalChat = openChat({ storage });
    const turn = originalChat.send('Pay');
    const { requests } = await waitUntil(
      originalChat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    server.refuse(503);
    await originalChat.respond(requests[0]!.id, { approved });
    await getRejection(turn);
    originalChat.close();

    const chat = openChat({ storage });
    await waitUntil(chat.state$, ({ messages }) => messages.length);
    expect((await chat.retry())?.text).toBe('Decided');
    expect(getCallState(getPostBodies()[2])).toBe('approval-responded');
    const [{ status, output, error }] = getToolCalls(chat.state.messages) as [ToolPart];
    expect({ status, output, error }).toEqual(expectedOutcome);
  });

  it('does not approve again after a reload when the tool is known to have started', async () => {
    const { openChat, getPostBodies } = setUpRecorded([
      [
        createCallChunk('t'),
        { type: 'tool-approval-request', toolCallId: 't', approvalId: 'p' },
        DONE,
      ],
      [{ type: 'tool-output-available', toolCallId: 't', output: 1, preliminary: true }],
      [...createTextChunks('Unsure'), DONE],
    ]);
    const originalChat = openChat();
    const turn = originalChat.send('Pay');
    await waitUntil(
      originalChat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    await originalChat.respond('p', { approved: true });
    await getRejection(turn);
    await openChat({ messages: originalChat.state.messages }).retry();
    expect(getCallState(getPostBodies()[2])).toBe('output-error');
  });

  it.each([
    ['a rejected request', 'cancelled', 'approval-responded', 429],
    ['a gateway timeout', 'unknown', 'output-error', 504],
    ['a disconnect', 'unknown', 'output-error', undefined],
  ])(
    'approves again after %s only if the tool cannot have run',
    async (_, status, expectedState, httpStatus) => {
      for (const shouldReload of [false, true]) {
        const { openChat, getPostBodies, server } = setUpRecorded([
          [
            createCallChunk('t'),
            { type: 'tool-approval-request', toolCallId: 't', approvalId: 'p' },
            DONE,
          ],
          ...(httpStatus ? [] : [[{ type: 'start' }]]),
          [...createTextChunks('Over'), DONE],
        ]);
        const originalChat = openChat({ reconnect: false });
        const turn = originalChat.send('Pay');
        await waitUntil(
          originalChat.state$,
          (state) => state.requests[0] && state.connection === 'idle',
        );
        if (httpStatus) server.refuse(httpStatus);
        await originalChat.respond('p', { approved: true });
        await getRejection(turn);
        expect(getToolCalls(originalChat.state.messages)).toMatchObject([{ status }]);
        const chat = shouldReload
          ? openChat({ messages: originalChat.state.messages })
          : originalChat;
        expect((await chat.retry())?.text).toBe('Over');
        expect(getCallState(getPostBodies()[2])).toBe(expectedState);
      }
    },
  );

  it('does not approve a third time after a 503 and then a 504', async () => {
    const { openChat, getPostBodies, server } = setUpScripted(paymentScript);
    const chat = openChat();
    const turn = chat.send('Pay');
    const { requests } = await waitUntil(
      chat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    server.refuse(503);
    await chat.respond(requests[0]!.id, { approved: true });
    await getRejection(turn);
    server.refuse(504);
    await getRejection(chat.retry());
    await chat.retry();
    expect(getPostBodies().slice(1).map(getCallState)).toEqual([
      'approval-responded',
      'approval-responded',
      'output-error',
    ]);
    expect(getToolCalls(chat.state.messages)[0]?.status).toBe('unknown');
  });

  it('ends the call when the retry of a rejected approval request is interrupted', async () => {
    const { openChat, getPostBodies, server } = setUpRecorded([
      [
        createCallChunk('t'),
        { type: 'tool-approval-request', toolCallId: 't', approvalId: 'p' },
        DONE,
      ],
      [{ type: 'start' }],
      [...createTextChunks('Unsure'), DONE],
    ]);
    const chat = openChat();
    const turn = chat.send('Pay');
    await waitUntil(chat.state$, (state) => state.requests[0] && state.connection === 'idle');
    server.refuse(503);
    await chat.respond('p', { approved: true });
    await getRejection(turn);
    await getRejection(chat.retry());
    expect(chat.state.messages[1]).toMatchObject({
      status: 'interrupted',
      parts: [{ status: 'unknown' }],
    });
    await chat.retry();
    expect(getCallState(getPostBodies()[3])).toBe('output-error');
  });

  it('sends an approval on retry if token() threw before it was sent', async () => {
    const token = jest.fn(() => 'secret');
    const chat = setUpScripted(paymentScript, { token }).openChat();
    const turn = chat.send('Pay');
    const { requests } = await waitUntil(
      chat.state$,
      (state) => state.requests[0] && state.connection === 'idle',
    );
    token.mockImplementationOnce(() => {
      throw new Error('Signed out.');
    });
    await chat.respond(requests[0]!.id, { approved: true });
    await getRejection(turn);
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'cancelled' }]);
    await chat.retry();
    expect(getToolCalls(chat.state.messages)).toMatchObject([{ status: 'success' }]);
  });

  it('does not approve again when it retries after the tool has run', async () => {
    const { openChat, getPostBodies } = setUpRecorded([
      [
        createCallChunk('t'),
        { type: 'tool-approval-request', toolCallId: 't', approvalId: 'p' },
        DONE,
      ],
      [{ type: 'tool-output-available', toolCallId: 't', output: 1 }, ...createTextChunks('Pa')],
      [...createTextChunks('Paid'), DONE],
    ]);
    const chat = openChat();
    const turn = chat.send('Pay');
    await waitUntil(chat.state$, (state) => state.requests.length);
    await chat.respond('p', { approved: true });
    expect((await getRejection(turn)).code).toBe('stream_interrupted');
    expect((await chat.retry())?.text).toBe('Paid');
    expect(getCallState(getPostBodies()[2])).toBe('output-available');
  });
});

describe('resume', () => {
  const start = { type: 'start', messageId: 'a2' };
  const completeChunks = [start, ...createTextChunks('Hel'), ...createTextChunks('lo', '1'), DONE];
  const truncatedChunks = completeChunks.slice(0, 3);

  it('sends no resume request unless the resume option is set', async () => {
    const { openChat, server } = setUpRecorded([truncatedChunks, completeChunks]);
    expect((await getRejection(openChat().send('Hi'))).code).toBe('stream_interrupted');
    expect(server.requests).toHaveLength(1);
  });

  it('emits restarted before the replay, and never posts twice', async () => {
    const { agent, server } = setUpRecorded(
      [truncatedChunks, truncatedChunks.slice(0, 1), completeChunks],
      { resume: true },
    );
    const events$ = agent
      .turn({ ...USER_INPUT, id: 'a/é' })
      .pipe(reconnect(FAST_RECONNECT), toArray());
    const types = (await lastValueFrom(events$)).map(({ type }) => type);
    expect(types.slice(2, 5)).toEqual(['text-delta', 'restarted', 'start']);
    expect(server.requests.map(({ method, url }) => method + url.pathname)).toEqual([
      'POST/chat',
      'GET/chat/a%2F%C3%A9/stream',
      'GET/chat/a%2F%C3%A9/stream',
    ]);
  });

  it('preserves the history and adds the reply once', async () => {
    const chat = setUpRecorded([[], truncatedChunks, completeChunks], { resume: true }).openChat({
      messages: [{ role: 'assistant', content: 'Earlier' }],
    });
    const [earlierMessage] = chat.state.messages;
    await chat.send('Hi');
    expect(chat.state.messages[0]).toBe(earlierMessage);
    expect(summarizeMessages(chat.state.messages).slice(1)).toEqual([
      'user complete: Hi',
      'assistant complete: Hello',
    ]);
  });

  it.each([
    ['no run is active', [[]]],
    ['the replay is also truncated', [[start], []]],
    [
      'another run is replayed',
      [[{ type: 'start', messageId: 'b' }, ...createTextChunks('No'), DONE]],
    ],
  ])('keeps the text and reports stream_interrupted when %s', async (_name, replays) => {
    const chat = setUpRecorded([[], truncatedChunks, ...replays], { resume: true }).openChat();
    expect((await getRejection(chat.send('Hi'))).code).toBe('stream_interrupted');
    expect(summarizeMessages(chat.state.messages)[1]).toBe('assistant interrupted: Hel');
  });

  it('resumes a reply after a reload, without duplicating stored text', async () => {
    const steps$ = new ReplaySubject<string>();
    const { openChat } = setUpScripted(() => steps$, { resume: true });
    const storage = persist(createMemoryStore());
    const originalChat = openChat({ storage });
    void originalChat.send('Hi');
    void originalChat.send('Queued');
    steps$.next('Hel');
    await waitUntil(originalChat.state$, ({ messages }) => textOf(messages).includes('Hel'));
    originalChat.close();
    const chat = openChat({ storage });
    await waitUntil(chat.state$, ({ connection }) => connection === 'live');
    steps$.next('lo');
    steps$.complete();
    await waitUntil(chat.state$, ({ connection }) => connection === 'idle');
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'user complete: Hi',
      'assistant complete: Hello',
      'user failed: Queued',
    ]);
  });

  it.each([
    ['keeps the stored text if the replay ends before it', [truncatedChunks], 'interrupted: Hell'],
    ['requests a truncated replay again', [truncatedChunks, completeChunks], 'complete: Hello'],
  ])('after a reload, %s', async (_name, replays, expected) => {
    const parts = [{ type: 'text', text: 'Hell' }] as const;
    const chat = setUpRecorded(replays, { resume: true }).openChat({
      messages: [{ id: 'a2', role: 'assistant', status: 'interrupted', parts }],
    });
    const texts = new Set<string>();
    chat.state$.subscribe(({ messages }) => texts.add(textOf(messages)));
    await waitUntil(chat.state$, ({ connection }) => connection === 'connecting');
    await waitUntil(chat.state$, ({ connection }) => /idle|error/.test(connection));
    expect(summarizeMessages(chat.state.messages)).toEqual([`assistant ${expected}`]);
    expect(texts).not.toContain('Hel');
  });

  it('keeps the earlier rounds of a reply whose latest round is replayed', async () => {
    const output = { type: 'tool-output-available', toolCallId: 't', output: 1 };
    const firstRun = [
      start,
      ...createTextChunks('Wait.'),
      createCallChunk('t'),
      { type: 'tool-approval-request', toolCallId: 't', approvalId: 'p' },
      DONE,
    ];
    const secondRun = [start, output, ...createTextChunks('Paid.'), DONE];
    const { openChat } = setUpRecorded([[], firstRun, secondRun.slice(0, 4), [], secondRun], {
      resume: true,
    });
    const originalChat = openChat();
    const turn = originalChat.send('Pay');
    await waitUntil(originalChat.state$, (state) => state.requests.length);
    await originalChat.respond('p', { approved: true });
    await getRejection(turn);
    const chat = openChat({ messages: JSON.parse(JSON.stringify(originalChat.state.messages)) });
    const { messages } = await waitUntil(
      chat.state$,
      (state) => state.messages[1]?.status === 'complete',
    );
    expect(summarizeMessages(messages)).toEqual([
      'user complete: Pay',
      'assistant complete: Wait.\n\nPaid.',
    ]);
    expect(getToolCalls(messages)).toMatchObject([{ status: 'success' }]);
  });

  it('keeps a stopped reply when the stream resumed on open belongs to another reply', async () => {
    const parts = [{ type: 'text', text: 'Old' }] as const;
    const chat = setUpRecorded([completeChunks], { resume: true }).openChat({
      messages: [{ id: 'a1', role: 'assistant', status: 'stopped', parts }],
    });
    await waitUntil(chat.state$, ({ messages, busy }) => messages[1] && !busy);
    expect(summarizeMessages(chat.state.messages)).toEqual([
      'assistant stopped: Old',
      'assistant complete: Hello',
    ]);
  });

  it('stops a resumed run on the server', async () => {
    const { openChat, server } = setUpScripted(() => concat(['Hel'], NEVER), {
      resume: true,
      stopOnServer: true,
    });
    const originalChat = openChat();
    void originalChat.send('Hi');
    await waitUntil(originalChat.state$, ({ messages }) => messages[1]);
    originalChat.close();
    const chat = openChat();
    await waitUntil(chat.state$, ({ messages }) => textOf(messages) === 'Hel');
    await chat.stop();
    expect([summarizeMessages(chat.state.messages), chat.state.error]).toEqual([
      ['assistant stopped: Hel'],
      null,
    ]);
    expect((await server('/chat/c/stream')).status).toBe(204);
  });
});
