import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { after, before, describe, it } from 'node:test';
import { createTextStreamResponse, simulateReadableStream, streamText, toTextStream } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { openConversation } from 'turnstream';
import { textStream, type TextOptions } from 'turnstream/text';
import { getRejection } from '../../core/test/helpers.ts';
import { startLoopbackServer } from '../../core/test/loopback.ts';
import { createTextStep } from './ai-sdk-route.ts';
import { startFastApi } from './fastapi/start-fastapi.ts';
import type { ServerProcess } from './server-process.ts';

const TOKENS = ['Grüß', ' dich', ' ', '世界', '\n', '', '\n    indented\n\n', '42', ' "x"'];
const TEXT = TOKENS.join('');

const sendTurn = (options: TextOptions<string>) => openConversation(textStream(options)).send('Hi');

describe('textStream against FastAPI', () => {
  let server: ServerProcess;
  before(async () => (server = await startFastApi()));
  after(() => server?.kill());
  const routes: Record<string, Partial<TextOptions<string>>> = {
    raw: {},
    'sse-starlette': {},
    'fastapi-sse': { selectText: (token) => token, endMarker: '[DONE]' },
  };

  for (const [path, options] of Object.entries(routes)) {
    const sendToRoute = (body: TextOptions<string>['body']) =>
      sendTurn({ endpoint: `${server.url.origin}/${path}`, body, ...options });

    it(`/${path} returns the exact text`, async () => {
      assert.equal((await sendToRoute({ tokens: TOKENS })).text, TEXT);
    });

    it(`/${path} is interrupted if the generator raises`, async () => {
      const body = { tokens: TOKENS, should_raise: true };
      const { code, partial } = await getRejection(sendToRoute(body));
      assert.deepEqual([code, partial?.text], ['stream_interrupted', TEXT]);
    });
  }

  it('fails for an empty body', async () => {
    const turn = sendTurn({ endpoint: `${server.url.origin}/raw`, body: { tokens: [] } });
    assert.equal((await getRejection(turn)).code, 'agent_error');
  });

  it('names the cause if a hand-formatted frame has a line break', async () => {
    const turn = sendTurn({
      endpoint: `${server.url.origin}/hand-formatted`,
      body: { tokens: ['a\nb'] },
    });
    const { code, message } = await getRejection(turn);
    assert.equal(code, 'protocol_error');
    assert.match(message, /start each line of a token with "data:"/);
  });
});

describe("textStream against the AI SDK's text stream", () => {
  async function sendToModel(chunks: readonly object[]) {
    const stream = simulateReadableStream({ chunks: chunks as never[] });
    const model = new MockLanguageModelV4({ doStream: { stream } });
    const server = await startLoopbackServer(async (request) => {
      const { messages } = (await request.json()) as { messages: [] };
      const result = streamText({ model, messages, onError: () => undefined });
      return createTextStreamResponse({ stream: toTextStream({ stream: result.stream }) });
    });
    return sendTurn({ endpoint: server.origin }).finally(() => server.close());
  }

  it('returns the exact text under default options', async () => {
    assert.equal((await sendToModel(createTextStep(...TOKENS))).text, TEXT);
  });

  it('fails if the provider fails before the first token', async () => {
    const error = await getRejection(sendToModel([{ type: 'error', error: 'Invalid key' }]));
    assert.equal(error.code, 'agent_error');
    assert.match(error.message, /had no text/);
  });
});

describe('textStream with a body that is shorter than its HTTP framing', () => {
  const responses = {
    'Content-Length': 'Content-Length: 9\r\n\r\nHel',
    'chunked encoding': 'Transfer-Encoding: chunked\r\n\r\n3\r\nHel\r\n',
  };
  for (const [framing, response] of Object.entries(responses)) {
    for (const connection of ['close', 'keep-alive']) {
      it(`is interrupted with ${framing} and Connection: ${connection}`, async (t) => {
        const head = `HTTP/1.1 200 OK\r\nConnection: ${connection}\r\n`;
        const server = createServer((socket) => {
          socket.once('data', () => socket.end(head + response));
        });
        await once(server.listen(0, '127.0.0.1'), 'listening');
        t.after(() => server.close());
        const { port } = server.address() as AddressInfo;
        const error = await getRejection(sendTurn({ endpoint: `http://127.0.0.1:${port}` }));
        assert.equal(error.code, 'stream_interrupted');
      });
    }
  }
});
