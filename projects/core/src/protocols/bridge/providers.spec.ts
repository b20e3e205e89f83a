import * as fc from 'fast-check';
import { getToolCalls } from 'turnstream';
import { createResponse, getRejection } from '../../../test/helpers';
import {
  NONE,
  STOP,
  collectReply,
  createDelta,
  createFragment,
  createReadOnlyTool,
  createSseResponse,
  setUpChat,
  toSseText,
} from '../../../test/openai-fixtures';
import { getValidationError } from '../../testing/servers/openai-request';

const HEL = createDelta({ content: 'Hel' });
const collectParts = async (...deltas: unknown[]) =>
  (await collectReply(createSseResponse(...deltas.map((delta) => createDelta(delta)), STOP)))
    .messages[0]?.parts;

describe('the end of a reply', () => {
  it.each([
    [['eos'], 'complete', 1],
    [['STOP'], 'complete', 1],
    [[null], 'interrupted', 0],
    [['unspecified'], 'complete', 0],
    [['MAX_TOKENS'], 'complete', 0],
    [['length', 'stop'], 'complete', 0],
    [['network_error'], 'failed', 0],
    [['abort', 'stop'], 'failed', 0],
  ])('after the reasons %j is %s, and runs %d calls', async (reasons, status, runCount) => {
    const execute = jest.fn();
    const endFrames = reasons.map((reason) => createDelta({}, reason));
    const response = createSseResponse(
      HEL,
      createFragment(0, 'x', 'a', '{}'),
      ...endFrames,
      '[DONE]',
    );
    const { chat } = setUpChat([response], [createReadOnlyTool('a', execute)]);
    await chat.send('Hi').catch(() => undefined);
    expect(chat.state.messages[1]).toMatchObject({ status, parts: [{ text: 'Hel' }, {}] });
    expect(execute).toHaveBeenCalledTimes(runCount);
  });

  it('is not marked by the string "null"', async () => {
    const response = createSseResponse(createDelta({ content: 'Hel' }, 'null'));
    expect((await getRejection(collectReply(response))).code).toBe('stream_interrupted');
  });

  it('runs no call with blank arguments if there is no finish reason', async () => {
    const response = createSseResponse(createFragment(0, 'x', 'a', ''), '[DONE]');
    const { code, partial } = await getRejection(collectReply(response));
    expect(code).toBe('stream_interrupted');
    expect(getToolCalls(partial?.messages ?? [])).toMatchObject([{ status: 'cancelled' }]);
  });

  it.each([
    ['a', 'stop', 'a', 'interrupted'],
    ['a', 'stop', 'b', 'complete'],
    ['a', 'tool_calls', 'a', 'complete'],
    ['a', null, 'a', 'complete'],
    [NONE, 'stop', NONE, 'complete'],
  ])(
    'after the model %s ended with %s, and the model %s sends only [DONE], is %s',
    async (earlierModel, reason, model, status) => {
      const { chat } = setUpChat(
        [
          createSseResponse({ ...HEL, model: earlierModel }, createDelta({}, reason), '[DONE]'),
          createSseResponse({ ...HEL, model }, '[DONE]'),
        ],
        [],
      );
      await chat.send('A');
      await chat.send('B').catch(() => undefined);
      expect(chat.state.messages[3]).toMatchObject({ status, parts: [{ text: 'Hel' }] });
    },
  );

  it('runs the calls of a complete JSON response that has no finish reason', async () => {
    const message = { tool_calls: [{ id: 'x', function: { name: 'a', arguments: '' } }] };
    const { messages } = await collectReply(Response.json({ choices: [{ message }] }));
    expect(getToolCalls(messages)).toMatchObject([{ status: 'queued', input: {} }]);
  });

  it.each([[[]], [['[DONE]']]])(
    'fails with a bare message that only %j follows',
    async (endFrames) => {
      const response = createSseResponse(HEL, { message: 'Context is full' }, ...endFrames);
      expect(await getRejection(collectReply(response))).toMatchObject({
        code: 'agent_error',
        message: 'Context is full',
        partial: { text: 'Hel' },
      });
    },
  );

  it.each([STOP, HEL])('ignores a bare message that %j follows', async (frame) => {
    const response = createSseResponse(HEL, { message: 'Searching' }, frame, '[DONE]');
    expect((await collectReply(response)).messages[0]?.status).toBe('complete');
  });

  it.each([
    'data: {"errors":[{"message":"Context is full"}],"success":false}\n\n',
    'data: [{"error":{"message":"Context is full"}}]\n\n',
    'data: {"errorMessage":"Context is full","errorType":"Error"}\n\n',
    'data: {"error_code":336,"error_msg":"Context is full"}\n\n',
    'data: {"choices":[],"x_groq":{"error":"Context is full"}}\n\n',
    'data: {"choices":null,"base_resp":{"status_code":1039,"status_msg":"Context is full"}}\n\n',
    'error: {"message":"Context is full","type":"server_error"}\n\n',
    'error: Context is full\n\n',
    '[{\n  "error": {\n    "message": "Context is full"\n  }\n}\n]\n',
    'data: {"object":"error","message":"Context is full"}\n\n',
    'data: {"detail":"Context is full"}\n\n',
    toSseText([
      {
        error: {
          message: 'Provider returned error',
          metadata: { raw: '{"error":{"message":"Context is full"}}' },
        },
      },
    ]),
    toSseText([createDelta({}, 'error'), { error: 'Context is full' }]),
  ])('fails with the message in %j', async (frame) => {
    const text = toSseText([HEL]) + frame + toSseText([STOP, '[DONE]']);
    expect(
      await getRejection(collectReply(createResponse([text], 'text/event-stream'))),
    ).toMatchObject({
      code: 'agent_error',
      message: expect.stringMatching(/^[^{]*Context is full$/),
      partial: { text: 'Hel' },
    });
  });
});

describe('content', () => {
  it.each([
    ['\n<think>a < b</think>\n\nUse <think>.', 'a < b', 'Use <think>.'],
    ['<think>a</thi', 'a</thi', ''],
    ['Use <think>a</think>', '', 'Use <think>a</think>'],
    [' <thinker>', '', ' <thinker>'],
    ['<thi', '', '<thi'],
  ])('reads %j wherever it is split', async (content, reasoning, text) => {
    const expected = [
      { type: 'reasoning', text: reasoning },
      { type: 'text', text },
    ].filter((part) => part.text);
    const property = fc.property(fc.array(fc.nat(content.length)), async (offsets) => {
      const bounds = [0, ...offsets.toSorted((first, second) => first - second)];
      const deltas = bounds.map((start, index) => ({
        content: content.slice(start, bounds[index + 1]),
      }));
      expect(await collectParts(...deltas)).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  describe.each([
    ['a disconnect', ''],
    ['an error line', 'error: No\n\n'],
    ['an error frame', 'data: {"error":"No"}\n\n'],
  ])('before %s', (_name, ending) => {
    it.each([
      [{ content: '<th' }, { type: 'text', text: '<th' }],
      [{ content: '<think>a <' }, { type: 'reasoning', text: 'a <' }],
      [{ audio: { data: 'eA==' } }, { type: 'file', url: 'data:audio/pcm;base64,eA==' }],
    ])('keeps %j', async (delta, expected) => {
      const text = toSseText([createDelta(delta)]) + ending;
      const error = await getRejection(collectReply(createResponse([text], 'text/event-stream')));
      expect(error.partial?.messages[0]?.parts).toMatchObject([expected]);
    });
  });

  it('reads a list with thinking blocks', async () => {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] };
    const content = [
      { type: 'reference', reference_ids: [1] },
      { type: 'text', text: 'A' },
    ];
    expect(await collectParts({ content: [thinking] }, { content }, { content: 'B' })).toEqual([
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: 'AB' },
    ]);
  });

  it('adds each source once, without splitting the text', async () => {
    const annotations = [
      { type: 'url_citation', url_citation: { url: 'https://a.example', title: 'A' } },
    ];
    expect(
      await collectParts({ content: 'Hel', annotations }, { content: 'lo', annotations }),
    ).toMatchObject([
      { type: 'text', text: 'Hello' },
      { type: 'source', url: 'https://a.example', title: 'A' },
    ]);
  });

  it('reads generated images and audio as files', async () => {
    const url = 'data:image/png;base64,eA==';
    const parts = await collectParts(
      { images: [{ type: 'image_url', image_url: { url } }] },
      { audio: { id: 'a', transcript: 'Hi', data: btoa('RIFF') } },
      { audio: { data: btoa('x') } },
    );
    expect(parts).toEqual([
      { type: 'file', mediaType: 'image/png', url },
      { type: 'text', text: 'Hi' },
      { type: 'file', mediaType: 'audio/wav', url: `data:audio/wav;base64,${btoa('RIFFx')}` },
    ]);
  });

  it("reads cache-write tokens and the server's time", async () => {
    const usage = { prompt_tokens_details: { cached_tokens: 1, cache_write_tokens: 2 } };
    const reply = await collectReply(createSseResponse({ ...STOP, created: 1_700_000_000, usage }));
    expect(reply.usage).toEqual({ cachedInputTokens: 1, cacheWriteTokens: 2 });
    expect(reply.messages[0]?.createdAt).toBe(1_700_000_000_000);
  });
});

describe('repeated arguments', () => {
  const INPUT = '{"n":1}';
  const FIRST = createFragment(0, 'x', 'a', INPUT);
  // prettier-ignore
  it.each<[string, unknown[], unknown[]]>([
    ['in the same chunk twice', [FIRST, FIRST], [{ n: 1 }]],
    ['without a name', [FIRST, createFragment(0, 'x', NONE, INPUT)], [{ n: 1 }]],
    ['without an id', [FIRST, createFragment(0, NONE, NONE, '{ "n": 1 }')], [{ n: 1 }]],
    ['after whitespace', [FIRST, createFragment(0, NONE, NONE, `\n${INPUT}`)], [{ n: 1 }]],
    ['in one fragment', [createFragment(0, 'x', 'a', INPUT + INPUT)], [{ n: 1 }]],
    ['split inside both', [createFragment(0, 'x', 'a', '{"n":'), createFragment(0, NONE, NONE, '1}{"n"'), createFragment(0, NONE, NONE, ':1}')], [{ n: 1 }]],
    ['under another index', [FIRST, createFragment(1, 'x', 'a', INPUT), FIRST], [{ n: 1 }]],
    ['in fragments', [FIRST, createFragment(0, 'x', 'a', ''), createFragment(0, NONE, NONE, '{"n"'), createFragment(0, NONE, NONE, ':1}')], [{ n: 1 }]],
    ['after an empty object', [createFragment(0, 'x', 'a', '{}'), createFragment(0, NONE, NONE, INPUT)], [{ n: 1 }]],
    ['with another id', [FIRST, createFragment(1, 'y', 'a', INPUT)], [{ n: 1 }, { n: 1 }]],
    ['with other values', [FIRST, createFragment(1, 'x', 'a', '{"n":2}')], [{ n: 1 }, { n: 2 }]],
  ])('%s', async (_name, frames, expected) => {
    const calls = getToolCalls((await collectReply(createSseResponse(...frames, STOP))).messages);
    expect(calls.map(({ status, input }) => [status, input])).toEqual(expected.map((input) => ['queued', input]));
  });
});

describe('the history', () => {
  it('has merged reasoning_details, and none from unfinished reasoning', async () => {
    const createDetail = (fields: object) =>
      createDelta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const encrypted = { type: 'reasoning.encrypted', data: 'e' };
    const frames = [
      createDetail({ text: 'H', signature: null }),
      createDetail({ text: 'm' }),
      createDetail({ signature: 's' }),
      createDelta({ reasoning_details: [encrypted] }),
    ];
    const { chat, bodies } = setUpChat(
      [createSseResponse(...frames, HEL, STOP), createSseResponse(frames[0])],
      [],
    );
    expect((await chat.send('A')).messages[0]?.parts[0]).toEqual({ type: 'reasoning', text: 'Hm' });
    await getRejection(chat.send('B'));
    await chat.send('C');
    expect(bodies[2]?.messages.filter(({ role }) => role === 'assistant')).toEqual([
      {
        role: 'assistant',
        content: 'Hel',
        reasoning_details: [
          { type: 'reasoning.text', index: 0, text: 'Hm', signature: 's' },
          encrypted,
        ],
      },
      { role: 'assistant', content: '[No text reply]' },
    ]);
  });

  it.each([true, false])(
    'is valid after a disconnect at any frame (tools: %s)',
    async (hasTools) => {
      const frames = [
        createDelta({ reasoning_content: 'Hm' }),
        createDelta({ content: '\n' }),
        HEL,
        createFragment(0, 'x', 'a', '{'),
        createFragment(0, NONE, NONE, '}'),
      ];
      for (let frameCount = 1; frameCount <= frames.length; frameCount++) {
        const { chat, bodies } = setUpChat(
          [createSseResponse(...frames.slice(0, frameCount))],
          hasTools ? [createReadOnlyTool('a')] : [],
          { toolPrompt: '' },
        );
        await getRejection(chat.send('A'));
        await chat.send('B');
        const { messages } = bodies[1]!;
        const hasCall = frameCount > 3;
        expect(getValidationError(bodies[1]!)).toBeUndefined();
        expect(messages.map(({ role }) => role).join()).toBe(
          hasCall ? 'user,assistant,tool,assistant,user' : 'user,assistant,user',
        );
        expect('reasoning_content' in messages[1]!).toBe(hasTools || hasCall);
      }
    },
  );

  it('has the empty reasoning_content of a message with calls', async () => {
    const frames = [createDelta({ reasoning_content: '' }), createFragment(0, 'x', 'a', '{}')];
    const { chat, bodies } = setUpChat(
      [createSseResponse(...frames, STOP)],
      [createReadOnlyTool('a')],
      { toolPrompt: '' },
    );
    const { messages } = await chat.send('A');
    expect(messages[0]?.parts).toMatchObject([{ type: 'tool' }]);
    expect(bodies[1]?.messages[1]).toHaveProperty('reasoning_content', '');
  });

  it('has reasoning_content when the tools are in the option body', async () => {
    const { chat, bodies } = setUpChat(
      [createSseResponse(createDelta({ reasoning_content: 'Hm' }), HEL, STOP)],
      [],
      { body: { tools: [{ type: 'web_search' }] } },
    );
    await chat.send('A');
    await chat.send('B');
    expect(bodies[1]?.messages[1]).toHaveProperty('reasoning_content', 'Hm');
  });

  const createTextContent = (text: string) => ({
    type: 'text',
    text: `<file name="a">\n${text}\n</file>`,
  });
  it.each<[string, string | number[], object]>([
    ['text/plain', 'Grüß', createTextContent('Grüß')],
    ['application/json', '{}', createTextContent('{}')],
    ['', 'let a;', createTextContent('let a;')],
    ['text/csv;charset=windows-1252', [0xfc], createTextContent('ü')],
    // Shift JIS, which a guess would turn into other text.
    ['text/csv', [0x93, 0xfa], { type: 'file' }],
    ['application/pdf', '%PDF', { type: 'file' }],
    ['application/zip', [0x50, 0x4b, 3, 4], { type: 'file' }],
    ['audio/mpeg', 'x', { type: 'input_audio', input_audio: { data: 'eA==', format: 'mp3' } }],
  ])('has a file of type "%s" in a form that providers accept', async (type, content, expected) => {
    const { chat, bodies } = setUpChat([], [], { files: true });
    const data = typeof content === 'string' ? content : Uint8Array.from(content);
    await chat.send({ files: [new File([data], 'a', { type })] });
    expect(bodies[0]?.messages[0]?.content).toMatchObject([expected]);
  });
});
