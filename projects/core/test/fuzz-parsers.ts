/* Feeds malformed input to the core's parsers, and prints the name of each that passes. */
import * as fc from 'fast-check';
import { firstValueFrom, lastValueFrom, timer } from 'rxjs';
import {
  collect,
  isStreamError,
  openConversation,
  persist,
  selectPartialObject,
  tryParseJson,
  type Agent,
  type ConnectionOptions,
} from 'turnstream';
import { ndjson } from 'turnstream/ndjson';
import { scriptedAgent } from 'turnstream/testing';
import { textStream } from 'turnstream/text';
import { getFuzzOptions } from './fuzz-options';
import { AGENTS } from './protocols';
import FORMAT_1 from './stored/format-1.json';

const HISTORY = [{ role: 'user', content: 'Hi' }] as const;
const encoder = new TextEncoder();

// prettier-ignore
const BODY_TOKENS = [
  '\n', '\n', '\n\n', '\r', '\r\n', ' ', '\ufeff', '\0', '世', '😀', 'a', '{', '}', '"', '[DONE]',
  'data:', 'data: ', 'data', 'event:', 'event: error', 'event: done', 'id: 1', ': ping', 'error: x',
  '{"type":"text","delta":"é"}\n', '{"type":"text","delta":"b"}\n', '{"type":"text"}', 'null',
  '{"type":"done"}', '{"type":"tool","names":["a"]}\n', '{"type":"error"}', '{"error":"x"}', '<END>',
].map((token) => [...encoder.encode(token)]);
const bodies = fc
  .array(fc.constantFrom(...BODY_TOKENS, [0xff], [0xe4, 0xb8]), { maxLength: 14, size: 'max' })
  .map((tokens) => Uint8Array.from(tokens.flat()));
const chunkSizes = fc.integer({ min: 1, max: 7 });

// prettier-ignore
const JSON_TOKENS = [
  '', '{', '}', '[', ']', ',', ':', '"', '\\', '\\u12', '\\ud83d', '-', '.', 'e', '01', '1e999',
  'tru', 'null', '\n', '\t', '\0', '😀', '"__proto__":', '```', '['.repeat(5000),
];
const STORED_VALUES = [undefined, null, 0, -1, 1e9, '', 'x', true, [], [null], [{}], {}];

function assertTrue(condition: boolean, actual: unknown): void {
  if (!condition) throw new Error(`Unexpected result: ${JSON.stringify(actual)}`);
}

function createConnection(body: Uint8Array, size: number, contentType: string): ConnectionOptions {
  const chunks = Array.from({ length: Math.ceil(body.length / size) }, (_, index) =>
    body.subarray(index * size, (index + 1) * size),
  );
  const stream = new ReadableStream<Uint8Array>({
    start: (controller) => (
      chunks.forEach((chunk) => controller.enqueue(chunk)),
      controller.close()
    ),
  });
  const response = new Response(stream, { headers: { 'content-type': contentType } });
  return { endpoint: '/', fetch: () => Promise.resolve(response) };
}

/** A body gives the same text and the same `StreamError`, wherever its chunks end. */
function createBodyProperty(
  contentType: string,
  createAgent: (connection: ConnectionOptions) => Agent & Pick<ReturnType<typeof ndjson>, 'turn'>,
): fc.Property<[Uint8Array<ArrayBuffer>, number]> {
  const readBody = (body: Uint8Array, size: number): Promise<string> => {
    const agent = createAgent(createConnection(body, size, contentType));
    return firstValueFrom(agent.turn(HISTORY).pipe(collect(agent))).then(
      ({ text }) => `complete: ${text}`,
      (error: unknown) => {
        if (!isStreamError(error)) throw error;
        return `${error.code}: ${error.partial?.text}`;
      },
    );
  };
  return fc.property(bodies, chunkSizes, async (body, size) => {
    const results = [await readBody(body, size), await readBody(body, 1000)];
    assertTrue(results[0] === results[1], [new TextDecoder().decode(body), ...results]);
  });
}

/** The last partial value is that of `JSON.parse`, and what that rejects is `invalid_output`. */
const jsonProperty = fc.property(
  fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 3 }),
  fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...JSON_TOKENS)), { maxLength: 2 }),
  chunkSizes,
  async (value, edits, size) => {
    const text = edits
      .reduce((json, [position, deleteCount, token]) => {
        const index = 1 + (position % (json.length - 1));
        return json.slice(0, index) + token + json.slice(index + deleteCount);
      }, JSON.stringify(value))
      .toWellFormed();
    const agent = textStream(createConnection(encoder.encode(text), size * 20 - 19, 'text/plain'));
    const actual = await lastValueFrom(agent.turn(HISTORY).pipe(selectPartialObject(agent))).then(
      (result) => JSON.stringify(result),
      (error: unknown) => (isStreamError(error) ? error.code : error),
    );
    const parsed = tryParseJson(text);
    assertTrue(actual === (parsed ? JSON.stringify(parsed) : 'invalid_output'), [text, actual]);
  },
);

/** Replaces the value at the `position`th path of `json`. */
function replaceValue(json: string, position: number, replacement: unknown): string {
  let count = 0;
  JSON.parse(json, (_key, value: unknown) => (count++, value));
  let index = 0;
  const damaged: unknown = JSON.parse(json, (_key, value: unknown) =>
    index++ === position % count ? replacement : value,
  );
  return JSON.stringify(damaged ?? null);
}

/** A damaged entry of either format opens without an exception, and a send on it settles. */
const storedProperty = fc.property(
  fc.constantFrom(...Object.values(FORMAT_1)),
  fc.boolean(),
  fc.nat(),
  fc.constantFrom(...STORED_VALUES),
  async ({ protocol, id, items }, isFormat2, position, replacement) => {
    const entries = new Map<string, string>(Object.entries(items));
    const agent = AGENTS[protocol]?.({ endpoint: `/${protocol}`, fetch: scriptedAgent() });
    if (!agent) throw new Error(`AGENTS has no protocol "${protocol}".`);
    const runTurn = async (): Promise<void> => {
      const storage = persist({
        getItem: (key) => entries.get(key),
        setItem: (key, value) => entries.set(key, value),
        removeItem: (key) => entries.delete(key),
      });
      const chat = openConversation(agent, { id, storage, reconnect: false });
      const turn = chat
        .send('Hi')
        .catch((error: unknown) => assertTrue(isStreamError(error), error));
      // It may wait behind a restored approval.
      await Promise.race([turn, firstValueFrom(timer(5))]);
      chat.close();
      await turn;
    };
    if (isFormat2) await runTurn();
    for (const [key, json] of entries) {
      if (json.startsWith('{')) entries.set(key, replaceValue(json, position, replacement));
    }
    await runTurn();
  },
);

const createTextAgent = (options: object) => (connection: ConnectionOptions) =>
  textStream({ ...connection, ...options }) as never;
const PROPERTIES = {
  NDJSON: createBodyProperty('application/x-ndjson', ndjson),
  'raw text': createBodyProperty('text/plain', createTextAgent({ endMarker: '<END>' })),
  'token events': createBodyProperty('text/event-stream', createTextAgent({})),
  'partial JSON': jsonProperty,
  'stored data': storedProperty,
};

async function main(): Promise<void> {
  for (const [name, property] of Object.entries(PROPERTIES)) {
    await fc.assert(property as typeof jsonProperty, getFuzzOptions(500));
    console.log(name);
  }
}

void main();
