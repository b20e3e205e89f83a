import * as fc from 'fast-check';
import { EMPTY, catchError, concat, from, lastValueFrom, map, of, tap, timer } from 'rxjs';
import { collect, reduceToState, textOf, getToolCalls, type StreamError } from 'turnstream';
import { getRejection, createResponse, summarizeMessages, splitAt } from '../../../test/helpers';
import { initialState } from '../../agent/initial-state';
import { Reducer } from '../../state/reducer';
import { runtime, type RuntimeConversationEvent, type ServerEvent } from './index';

const agent = runtime({ endpoint: '/' });
const reduceEvents = (...events: RuntimeConversationEvent[]) =>
  lastValueFrom(from(events).pipe(reduceToState(agent)));
const createStart = (messageRef = 'm') => ({ type: 'message:start', messageRef }) as const;
const createDelta = (text: string) => ({ type: 'message:delta', delta: text }) as const;
const createToolStart = (name: string, toolCallRef?: string) =>
  ({ type: 'tool:start', name, toolCallRef }) as const;
const COMPLETE_EVENT = { type: 'message:complete' } as const;

describe('the reducer', () => {
  it.each([
    ['ab', ['a', 'tool', 'b']],
    ['abc', ['a', 'tool', 'bc']],
    ['xyz', ['tool', 'xyz']],
    [null, ['a', 'tool', 'b']],
  ])('with the final content %j, renders %j', async (content, expected) => {
    const { messages } = await reduceEvents(
      createDelta('a'),
      createToolStart('t'),
      createDelta('b'),
      { ...COMPLETE_EVENT, content },
    );
    expect(messages[0]?.parts.map((part) => ('text' in part ? part.text : part.type))).toEqual(
      expected,
    );
  });

  it.each([
    ['its ref', { toolCallRef: 'r', name: 'b' }, 2],
    ['its name', { name: 'b' }, 1],
    ['start order', {}, 0],
    ['name, where the start had no ref', { toolCallRef: 'late', name: 'b' }, 1],
  ])('matches a result by %s', async (_, selector, index) => {
    const result = { type: 'tool:result', output: 0, ...selector } as const;
    const { messages } = await reduceEvents(
      createToolStart('a'),
      createToolStart('b'),
      createToolStart('b', 'r'),
      result,
      COMPLETE_EVENT,
    );
    expect(getToolCalls(messages).findIndex(({ output }) => output === 0)).toBe(index);
  });

  it('matches a result by name when another call has an empty ref', async () => {
    const result = { type: 'tool:result', name: 'b', output: 0 } as const;
    const { messages } = await reduceEvents(
      createToolStart('a', ''),
      createToolStart('b'),
      result,
      COMPLETE_EVENT,
    );
    expect(getToolCalls(messages).map(({ status }) => status)).toEqual(['unknown', 'success']);
  });

  it("adds an unknown call's error separately from the running call", async () => {
    const failed = { type: 'tool:error', toolCallRef: 'other', code: 'boom' } as const;
    const { messages } = await reduceEvents(createToolStart('a', 'r'), failed, COMPLETE_EVENT);
    expect(getToolCalls(messages)).toMatchObject([
      { id: 'r', status: 'unknown' },
      { id: 'other', status: 'error', error: 'The tool failed: boom.' },
    ]);
  });

  it('stores usage, references, files, artifacts and modules without duplicates', async () => {
    const [reference, artifact] = [{ url: 'https://a.test', title: 'A' }, { artifactRef: 'x' }];
    const { messages, extra } = await reduceEvents(
      createToolStart('search'),
      { type: 'tool:result', references: [reference] },
      { type: 'artifact:created', artifact },
      createStart(),
      {
        ...COMPLETE_EVENT,
        usage: { inputTokens: 1, cost: 2 },
        references: [{ title: 'A', url: 'https://a.test' }],
        files: [{ fileRef: 'f', name: 'f.txt' }],
        artifacts: [{ ...artifact, title: 'Final' }],
        outputModules: [{ type: 'chart' }],
      },
    );
    expect(messages).toMatchObject([
      {
        usage: { inputTokens: 1 },
        metadata: { usage: { cost: 2 } },
        parts: [
          { type: 'tool', status: 'success' },
          { type: 'source', ...reference },
          { name: 'artifact', data: { title: 'Final' } },
          { type: 'file', id: 'f' },
          { name: 'output-module', data: { type: 'chart' } },
        ],
      },
    ]);
    expect(extra).toMatchObject({
      artifacts: [{ title: 'Final' }],
      outputModules: [{ type: 'chart' }],
    });
  });

  it('identifies a reference or an artifact without a ref by all its fields, in any order', async () => {
    const { messages, extra } = await reduceEvents(createStart(), {
      ...COMPLETE_EVENT,
      references: [
        { url: 'https://a.test', location: { page: 1, line: 5 } },
        { url: 'https://a.test', location: { page: 2, line: 5 } },
        { url: 'https://a.test', location: { line: 5, page: 2 } },
      ],
      artifacts: [
        { title: 'A', url: '/a' },
        { url: '/a', title: 'A' },
      ],
    });
    expect(messages[0]?.parts).toMatchObject([
      { native: { location: { page: 1 } } },
      { native: { location: { page: 2 } } },
      { name: 'artifact' },
    ]);
    expect(extra.artifacts).toHaveLength(1);
  });

  it('copies the artifacts once for each published state', () => {
    const draft = new Reducer(initialState(agent));
    const addArtifact = (artifactRef: string) => {
      agent.definition.reduce({ type: 'artifact:created', artifact: { artifactRef } }, draft);
      return draft.peekExtra('artifacts');
    };
    expect(addArtifact('a')).toBe(addArtifact('b'));
    const { extra } = draft.snapshot();
    expect([addArtifact('c').length, extra.artifacts.length]).toEqual([3, 2]);
  });

  it('exposes progress until the turn ends', async () => {
    const status = { type: 'runtime:status', status: 'Searching' } as const;
    expect((await reduceEvents(createStart(), status)).extra.progress).toBe('Searching');
    expect((await reduceEvents(createStart(), status, COMPLETE_EVENT)).extra.progress).toBeNull();
  });

  it('converts question fields with both primitive and labelled options', async () => {
    const fields = [
      { name: 'when', type: 'date', label: null },
      { name: 'size', type: 'choice', options: ['S', { value: 2, label: 'Two' }] },
    ];
    const requestSnapshots: unknown[] = [];
    const interaction = { interactionRef: 'i', fields };
    await lastValueFrom(
      concat(
        of({ type: 'interaction:requested', interaction } as const),
        timer(0).pipe(map(() => COMPLETE_EVENT)),
      ).pipe(
        (events$) => concat(events$, timer(0).pipe(map(() => COMPLETE_EVENT))),
        reduceToState(agent),
        tap(({ requests }) => requestSnapshots.push(requests)),
      ),
    );
    const options = [
      { value: 'S', label: 'S' },
      { value: 2, label: 'Two' },
    ];
    const expectedFields = [
      { name: 'when', type: 'text' },
      { name: 'size', type: 'choice', options },
    ];
    expect(requestSnapshots[0]).toEqual([
      { kind: 'question', id: 'i', fields: expectedFields, native: interaction },
    ]);
    expect(requestSnapshots.at(-1)).toEqual([]);
  });

  it("keeps an earlier turn's reply when the server reuses its ref", async () => {
    const messages = [
      { messageRef: 'm', role: 'assistant', content: 'Old' },
      { messageRef: 'u', role: 'user', content: 'More' },
    ];
    const state = await reduceEvents(
      { type: 'history:loaded', history: { messages } },
      createStart(),
      createDelta('New'),
      COMPLETE_EVENT,
    );
    expect(state.messages.map((message) => textOf(message))).toEqual(['Old', 'More', 'New']);
  });

  it("fails with the agent's code, message and retryable flag", async () => {
    const errorEvent = {
      type: 'error',
      code: 'quota',
      message: 'Spent',
      retryable: false,
    } as const;
    expect(await getRejection(lastValueFrom(of(errorEvent).pipe(collect(agent))))).toMatchObject({
      code: 'agent_error',
      serverCode: 'quota',
      message: 'Spent',
      retryable: false,
    });
  });
});

describe('arbitrary streams', () => {
  const ref = fc.constantFrom('a', 'b', '__proto__', 'constructor');
  const items = fc.array(fc.dictionary(fc.constantFrom('title', 'artifactRef', '__proto__'), ref), {
    maxLength: 2,
  });
  const createEventArbitrary = <Type extends ServerEvent['type']>(
    type: Type,
    fields: Record<string, fc.Arbitrary<unknown>>,
  ) => fc.record({ type: fc.constant(type), ...fields });
  const midTurnEvent = fc.oneof(
    createEventArbitrary('message:delta', { delta: fc.string({ unit: 'grapheme' }) }),
    createEventArbitrary('tool:start', { name: ref, toolCallRef: fc.option(ref) }),
    createEventArbitrary('tool:result', { toolCallRef: fc.option(ref), references: items }),
    createEventArbitrary('tool:error', { name: fc.option(ref) }),
    createEventArbitrary('interaction:requested', {
      interaction: fc.record({ interactionRef: ref }),
    }),
    createEventArbitrary('interaction:resolved', { interactionRef: ref }),
    createEventArbitrary('approval:requested', { approvalRef: ref, toolCallRef: fc.option(ref) }),
    createEventArbitrary('approval:resolved', {
      approvalRef: ref,
      decision: fc.constantFrom('approved', 'denied', 1),
    }),
    createEventArbitrary('artifact:created', {
      artifact: fc.record({ artifactRef: fc.option(ref) }),
    }),
    createEventArbitrary('runtime:status', { status: ref }),
  );
  const validEvent = fc.oneof(
    { arbitrary: midTurnEvent, weight: 8 },
    createEventArbitrary('message:start', { messageRef: ref }),
    createEventArbitrary('message:complete', {
      content: fc.option(ref),
      artifacts: items,
      files: items,
    }),
    createEventArbitrary('error', { message: fc.option(ref) }),
  );
  const corruptedEvent = fc
    .tuple(validEvent, fc.nat(), fc.jsonValue({ maxDepth: 2 }))
    .map(([event, keyIndex, value]) => {
      const keys = [...Object.keys(event), '__proto__', 'usage', 'outputModules'];
      return { ...event, [keys[keyIndex % keys.length]!]: value };
    });

  async function streamEvents(events: unknown[], splitOffsets: number[] = []) {
    const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
    const streamingAgent = runtime({
      endpoint: '/',
      policy: { capabilities: { interactions: true, approvals: true } },
      fetch: async () => createResponse(splitAt(body, splitOffsets), 'text/event-stream'),
    });
    let error: StreamError | undefined;
    const state = await lastValueFrom(
      streamingAgent.streamMessage({ conversationRef: 'c', content: '' }).pipe(
        reduceToState(streamingAgent),
        catchError((thrown: StreamError) => ((error = thrown), EMPTY)),
      ),
    );
    return { state, error };
  }

  it('ends with nothing pending, and fails only with a protocol or connection error', () =>
    fc.assert(
      fc.property(
        fc.array(fc.oneof({ arbitrary: validEvent, weight: 8 }, corruptedEvent), {
          maxLength: 25,
          size: 'max',
        }),
        async (events) => {
          const { state, error } = await streamEvents(events);
          if (error) expect(error.message).toMatch(/^The (server's|connection ended)/);
          expect(state).toMatchObject({ busy: false, requests: [] });
          expect(summarizeMessages(state.messages).join()).not.toContain('assistant streaming');
          for (const { status } of getToolCalls(state.messages)) {
            expect(['success', 'error', 'cancelled', 'unknown']).toContain(status);
          }
          expect(Object.keys(Object.prototype)).toEqual([]);
        },
      ),
      { seed: 4, numRuns: 400 },
    ));

  it('keeps every delta once and in order, for any interleaved events and byte splits', () =>
    fc.assert(
      fc.property(
        fc.array(midTurnEvent, { size: 'medium' }),
        fc.array(fc.nat()),
        async (events, splitOffsets) => {
          const { state, error } = await streamEvents(
            [createStart(), ...events, COMPLETE_EVENT],
            splitOffsets,
          );
          const texts = state.messages.flatMap(({ parts }) =>
            parts.map((part) => ('text' in part ? part.text : '')),
          );
          const deltas = events.map((event) => ('delta' in event ? event.delta : ''));
          expect([error, texts.join('')]).toEqual([undefined, deltas.join('')]);
        },
      ),
      { seed: 4, numRuns: 100 },
    ));
});
