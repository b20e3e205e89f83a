import * as fc from 'fast-check';
import { firstValueFrom, toArray } from 'rxjs';
import { agentError, collect, openConversation, selectTextDeltas } from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { createResponse, splitAt } from '../../../test/helpers';
import { textStream, type TextOptions } from './agent';

type Options = Partial<TextOptions<{ text?: string }>>;

const SSE = 'text/event-stream';
const NDJSON = 'application/x-ndjson';
const HISTORY = [{ role: 'user', content: 'Hi' }] as const;
const selectText: Options['selectText'] = ({ text }) => text;
const appendPartialCharacter = (text: string) => new TextEncoder().encode(`${text}世`).slice(0, -1);

function createAgent(
  chunks: readonly (Uint8Array | string)[],
  contentType: string,
  options?: Options,
) {
  const fetch = () => Promise.resolve(createResponse(chunks, contentType));
  return textStream({ endpoint: '/chat', fetch, ...options });
}

function readReply(...parameters: Parameters<typeof createAgent>) {
  const agent = createAgent(...parameters);
  return firstValueFrom(agent.turn(HISTORY).pipe(collect(agent)));
}

/** Spring starts each line of a token with `prefix`. */
function encodeTokens(tokens: readonly string[], prefix: string, lineBreak = '\n'): string {
  const toFrame = (token: string) => `${prefix}${token.replaceAll('\n', `\n${prefix}`)}\n\n`;
  return tokens.map(toFrame).join('').replaceAll('\n', lineBreak);
}

describe('bare tokens', () => {
  const tokens = fc.array(
    fc.constantFrom('', ' ', '\n', ' there', '\n    x', '世界', '42', ':', 'data: a'),
  );

  it.each([
    ['Spring 7.0', 'data:', '\n'],
    ['Spring 7.1', 'data: ', '\n'],
    ['sse-starlette', 'data: ', '\r\n'],
  ])(
    'keeps the whitespace from %s under default options, at any chunk split',
    (_, prefix, lineBreak) =>
      fc.assert(
        fc.asyncProperty(
          tokens,
          tokens,
          fc.array(fc.nat()),
          async (firstTokens, otherTokens, offsets) => {
            const allTokens = [...firstTokens, 'Hello', ...otherTokens];
            const chunks = splitAt(encodeTokens(allTokens, prefix, lineBreak), offsets);
            expect((await readReply(chunks, SSE)).text).toBe(allTokens.join(''));
          },
        ),
        { seed: 22 },
      ),
  );

  it.each<[Options, string]>([
    [{}, ' a b! c'],
    [{ leadingSpace: 'keep' }, ' a b! c'],
    [{ leadingSpace: 'strip' }, 'ab!c'],
  ])('reads an ambiguous first line with %j', async (options, expected) => {
    const body = encodeTokens([' a', ' b', '!', ' c'], 'data:');
    expect((await readReply([body], SSE, options)).text).toBe(expected);
  });

  it('restores leading spaces in a conversation', async () => {
    const agent = createAgent([encodeTokens([' a', ' b', '!', ' c'], 'data:')], SSE);
    const { messages } = await openConversation(agent).send('Hi');
    expect(messages).toMatchObject([{ parts: [{ type: 'text', text: ' a b! c' }] }]);
  });

  it('repeats no delta when it restores spaces, and fails if deltas have joined words', async () => {
    const readDeltas = (...tokens: string[]) => {
      const agent = createAgent([encodeTokens(tokens, 'data:')], SSE);
      return firstValueFrom(agent.turn(HISTORY).pipe(selectTextDeltas(agent), toArray()));
    };
    expect(await readDeltas(' a', '!', ' c')).toEqual(['a', '!', ' c']);
    await expect(readDeltas(' a', ' b', '!')).rejects.toMatchObject({ code: 'conflict' });
  });

  it('takes only tokens as evidence that the prefix has no space', async () => {
    const body = 'data: a\n\nevent: usage\ndata:{}\n\ndata: b\n\ndata:[DONE]\n\n';
    expect((await readReply([body], SSE)).text).toBe('ab');
  });

  it('emits other named events as unknown, and stops at an event named done', async () => {
    const body =
      ': ping\n\nid: 1\nevent: token\ndata: a\n\nevent: sources\ndata: []\n\nevent: done\n\ndata: b\n\n';
    expect(await firstValueFrom(createAgent([body], SSE).turn(HISTORY).pipe(toArray()))).toEqual([
      { type: 'text', delta: 'a' },
      { type: 'unknown', raw: { event: 'sources', data: '[]' } },
      { type: 'done' },
    ]);
  });
});

it.each<[string, string, Options]>([
  ['ab', 'text/plain', {}],
  ['ab', '', {}],
  ['ab', SSE, { format: 'raw' }],
  ['ab<END>c', 'text/plain', { endMarker: '<END>' }],
  ['data: ab\n\n', '', { format: 'sse' }],
  ['data: ab\n\ndata: [DONE]', SSE, {}],
  ['data: ab\n\nevent: close', SSE, { endMarker: { event: 'close' } }],
  ['event: answer\ndata: ab\n\n', SSE, { textEvents: ['answer'] }],
  ['data:{"text":"a"}\n\ndata:{"usage":1}\n\ndata:{"text":"b"}\n\n', SSE, { selectText }],
  ['data: \n\ndata: {"text":"ab"}\n\n', SSE, { selectText }],
  ['{"text":"a"}\n{"text":"b"}', 'application/x-ndjson', { selectText }],
])('reads %j as "%s" with %j, in one-character chunks', async (body, contentType, options) => {
  expect((await readReply(Array.from(body), contentType, options)).text).toBe('ab');
});

it('keeps text that only starts like the end marker', async () => {
  const reply = await readReply(['a<E', 'N<', '<END', '>'], 'text/plain', { endMarker: '<END>' });
  expect(reply.text).toBe('a<EN<');
});

it.each<[string | Uint8Array, string, Options, string, string]>([
  ['', 'text/plain', {}, 'agent_error', ''],
  [': ping\n\n', SSE, {}, 'agent_error', ''],
  [Uint8Array.of(97, 0xe4, 0xb8), 'text/plain', {}, 'stream_interrupted', 'a'],
  [appendPartialCharacter('data: a\n\n'), SSE, {}, 'stream_interrupted', 'a'],
  [appendPartialCharacter('{"text":"a"}\n'), NDJSON, { selectText }, 'stream_interrupted', 'a'],
  ['{"text":"a"}\n{"te', NDJSON, { selectText }, 'stream_interrupted', 'a'],
  ['data: {"text":"a"}\n\ndata: {"te', SSE, { selectText }, 'stream_interrupted', 'a'],
  ['data: a\n\ndata: b\n', SSE, {}, 'stream_interrupted', 'a'],
  ['data: a\n\nevent: token\n', SSE, {}, 'stream_interrupted', 'a'],
  ['a', 'text/plain', { endMarker: '<END>' }, 'stream_interrupted', 'a'],
  ['data: a\n\n', SSE, { endMarker: '[DONE]' }, 'stream_interrupted', 'a'],
  ['data: a\n\ndata: [DO', SSE, {}, 'stream_interrupted', 'a'],
  ['data: a\n\nda', SSE, {}, 'stream_interrupted', 'a'],
  ['data: a\n\nid: 2\n', SSE, {}, 'stream_interrupted', 'a'],
  ['data: a\n\nerror: null\n\n', SSE, {}, 'protocol_error', 'a'],
  ['data: a\n\ndata: b\n{c\n\n', SSE, {}, 'protocol_error', 'a'],
  ['data: a\n\n{"c":1}\n', SSE, {}, 'protocol_error', 'a'],
  ['data: a\n\n{\n  "error": "Full"\n}', SSE, {}, 'agent_error', 'a'],
  ['data: a\n\n{\n  "error": "Full"\n}\n', SSE, {}, 'agent_error', 'a'],
  ['data: a\n\ndata: b\nc\n\n', SSE, {}, 'protocol_error', 'a'],
  ['data: a\n\nevent: error\ndata: Failed\n\n', SSE, {}, 'agent_error', 'a'],
  ['data: {"text":1}\n\n', SSE, { selectText }, 'protocol_error', ''],
  ['{"text":"a"}', 'application/octet-stream', {}, 'protocol_error', ''],
])('fails for %j as "%s" with %j', async (body, contentType, options, code, text) => {
  await expect(readReply([body], contentType, options)).rejects.toMatchObject({
    code,
    partial: { text },
  });
});

it('fails with the error that selectText throws', async () => {
  const options: Options = {
    selectText() {
      throw agentError('No credit.');
    },
  };
  await expect(readReply(['data: {}\n\n'], SSE, options)).rejects.toMatchObject({
    code: 'agent_error',
    message: 'No credit.',
  });
});

it('rejects selectText with the raw format', () => {
  expect(() => createAgent([], '', { format: 'raw', selectText })).toThrow(/excludes selectText/);
});

it('sends the request that prepareRequest returns', async () => {
  const fetch = scriptedAgent();
  const agent = textStream({
    endpoint: '/text',
    fetch,
    history: 'server',
    body: { tone: 'dry', locale: 'en' },
    prepareRequest: ({ id, text, body }) => ({ query: { id }, body: { ...body, message: text } }),
  });
  const chat = openConversation(agent, { id: 'a&b' });
  await chat.send('Hi', { body: { locale: 'fr' } });
  expect(fetch.requests[0]?.url.href).toMatch(/\/text\?id=a%26b$/);
  expect(JSON.parse(fetch.requests[0]!.body)).toEqual({ tone: 'dry', locale: 'fr', message: 'Hi' });
  expect(chat.state.capabilities.rewrite).toBe(false);
});

it.each([
  [502, 1],
  [429, 2],
  [401, 2],
])('sends a GET that fails with the status %i %i times', async (status, requestCount) => {
  const fetch = jest
    .fn(() => Promise.resolve(new Response('Hello')))
    .mockResolvedValueOnce(new Response('', { status }));
  const agent = textStream({
    endpoint: '/text',
    fetch,
    token: () => `token-${fetch.mock.calls.length}`,
    prepareRequest: ({ text }) => ({ query: { text } }),
  });
  await Promise.allSettled([
    openConversation(agent, { reconnect: { initialDelayMs: 1 } }).send('Hi'),
  ]);
  expect(fetch).toHaveBeenCalledTimes(requestCount);
});

it('records a refused GET as undelivered', async () => {
  const fetch = () => Promise.resolve(new Response('', { status: 403 }));
  const prepareRequest = () => ({ query: { text: 'Hi' } });
  const chat = openConversation(textStream({ endpoint: '/text', fetch, prepareRequest }));
  await expect(chat.send('Hi')).rejects.toMatchObject({ code: 'forbidden' });
  expect(chat.state.turnRecords).toMatchObject([{ delivery: 'no' }]);
});

it("sends only the input, as middleware changed it, with history: 'server'", async () => {
  const fetch = scriptedAgent();
  const chat = openConversation(textStream({ endpoint: '/text', fetch, history: 'server' }), {
    middleware: (request, next) =>
      next({ ...request, input: { ...request.input, text: 'Redacted' } }),
  });
  await chat.send('A');
  await chat.send({ role: 'user', content: 'B' });
  expect(JSON.parse(fetch.requests[1]!.body)).toEqual({
    messages: [{ role: 'user', content: 'Redacted' }],
  });
});

it("sends the text of a native message with history: 'server'", async () => {
  const chat = openConversation(
    textStream({ endpoint: '/text', fetch: scriptedAgent(), history: 'server' }),
  );
  expect((await chat.send({ role: 'user', content: 'B' })).text).toBe('You said: B');
});
