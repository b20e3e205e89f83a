/* Measures the bytes fetched after a disconnect, and heap usage. Requires --expose-gc. */
import { createFlueClient } from '@flue/sdk';
import { setTimeout } from 'node:timers/promises';
import { firstValueFrom, type Observable } from 'rxjs';
import { openConversation, reconnect, type Fetch } from 'turnstream';
import { durable } from 'turnstream/durable';
import { ndjson, type NdjsonAgent } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent } from 'turnstream/testing';
import { printHeader, printRow } from './table.ts';
import { ENDPOINT, toSseFrame } from './fixture.ts';

async function measureRecoveryBytes(subscribe: (fetch: Fetch) => () => void): Promise<number> {
  const server = scriptedAgent({ script: () => ['An answer of a few sentences. '.repeat(10)] });
  const agent = durable({ endpoint: `${ENDPOINT}/durable`, fetch: server });
  for (let index = 0; index < 60; index++) {
    await firstValueFrom(agent.send('c', `Question ${index}?`));
  }
  let byteCount = 0;
  const unsubscribe = subscribe(async (url, init) => {
    const response = await server(url, init);
    const byteCounter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        byteCount += chunk.length;
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(byteCounter), response);
  });
  await setTimeout(300);
  byteCount = 0;
  server.drop();
  await setTimeout(3000);
  if (server.openStreams !== 1) {
    throw new Error(
      `measureRecoveryBytes(): expected 1 open stream after the disconnect, got ${server.openStreams}.`,
    );
  }
  unsubscribe();
  return byteCount;
}

function measureHeapMb(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 1e6;
}

/** Creates a `fetch` whose response body is generated on demand, 100 frames per chunk. */
function createGeneratedFetch(
  frameCount: number,
  createFrame: (index: number) => string,
  finalFrame: string,
): Fetch {
  const encoder = new TextEncoder();
  return () => {
    let sentCount = 0;
    const createChunk = (): string =>
      sentCount < frameCount
        ? Array.from({ length: 100 }, () => createFrame(sentCount++)).join('')
        : finalFrame;
    const body = new ReadableStream({
      pull: (controller) => controller.enqueue(encoder.encode(createChunk())),
    });
    return Promise.resolve(new Response(body));
  };
}

function createNdjsonAgent(frameCount: number): NdjsonAgent {
  const fetch = createGeneratedFetch(
    frameCount,
    () => '{"type":"text","content":"word "}\n',
    '{"type":"done"}\n',
  );
  return ndjson({ endpoint: ENDPOINT, fetch });
}

function createResumableStream(createEventId: (index: number) => string): Observable<unknown> {
  const createFrame = (index: number): string =>
    toSseFrame({ type: 'message:delta', delta: 'word ' }, `id: ${createEventId(index)}\n`);
  const fetch = createGeneratedFetch(
    1_000_000,
    createFrame,
    toSseFrame({ type: 'message:complete' }),
  );
  return runtime({ endpoint: ENDPOINT, fetch })
    .streamMessage({ conversationRef: 'c', content: 'Hi' })
    .pipe(reconnect());
}

printHeader('Network and memory usage', 'Metric', 'Result');
const turnstreamBytes = await measureRecoveryBytes((fetch) => {
  const chat = openConversation(durable({ endpoint: `${ENDPOINT}/durable`, fetch }), { id: 'c' });
  return () => chat.close();
});
const flueBytes = await measureRecoveryBytes((fetch) => {
  const observation = createFlueClient({
    url: `${ENDPOINT}/durable/c`,
    fetch: fetch as typeof globalThis.fetch,
  }).observe({ live: 'sse' });
  observation.subscribe(() => undefined);
  return () => observation.close();
});
printRow(
  'Bytes to recover from a disconnect at 120 messages',
  `${turnstreamBytes}; \`@flue/sdk\` ${flueBytes}, ${Math.round(flueBytes / turnstreamBytes)}× as many`,
);

const STREAMS = {
  'a raw stream': createNdjsonAgent(1_000_000).turn([]),
  'a resumable stream with sequential ids': createResumableStream(String),
  'a resumable stream with UUIDs': createResumableStream(() => crypto.randomUUID()),
};
for (const [name, events$] of Object.entries<Observable<unknown>>(STREAMS)) {
  const heapSamplesMb: number[] = [];
  let eventCount = 0;
  await events$.forEach(() => {
    if (++eventCount === 100_000 || eventCount === 1_000_000) heapSamplesMb.push(measureHeapMb());
  });
  printRow(
    `Heap growth of ${name} from 100,000 to 1,000,000 events`,
    `${((heapSamplesMb[1] ?? NaN) - (heapSamplesMb[0] ?? NaN)).toFixed(1)} MB`,
  );
}

const initialHeapMb = measureHeapMb();
const chat = openConversation(createNdjsonAgent(10_000));
for (let index = 0; index < 100; index++) await chat.send('Hi');
printRow(
  `Heap usage of a conversation with ${chat.state.messages.length} messages and 5 MB of text`,
  `${(measureHeapMb() - initialHeapMb).toFixed(1)} MB`,
);
chat.close();
