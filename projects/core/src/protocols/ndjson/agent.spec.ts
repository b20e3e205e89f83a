import { expectTypeOf } from 'expect-type';
import * as fc from 'fast-check';
import { NEVER, concat, firstValueFrom, lastValueFrom, of, toArray } from 'rxjs';
import {
  collect,
  ofType,
  openConversation,
  reduceToState,
  getToolCalls,
  type Reply,
} from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { getRejection, createResponse, splitAt, waitUntil } from '../../../test/helpers';
import { ndjson, type NdjsonOptions } from './index';

const USER_MESSAGES = [{ role: 'user', content: 'Hi' }] as const;
const createTextLine = (content: string) => `${JSON.stringify({ type: 'text', content })}\n`;
const DONE = '{"type":"done"}\n';

function setUpAgent(
  chunks: (string | Uint8Array)[],
  type = 'application/x-ndjson',
  options: Partial<NdjsonOptions> = {},
) {
  const agent = ndjson({
    endpoint: '/',
    fetch: async () => createResponse(chunks, type),
    ...options,
  });
  return {
    agent,
    readEvents: () => lastValueFrom(agent.turn(USER_MESSAGES).pipe(toArray())),
    collectReply: () => firstValueFrom(agent.turn(USER_MESSAGES).pipe(collect(agent))),
  };
}

describe('the request', () => {
  it('is sent on each subscription, and not before', async () => {
    const server = scriptedAgent();
    const turn$ = ndjson({ endpoint: '/ndjson', fetch: server, allowedTools: ['a'] }).turn(
      USER_MESSAGES,
    );
    await Promise.resolve();
    expect(server.requests).toHaveLength(0);
    await lastValueFrom(concat(turn$, turn$));
    expect(server.requests.map(({ body }) => JSON.parse(body))).toEqual(
      Array(2).fill({ messages: USER_MESSAGES, allowed_tools: ['a'] }),
    );
  });

  it('resolves token, config and headers in order for each request, and later values override', async () => {
    const server = scriptedAgent();
    const callOrder: string[] = [];
    const createTrackedGetter =
      <T>(name: string, value: T) =>
      async () => (callOrder.push(name), value);
    const turn$ = ndjson({
      endpoint: '/ndjson',
      fetch: server,
      token: createTrackedGetter('token', 't'),
      config: createTrackedGetter('config', { locale: 'fr', 'page-size': 5, unset: null }),
      headers: createTrackedGetter('headers', { authorization: 'Basic b' }),
    }).turn(USER_MESSAGES);
    await lastValueFrom(concat(turn$, turn$));
    expect(callOrder).toEqual(['token', 'config', 'headers', 'token', 'config', 'headers']);
    expect(Object.fromEntries(server.requests[0]!.headers)).toEqual({
      accept: 'application/x-ndjson',
      authorization: 'Basic b',
      'config-locale': 'fr',
      'config-page-size': '5',
      'content-type': 'application/json',
    });
  });

  it.each(['Zoë 世界', 'a\nb'])(
    'reports the header name but not the invalid value %j',
    async (name) => {
      const { message, code } = await getRejection(
        setUpAgent([DONE], undefined, { config: { name } }).collectReply(),
      );
      expect([code, message.includes('Config-name'), message.includes(name)]).toEqual([
        'invalid_request',
        true,
        false,
      ]);
    },
  );
});

describe('the response', () => {
  it('yields the same events for any chunking, line endings, BOM and blank lines', async () => {
    const formatting = fc.record({
      hasBom: fc.boolean(),
      lineEnding: fc.constantFrom('\n', '\r\n', '\n\n', ' \r\n\r\n'),
      hasFinalNewline: fc.boolean(),
    });
    await fc.assert(
      fc.property(
        fc.array(fc.string({ unit: 'binary' })),
        formatting,
        fc.array(fc.nat()),
        async (deltas, { hasBom, lineEnding, hasFinalNewline }, offsets) => {
          const lines = [...deltas.map(createTextLine), DONE].map((line) => line.slice(0, -1));
          const body =
            (hasBom ? '\uFEFF' : '') + lines.join(lineEnding) + (hasFinalNewline ? lineEnding : '');
          expect(await setUpAgent(splitAt(body, offsets)).readEvents()).toEqual([
            ...deltas.map((delta) => ({ type: 'text', delta })),
            { type: 'done' },
          ]);
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });

  it.each([
    'application/jsonl',
    'Application/X-NDJSON; charset=UTF-8',
    'application/json',
    'text/plain',
    '',
  ])('is read as %j', async (type) => {
    expect((await setUpAgent([createTextLine('a'), DONE], type).collectReply()).text).toBe('a');
  });

  it.each([[[createTextLine('Hel')]], [[createTextLine('Hel'), '{"type":"te']]])(
    'is interrupted without done, and keeps its text: %j',
    async (chunks) => {
      expect(await getRejection(setUpAgent(chunks).collectReply())).toMatchObject({
        code: 'stream_interrupted',
        partial: { text: 'Hel' },
      });
    },
  );

  it('reads a type in any letter case', async () => {
    expect(
      (await setUpAgent(['{"type":"Text","content":"a"}\n{"type":"DONE"}']).collectReply()).text,
    ).toBe('a');
  });

  it('can end without done if requireDone is false', async () => {
    expect(
      (await setUpAgent([createTextLine('Hel')], undefined, { requireDone: false }).collectReply())
        .text,
    ).toBe('Hel');
  });

  it('ends at the first error, which is an event', async () => {
    const events = await setUpAgent([
      createTextLine('a'),
      '{"type":"error","content":"No."}\n',
      createTextLine('b'),
      'junk\n',
    ]).readEvents();
    expect(events).toMatchObject([
      { delta: 'a' },
      { type: 'error', error: { code: 'agent_error', message: 'No.' } },
    ]);
  });

  it('emits an unknown event without changing the state', async () => {
    const { readEvents, collectReply } = setUpAgent([
      '{"type":"constructor"}\n',
      createTextLine('a'),
      DONE,
    ]);
    expect([(await readEvents())[0], (await collectReply()).text]).toEqual([
      { type: 'unknown', raw: { type: 'constructor' } },
      'a',
    ]);
  });

  it.each([
    ['text/html', '<html>', 'HTML'],
    ['text/plain', '<!doctype html>', 'HTML'],
    ['application/json', '{"name":"agent"}', '{"name":"agent"}'],
    ['text/event-stream', 'data: {}\n\n', 'ag-ui'],
    ['application/x-ndjson', '{"type":"text"}\n', '"content"'],
    ['application/x-ndjson', '{"type":"tool","names":[1]}\n', '"names"'],
    ['application/x-ndjson', 'null\n', 'null'],
  ])('as %s with %j is a protocol error that mentions %s', async (type, body, expectedFragment) => {
    expect(await getRejection(setUpAgent([body], type).collectReply())).toMatchObject({
      code: 'protocol_error',
      message: expect.stringContaining(expectedFragment),
    });
  });

  it('separates text around a tool call, and never reports the call as successful', async () => {
    const { agent, collectReply } = setUpAgent([
      createTextLine('Looking.'),
      '{"type":"tool","names":["a","b"]}\n',
      createTextLine('Found.'),
      DONE,
    ]);
    const { text: joinedText, messages } = await collectReply();
    expect([joinedText, messages[0]!.parts.map(({ type }) => type)]).toEqual([
      'Looking.\n\nFound.',
      ['text', 'tool', 'tool', 'text'],
    ]);
    const states = await lastValueFrom(
      agent.turn(USER_MESSAGES).pipe(reduceToState(agent), toArray()),
    );
    expect([
      ...new Set(
        states.flatMap((state) => getToolCalls(state.messages).map(({ status }) => status)),
      ),
    ]).toEqual(['running', 'unknown']);
  });

  it('is cancelled on unsubscription', async () => {
    const server = scriptedAgent({ script: () => concat(of('a'), NEVER) });
    await firstValueFrom(ndjson({ endpoint: '/ndjson', fetch: server }).turn(USER_MESSAGES));
    expect(server.openStreams).toBe(0);
  });
});

it('sends partial text with the next turn of a conversation', async () => {
  const server = scriptedAgent({ script: () => ['Hel', 'lo'] });
  const chat = openConversation(ndjson({ endpoint: '/ndjson', fetch: server }), {
    messages: [{ role: 'assistant', content: 'Hi!' }],
  });
  server.cut('close', createTextLine('Hel').length);
  chat.send('A');
  await waitUntil(chat.state$, ({ error }) => error);
  await chat.send({ role: 'user', content: 'B' });
  expect(
    JSON.parse(server.requests[1]!.body).messages.map(
      ({ content }: { content: string }) => content,
    ),
  ).toEqual(['Hi!', 'A', 'Hel', 'B']);
});

it('infers its types without casts', async () => {
  const { agent } = setUpAgent([createTextLine('a'), DONE]);
  const { delta } = await firstValueFrom(
    agent.with({ token: 't' }).turn(USER_MESSAGES).pipe(ofType('text')),
  );
  expectTypeOf(delta).toBeString();
  expectTypeOf(
    await openConversation(agent).send('Hi', { allowedTools: [] }),
  ).toEqualTypeOf<Reply>();
  expect(delta).toBe('a');
});
