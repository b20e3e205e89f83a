import { expectTypeOf } from 'expect-type';
import * as fc from 'fast-check';
import {
  from,
  lastValueFrom,
  of,
  concatMap,
  toArray,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import {
  agentError,
  collect,
  collectObject,
  defineAgent,
  selectPartialObject,
  selectTextDeltas,
  selectToolCalls,
  throwOnAgentError,
  type Draft,
  type StreamError,
  type ToolPart,
} from 'turnstream';
import { z } from 'zod';

/** A user-defined protocol whose events carry their `Draft` calls. */
interface EditEvent {
  readonly type: string;
  readonly apply: (draft: Draft) => void;
}

const agent = defineAgent<EditEvent>({
  history: 'client',
  run: () => of(),
  reduce: (event, draft) => event.apply(draft),
});

const createEvent = (apply: EditEvent['apply'], type = 'edit'): EditEvent => ({ type, apply });
const appendText = (delta: string, id?: string) =>
  createEvent((draft) => draft.append('text', delta, undefined, id));
const closeText = (id: string) => createEvent((draft) => draft.closeText(undefined, id));
const setText = (text: string) =>
  createEvent((draft) => draft.updateMessage({ parts: [{ type: 'text', text }] }));
const startCall = (id: string) =>
  createEvent((draft) => draft.appendPart({ type: 'tool', id, name: 'search', status: 'queued' }));
const appendInput = (id: string, delta: string) =>
  createEvent((draft) => draft.appendInput(id, delta));
const setStatus = (id: string, status: ToolPart['status']) =>
  createEvent((draft) => draft.updateTool(id, { status }));
const RESTART = createEvent((draft) => draft.restart());
const DONE = createEvent((draft) => draft.settle({ status: 'complete' }), 'done');
const FAIL = createEvent(
  (draft) => draft.settle({ status: 'failed', error: agentError('Overloaded.') }),
  'error',
);

/** Emits each event in a burst of its own. */
async function run<T>(operator: OperatorFunction<EditEvent, T>, ...events: EditEvent[]) {
  const values: T[] = [];
  const error = await from(events)
    .pipe(
      concatMap((event) => new Promise<EditEvent>((resolve) => setImmediate(resolve, event))),
      operator,
    )
    .forEach((value) => values.push(value))
    .catch((thrown: StreamError) => thrown);
  return { values, error: error as StreamError | undefined };
}

describe('selectTextDeltas', () => {
  const operator = selectTextDeltas(agent);

  it('concatenates to reply.text for any events and replays', async () => {
    const event = fc.oneof(
      fc
        .tuple(fc.constantFrom('a', 'B.', ' ', ''), fc.constantFrom(undefined, 'x', 'y'))
        .map(([delta, id]) => appendText(delta, id)),
      fc.constantFrom(closeText('x'), closeText('y'), startCall('c')),
      fc.constant(createEvent((draft) => draft.append('reasoning', 'Hm'))),
      fc.constant(createEvent((draft) => draft.addMessage())),
    );
    const property = fc.asyncProperty(
      fc.array(event, { maxLength: 20, size: 'max' }),
      fc.array(fc.nat(20), { maxLength: 3 }),
      async (events, cutIndexes) => {
        const attempts = cutIndexes.flatMap((index) => [...events.slice(0, index), RESTART]);
        const events$ = from([...attempts, ...events, DONE]);
        const deltas = await lastValueFrom(events$.pipe(operator, toArray()));
        expect(deltas.join('')).toBe((await lastValueFrom(events$.pipe(collect(agent)))).text);
        expect(deltas).not.toContain('');
      },
    );
    await fc.assert(property, { seed: 19, numRuns: 1000 });
  });

  it('emits only the new text of a replay with other chunk boundaries', async () => {
    const events = [appendText('Hel'), RESTART, ...['H', 'ello', '!'].map((d) => appendText(d))];
    expect(await run(operator, ...events, DONE)).toEqual({ values: ['Hel', 'lo', '!'] });
  });

  it('supports cumulative text, and ignores a trimmed final text', async () => {
    const result = await run(operator, appendText('A'), setText('AB '), setText('AB'), DONE);
    expect(result).toEqual({ values: ['A', 'B '] });
  });

  it.each(['Goodbye', 'Hel', 'Hel lo'])(
    'fails with conflict if "Hello" becomes "%s"',
    async (text) => {
      expect(await run(operator, appendText('Hello'), setText(text), DONE)).toMatchObject({
        values: ['Hello'],
        error: { code: 'conflict', partial: { text } },
      });
    },
  );

  it('fails with stream_interrupted if a replay is truncated', async () => {
    expect(await run(operator, appendText('Hello'), RESTART, appendText('He'))).toMatchObject({
      values: ['Hello'],
      error: { code: 'stream_interrupted' },
    });
  });
});

describe('selectToolCalls', () => {
  async function getStates(...events: EditEvent[]): Promise<string[]> {
    const { values } = await run(selectToolCalls(agent), ...events);
    return values.map(({ id, status, inputText = '' }) => `${id} ${status} ${inputText}`.trim());
  }
  const events = [
    startCall('a'),
    appendInput('a', '{'),
    appendInput('a', '}'),
    setStatus('a', 'running'),
    appendText('Wait.'),
    setStatus('a', 'success'),
    startCall('a'),
    setStatus('a', 'error'),
  ];
  const expected = [
    'a queued',
    'a queued {',
    'a queued {}',
    'a running {}',
    'a success {}',
    'a queued',
    'a error',
  ];

  it.each([...events.keys(), events.length])(
    'emits each state once if replayed after %i events',
    async (index) => {
      expect(await getStates(...events.slice(0, index), RESTART, ...events, DONE)).toEqual(
        expected,
      );
    },
  );

  it('emits the final status of a call that is unfinished or removed', async () => {
    expect(await getStates(startCall('a'), setStatus('a', 'running'))).toEqual([
      'a queued',
      'a running',
      'a unknown',
    ]);
    expect(await getStates(startCall('a'), RESTART, DONE)).toEqual(['a queued', 'a cancelled']);
  });

  it('keeps a result if its replay is truncated', async () => {
    const states = await getStates(
      startCall('a'),
      setStatus('a', 'success'),
      RESTART,
      startCall('a'),
    );
    expect(states).toEqual(['a queued', 'a success']);
  });
});

describe('structured output', () => {
  const schema = z.object({ items: z.array(z.object({ name: z.string() })) });
  const json = '{"items":[{"name":"Tea"}]}';
  const value = { items: [{ name: 'Tea' }] };

  describe.each([
    ['collectObject', collectObject(agent, schema)],
    ['selectPartialObject', selectPartialObject(agent, schema)],
  ] as [string, OperatorFunction<EditEvent, unknown>][])('%s', (_name, operator) => {
    const runText = (text: string) =>
      run(operator, ...Array.from(text, (char) => appendText(char)), DONE);

    it.each([json, `\`\`\`json\n${json}\n\`\`\`\n`, `\n~~~\n${json}`, `\`\`\`${json}\`\`\``])(
      'accepts %j',
      async (text) => {
        const { values, error } = await runText(text);
        expect([values.at(-1), error]).toEqual([value, undefined]);
      },
    );

    it.each([
      [
        '{"items":[{},{"name":"Te',
        'is truncated at $.items[1].name.',
        { items: [{}, { name: 'Te' }] },
      ],
      ['```json\n{"a b":[1,', 'is truncated at $["a b"][1].', { 'a b': [1] }],
      ['{"items":[{"name":Tea}]}', 'is invalid at $.items[0].name.', { items: [{}] }],
      ['{"items":[1,]}', 'is invalid at $.items[1].', { items: [1] }],
      ['Sorry, no.', 'is invalid at $.', undefined],
      [`${json} Enjoy!`, 'is followed by other text.', value],
      [`${json}{}`, 'is followed by other text.', value],
      ['', 'is missing: the reply has no text.', undefined],
      [
        '{"items":[{"name":1}]}',
        'does not match the schema at $.items[0].name: ',
        { items: [{ name: 1 }] },
      ],
    ])('rejects %j', async (text, problem, partialValue) => {
      const { error } = await runText(text);
      expect(error).toMatchObject({ code: 'invalid_output', partial: { text } });
      expect(error?.message).toContain(`The reply's JSON ${problem}`);
      expect(error?.partialValue).toEqual(partialValue);
    });

    it('names the finish reason of a truncated reply', async () => {
      const setReason = createEvent((draft) => draft.updateMessage({ finishReason: 'length' }));
      const { error } = await run(operator, appendText('{'), setReason, DONE);
      expect(error?.message).toContain('The finish reason is "length".');
    });

    it("fails with the turn's error and the partial value", async () => {
      const { error } = await run(operator, appendText('{"items":['), FAIL);
      expect(error).toMatchObject({ code: 'agent_error', partialValue: { items: [] } });
    });

    it('ignores the text before a tool call', async () => {
      const events = [appendText('Let me check.'), startCall('a'), appendText(json), DONE];
      expect(await run(operator, ...events)).toEqual({ values: [value] });
    });
  });

  it('keeps the partial value during a replay, and follows a replacement', async () => {
    const events = [
      appendText('["ab'),
      RESTART,
      appendText('["a'),
      appendText('bc'),
      setText('["x"]'),
    ];
    const { values } = await run(selectPartialObject(agent), ...events, DONE);
    expect(values).toEqual([['ab'], ['abc'], ['x']]);
  });

  it.each([null, 42, 'a\ufeffb'])('ends with the top-level value %j', async (expected) => {
    const events = [appendText(JSON.stringify(expected)), DONE];
    expect((await run(selectPartialObject(agent), ...events)).values.at(-1)).toBe(expected);
  });

  it('types values by the schema, and applies asynchronous transforms', async () => {
    const lengthSchema = z.object({
      size: z.enum(['small']).transform((text) => Promise.resolve(text.length)),
    });
    const events$ = of(appendText('{"size":"small"}'), DONE);
    const result$ = events$.pipe(collectObject(agent, lengthSchema));
    expectTypeOf(result$).toEqualTypeOf<Observable<{ size: number }>>();
    expectTypeOf(events$.pipe(selectPartialObject(agent, lengthSchema))).toEqualTypeOf<
      Observable<{ readonly size?: string }>
    >();
    expectTypeOf(events$.pipe(selectPartialObject(agent))).toEqualTypeOf<Observable<unknown>>();
    expect(await lastValueFrom(result$)).toEqual({ size: 5 });
  });
});

describe('throwOnAgentError', () => {
  const operator = throwOnAgentError(agent);
  const text = appendText('Hi');

  it('replaces the failure event with an error', async () => {
    expect(await run(operator, text, FAIL)).toMatchObject({
      values: [text],
      error: { code: 'agent_error', message: 'Overloaded.', partial: { text: 'Hi' } },
    });
  });

  it('passes every event of a response that recovers, or is unsubscribed early', async () => {
    expect(await run(operator, FAIL, text, DONE)).toEqual({ values: [FAIL, text, DONE] });
    expect(await run(operator, text)).toEqual({ values: [text] });
  });
});
