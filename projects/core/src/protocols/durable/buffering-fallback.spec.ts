import { concatMap, type MonoTypeOperatorFunction } from 'rxjs';
import { openConversation, type Fetch } from 'turnstream';
import { scriptedAgent, splitWords } from 'turnstream/testing';
import { durable, type DurableOptions } from './index';

const TEXT = 'word '.repeat(200);
const advanceTime = (ms: number) => jest.advanceTimersByTimeAsync(ms);

/** Forwards only full buffers, as nginx does. */
function bufferBytes(bufferSize: number): MonoTypeOperatorFunction<Uint8Array> {
  const buffer: number[] = [];
  return concatMap((bytes) => {
    buffer.push(...bytes);
    const forwarded = buffer.splice(0, buffer.length - (buffer.length % bufferSize));
    return forwarded.length ? [Uint8Array.from(forwarded)] : [];
  });
}

function setUp(wrapFetch = (send: Fetch) => send, options: Partial<DurableOptions> = {}) {
  const server = scriptedAgent({ script: () => splitWords(TEXT), delayMs: 1 });
  const chat = openConversation(
    durable({ endpoint: '/durable', fetch: wrapFetch(server), ...options }),
  );
  const getLiveModes = () =>
    new Set(server.requests.flatMap(({ url }) => url.searchParams.get('live') ?? []));
  return { server, chat, getLiveModes };
}

const hideOffsetHeader =
  (send: Fetch): Fetch =>
  async (url, init) => {
    const response = await send(url, init);
    response.headers.delete('stream-next-offset');
    return response;
  };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it.each([999, 4096, 1_000_000])(
  'completes a reply by long-polling behind a buffer of %i bytes',
  async (bufferSize) => {
    const { server, chat, getLiveModes } = setUp();
    server.reshape(bufferBytes(bufferSize));
    const turn = chat.send('Hi');
    await advanceTime(2500);
    expect([chat.state.busy, chat.state.connection, server.openStreams]).toEqual([
      false,
      'live',
      0,
    ]);
    expect((await turn).text).toBe(TEXT);
    expect(getLiveModes()).toEqual(new Set(['sse', 'long-poll']));
    chat.close();
  },
);

it('keeps an idle stream that is not buffered', async () => {
  const { server, chat, getLiveModes } = setUp();
  void chat.send('Hi');
  await advanceTime(3_600_000);
  expect([getLiveModes(), server.requests.length]).toEqual([new Set(['sse']), 2]);
  chat.close();
});

it("never polls with live: 'sse'", async () => {
  const { server, chat, getLiveModes } = setUp(undefined, { live: 'sse' });
  server.reshape(bufferBytes(1_000_000));
  void chat.send('Hi');
  await advanceTime(10_000);
  expect(getLiveModes()).toEqual(new Set(['sse']));
  chat.close();
});

it('returns to SSE after a slow start if CORS hides the headers of a poll', async () => {
  const { server, chat } = setUp(hideOffsetHeader);
  server.cut('stall', 1);
  const turn = chat.send('Hi');
  await advanceTime(2500);
  expect((await turn).text).toBe(TEXT);
  chat.close();
});

it('names the hidden header if the stream is buffered too', async () => {
  const { server, chat } = setUp(hideOffsetHeader);
  server.reshape(bufferBytes(1_000_000));
  void chat.send('Hi');
  await advanceTime(45_000);
  expect(chat.state.error?.message).toContain('Access-Control-Expose-Headers');
  chat.close();
});
