import { DurableStreamTestServer } from '@durable-streams/server';
import assert from 'node:assert/strict';
import { after, it } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { lastValueFrom } from 'rxjs';
import { reconnect, reduceToState, textOf } from 'turnstream';
import { durable } from 'turnstream/durable';

const server = new DurableStreamTestServer({ port: 0, host: '127.0.0.1', longPollTimeout: 100 });
const endpoint = await server.start();
after(() => server.stop());

for (const live of ['sse', 'long-poll'] as const) {
  it(`reads a generic log across an idle period until it closes, over ${live}`, async () => {
    const urls: string[] = [];
    let batch = 0;
    const writeChunk = (method: string, chunk?: object, headers?: object) =>
      fetch(`${endpoint}/${live}`, {
        method,
        headers: { 'content-type': 'application/json', ...headers },
        body:
          chunk &&
          JSON.stringify([{ ...chunk, messageId: 'm', position: { batch: batch++, index: 0 } }]),
      });
    await writeChunk('PUT');
    await writeChunk('POST', { type: 'message-started' });
    const agent = durable({
      endpoint,
      live,
      fetch: (url, init) => {
        urls.push(url);
        return fetch(url, init);
      },
    });
    const finalStatePromise = lastValueFrom(
      agent.updates(live, '-1').pipe(reconnect(), reduceToState(agent)),
    );

    await writeChunk('POST', { type: 'message-delta', kind: 'text', delta: 'Hel' });
    // Several of the server's long polls time out meanwhile.
    await delay(1500);
    await writeChunk('POST', { type: 'message-delta', kind: 'text', delta: 'lo' });
    await writeChunk('POST', undefined, { 'stream-closed': 'true' });
    const { messages, connection } = await finalStatePromise;
    assert.deepEqual([textOf(messages), connection], ['Hello', 'closed']);
    assert.equal(
      urls.some((url) => url.includes('cursor=')),
      live === 'long-poll',
    );
  });
}
