import * as fc from 'fast-check';
import { lastValueFrom } from 'rxjs';
import { collect, isStreamError, reduceToState, textOf } from 'turnstream';
import { ndjson } from 'turnstream/ndjson';
import { getRejection, createResponse } from '../../../test/helpers';
import { durable } from './index';

const id = fc.constantFrom('a', 'b', '__proto__');
const pollutingPayload = JSON.parse(
  '{"__proto__":{"polluted":1},"constructor":{"prototype":{"polluted":1}}}',
);
const part = fc.record({
  type: fc.constantFrom('text', 'dynamic-tool', 'file', 'data-x', 'new'),
  text: id,
  toolName: id,
  toolCallId: id,
  mediaType: id,
});
const message = fc.record({
  id,
  role: fc.constantFrom('user', 'assistant', 'system'),
  submissionId: id,
  parts: fc.array(part, { maxLength: 2 }),
  display: fc.constantFrom('visible', 'hidden'),
});
const settlement = {
  submissionId: id,
  outcome: fc.constantFrom('completed', 'failed', 'aborted', 'new'),
};
const FIELDS = {
  type: fc.constantFrom(
    ...'conversation-reset message-appended message-started message-delta tool-input tool-output tool-output-error data-part message-metadata message-completed submission-settled new'.split(
      ' ',
    ),
  ),
  snapshot: fc.record({
    conversationId: id,
    offset: id,
    messages: fc.array(message, { maxLength: 3 }),
    settlements: fc.array(fc.record(settlement), { maxLength: 2 }),
  }),
  message,
  messageId: id,
  kind: fc.constantFrom('text', 'reasoning'),
  delta: id,
  toolCallId: id,
  toolName: id,
  errorText: id,
  name: id,
  metadata: fc.constant(pollutingPayload),
  ...settlement,
};
const corruptionArbitrary = fc.option(
  fc.tuple(
    fc.constantFrom(...Object.keys(FIELDS), 'position', 'usage', 'error'),
    fc.jsonValue({ maxDepth: 1 }),
  ),
  { freq: 2 },
);

function reduceUpdates(body: string) {
  const headers = { 'stream-next-offset': '1', 'stream-up-to-date': 'true' };
  const agent = durable({ endpoint: '/', fetch: async () => new Response(body, { headers }) });
  return lastValueFrom(agent.updates('c', '-1', { live: false }).pipe(reduceToState(agent)));
}

it('reduces chunks in any order, or fails with a protocol error that names the invalid field', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.record(FIELDS), { maxLength: 12 }),
      corruptionArbitrary,
      fc.nat(),
      async (chunks, corruption, corruptionIndex) => {
        const log = chunks.map((chunk, batch) => ({
          ...chunk,
          position: { batch, index: 0 },
          ...(corruption &&
            batch === corruptionIndex % chunks.length && { [corruption[0]]: corruption[1] }),
        }));
        const result = await reduceUpdates(JSON.stringify(log)).catch((error) => error);
        if (isStreamError(result)) {
          expect([corruption === null, result.code, result.message]).toEqual([
            false,
            'protocol_error',
            expect.stringContaining('has no valid'),
          ]);
        } else {
          expect(typeof textOf(result.messages)).toBe('string');
          expect(new Set(result.messages.map((rendered: { id: string }) => rendered.id)).size).toBe(
            result.messages.length,
          );
        }
        expect({}).not.toHaveProperty('polluted');
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

it('rejects JSON that is nested 100,000 levels deep with a protocol error', async () => {
  const nestedJson = `${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`;
  const chunk = `{"type":"message-metadata","messageId":"m","position":{"batch":1,"index":0},"metadata":${nestedJson}}`;
  expect((await getRejection(reduceUpdates(`[${chunk}]`))).code).toBe('protocol_error');
  const agent = ndjson({
    endpoint: '/',
    fetch: async () => createResponse([`${nestedJson}\n`], ''),
  });
  expect((await getRejection(lastValueFrom(agent.turn([]).pipe(collect(agent))))).code).toBe(
    'protocol_error',
  );
});
