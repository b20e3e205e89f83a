import * as fc from 'fast-check';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { lastValueFrom, of } from 'rxjs';
import { reconnect, reduceToState, textOf, getToolCalls, type ConversationState } from 'turnstream';
import { createResponse, splitAt } from '../../../test/helpers';
import { durable, type DurableExtra, type Snapshot } from './index';

interface Exchange {
  request: { url: string };
  response: { status: number; headers: Record<string, string>; body: string };
}

const RECORDINGS_DIRECTORY = join(__dirname, '../../../test/recordings');
const CLOSED_HEADERS = { 'stream-next-offset': 'end', 'stream-closed': 'true' };
const readRecording = (name: string) =>
  JSON.parse(readFileSync(join(RECORDINGS_DIRECTORY, name), 'utf8'));
const recordingNames = ['flue-2.3.0', 'bapx', 'flue-1.0.0-beta.9'].flatMap((dialect) =>
  readdirSync(join(RECORDINGS_DIRECTORY, dialect))
    .filter((file) => !file.includes('expected'))
    .map((file) => `${dialect}/${file.replace('.json', '')}`),
);

/**
 * Replays the recorded reads in order, and then closes the log. A second history request gets the
 * final history.
 */
function replayRecording(name: string, splitOffsets: number[]) {
  const reads: Exchange[] = readRecording(`${name}.json`).exchanges.filter(
    ({ request }: Exchange) => request.url.includes('view='),
  );
  const updates = reads
    .filter(({ request, response }) => request.url.includes('updates') && response.status === 200)
    // Skip idle polls, after which the client would delay its next request.
    .filter(
      ({ request, response }) =>
        !request.url.includes(`offset=${response.headers['stream-next-offset']}`),
    );
  const histories = reads[0]!.request.url.includes('history') ? [reads[0]!.response.body] : [];
  const live = updates[0]!.request.url.includes('sse') ? 'sse' : 'long-poll';
  const agent = durable({
    endpoint: '/',
    live,
    async fetch(url) {
      if (url.includes('history')) {
        return Response.json(
          JSON.parse(histories.shift() ?? 'null') ?? readRecording(`${name}.expected.json`),
        );
      }
      const response = updates.shift()?.response;
      if (response) {
        return new Response(
          createResponse(splitAt(response.body, splitOffsets), '').body,
          response,
        );
      }
      return live === 'sse'
        ? createResponse(
            ['event: control\ndata:{"streamNextOffset":"end","streamClosed":true}\n\n'],
            'text/event-stream',
          )
        : new Response(null, { status: 204, headers: CLOSED_HEADERS });
    },
  });
  const events$ = histories.length ? agent.observe('c') : agent.updates('c', '-1');
  return lastValueFrom(events$.pipe(reconnect({ initialDelayMs: 0 }), reduceToState(agent)));
}

function reduceSnapshot(snapshot: Snapshot) {
  return lastValueFrom(
    of({ type: 'snapshot' as const, snapshot }).pipe(reduceToState(durable({ endpoint: '/' }))),
  );
}

/**
 * Normalizes two known differences of a streamed state: adjacent text blocks are merged, and a
 * mid-step snapshot has no model.
 */
function normalizeState(
  name: string,
  { messages, busy, error, extra }: ConversationState<DurableExtra>,
) {
  const { conversationId, settlements, hidden, running } = extra;
  const normalizedMessages = messages.map((message) => ({
    ...message,
    ...(name.endsWith('adjacent-blocks') && { parts: textOf(message).replace('\n\n', '') }),
    ...(name === 'bapx/long-poll' && { metadata: { ...message.metadata, model: undefined } }),
  }));
  return {
    messages: normalizedMessages,
    busy,
    error,
    conversationId,
    settlements,
    hidden,
    running,
  };
}

it.each(recordingNames)("replays %s to the server's own history, at any split", async (name) => {
  const snapshot: Snapshot = readRecording(`${name}.expected.json`);
  const expected = normalizeState(name, await reduceSnapshot(snapshot));
  expect(expected.settlements).toEqual(snapshot.settlements);
  expect(expected.messages.length + expected.hidden.length).toBe(snapshot.messages.length);
  await fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 40 }), async (splitOffsets) => {
      expect(normalizeState(name, await replayRecording(name, splitOffsets))).toEqual(expected);
    }),
    { seed: 1, numRuns: 8 },
  );
});

it.each(['flue-2.3.0', 'bapx', 'flue-1.0.0-beta.9'])(
  'renders the tool calls and the abort of %s',
  async (dialect) => {
    const { messages } = await replayRecording(`${dialect}/tools`, []);
    expect(textOf(messages.slice(1))).toBe('Checking.\n\nOslo: 7 °C ☔. The other tool failed.');
    expect(getToolCalls(messages)).toMatchObject([
      { name: 'weather', status: 'success', input: { city: 'Oslo' }, output: { celsius: 7 } },
      { name: 'broken', status: 'error', error: 'backend unavailable' },
    ]);
    const aborted = await replayRecording(`${dialect}/abort`, []);
    expect(aborted.messages.map(({ status }) => status)).toEqual(['complete', 'stopped']);
    expect(aborted.extra.hidden.map((message) => textOf(message))).toEqual(
      Array(2).fill('Submission was aborted.'),
    );
  },
);

it('reports a failed turn with its reason, and keeps its text', async () => {
  const { messages, error } = await replayRecording('flue-2.3.0/failed', []);
  expect([messages[1]!.status, textOf(messages[1]!), error?.message]).toEqual([
    'failed',
    'Partial ans',
    expect.stringContaining('refused'),
  ]);
});

it('counts cached tokens as input tokens', async () => {
  const { messages } = await replayRecording('bapx/text-sse', []);
  expect(messages[1]!.usage).toEqual({
    inputTokens: 2184,
    outputTokens: 8,
    totalTokens: 2192,
    cachedInputTokens: 0,
    cacheWriteTokens: 1092,
  });
});
