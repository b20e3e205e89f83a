/*
 * Sends every protocol infinite or deeply nested input at the default limits, and prints each
 * result.
 */
import { openConversation, toStreamError } from 'turnstream';
import { scriptedAgent } from 'turnstream/testing';
import { AGENTS } from './protocols';

const DEPTH = 100_000;

/** Factories for a stream's replacement response. `prefix` is the text that starts an event. */
const INPUTS: Record<string, (headers: Headers, prefix: string) => Response> = {
  'an infinite line': (headers, prefix) =>
    new Response(createInfiniteStream(prefix, 'x'), { headers }),
  'an infinite line of CJK': (headers, prefix) =>
    new Response(createInfiniteStream(prefix, '世'), { headers }),
  'infinite short lines': (headers, prefix) =>
    new Response(createInfiniteStream('', prefix ? 'data: 1\n' : '1\n'), { headers }),
  'an infinite error body': () =>
    new Response(createInfiniteStream('{"error":"', 'x'), { status: 400 }),
  'deep arrays': (headers, prefix) =>
    new Response(`${prefix}${'['.repeat(DEPTH)}${']'.repeat(DEPTH)}\n\n`, { headers }),
  'deep objects': (headers, prefix) =>
    new Response(`${prefix}${'{"a":'.repeat(DEPTH)}1${'}'.repeat(DEPTH)}\n\n`, { headers }),
};

function createInfiniteStream(prefix: string, repeatedText: string): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  const chunk = encoder.encode(repeatedText.repeat(16_384));
  return new ReadableStream({
    start: (controller) => controller.enqueue(encoder.encode(prefix)),
    pull: (controller) => controller.enqueue(chunk),
  });
}

async function main(): Promise<void> {
  for (const [protocol, createAgent] of Object.entries(AGENTS)) {
    for (const [input, createResponse] of Object.entries(INPUTS)) {
      const server = scriptedAgent();
      const agent = createAgent({
        endpoint: `/${protocol}`,
        async fetch(url, init) {
          const response = await server(url, init);
          const contentType = response.headers.get('content-type') ?? '';
          if (!/event-stream|ndjson/.test(contentType)) return response;
          await response.body?.cancel();
          return createResponse(
            response.headers,
            contentType.includes('ndjson') ? '' : 'event: data\ndata: ',
          );
        },
      });
      const chat = openConversation(agent, { reconnect: { initialDelayMs: 1, maxDelayMs: 1 } });
      const result = await chat.send('Hi').then(
        () => ({ code: 'complete', message: '' }),
        (error: unknown) => toStreamError(error),
      );
      chat.close();
      console.log(JSON.stringify([protocol, input, result.code, result.message]));
    }
  }
}

void main();
