/** A protocol-independent description of one reply. */
export interface FixtureOptions {
  readonly deltas: readonly string[];
  /** Whether `deltas` are a tool call's JSON input instead of text. */
  readonly isToolInput?: boolean;
  /** Native protocol events that precede the deltas. */
  readonly leadingEvents?: readonly object[];
  /** The number of messages already in the conversation. */
  readonly historyLength?: number;
  /** The number of turns to split `deltas` across, for a protocol that replays a log. */
  readonly turnCount?: number;
}

/** The input of a client under test: a mock `fetch` that streams the reply, and the history. */
export interface Fixture extends FixtureOptions {
  readonly fetch: (url: unknown, init?: RequestInit) => Promise<Response>;
  readonly history: readonly {
    readonly id: string;
    readonly role: 'user' | 'assistant';
    readonly content: string;
  }[];
}

/** Consumes the fixture's stream with one client, and returns the reply text. */
export type ClientRunner = (fixture: Fixture) => Promise<string>;

/** A wire format, and the clients that are measured on it. */
export interface Protocol {
  readonly contentType: string;
  /** Returns the response body, as one string per event. */
  createFrames(options: FixtureOptions): string[];
  /** Returns the body for a non-streaming request: `null` for a 204, `undefined` to stream. */
  getJsonResponse?(url: string, fixture: Fixture, init?: RequestInit): unknown;
  /** Returns the text in one parsed frame. Used by the baseline. */
  extractText(frame: never): string | undefined;
  readonly canStreamToolInput?: boolean;
  readonly turnstream: ClientRunner;
  readonly competitors: Readonly<Record<string, ClientRunner>>;
}

export const ENDPOINT = 'http://agent.test/agent';

/** @param fieldLines - SSE fields that precede `data`, such as `id: 1\n`. */
export function toSseFrame(data: unknown, fieldLines = ''): string {
  return `${fieldLines}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
}

/** @param chunkSize - Bytes per chunk of the response body. Default: one event per chunk. */
export function createFixture(
  protocol: Protocol,
  options: FixtureOptions,
  chunkSize?: number,
): Fixture {
  const frames = protocol.createFrames(options);
  const encoder = new TextEncoder();
  const chunks = chunkSize
    ? splitBytes(encoder.encode(frames.join('')), chunkSize)
    : frames.map((frame) => encoder.encode(frame));
  const jsonCache = new Map<string, string | undefined>();
  const fixture: Fixture = {
    ...options,
    history: Array.from({ length: options.historyLength ?? 0 }, (_, index) => ({
      id: `m${index}`,
      role: index % 2 ? 'assistant' : 'user',
      content: `Message ${index}, from earlier in this conversation.`,
    })),
    fetch(input, init) {
      const url = input instanceof Request ? input.url : String(input);
      const cacheKey = `${init?.method ?? 'GET'} ${url}`;
      if (!jsonCache.has(cacheKey)) {
        jsonCache.set(cacheKey, JSON.stringify(protocol.getJsonResponse?.(url, fixture, init)));
      }
      const json = jsonCache.get(cacheKey);
      if (json === 'null') return Promise.resolve(new Response(null, { status: 204 }));
      const contentType = json === undefined ? protocol.contentType : 'application/json';
      return Promise.resolve(
        new Response(json ?? createBodyStream(chunks, url.includes('live=sse')), {
          headers: { 'content-type': contentType },
        }),
      );
    },
  };
  return fixture;
}

function splitBytes(bytes: Uint8Array, chunkSize: number): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / chunkSize) }, (_, index) =>
    bytes.subarray(index * chunkSize, (index + 1) * chunkSize),
  );
}

/** @param isLive - Keeps the stream open after the last chunk, as a live log subscription does. */
function createBodyStream(
  chunks: readonly Uint8Array[],
  isLive: boolean,
): ReadableStream<Uint8Array> {
  let nextIndex = 0;
  return new ReadableStream({
    pull(controller) {
      const chunk = chunks[nextIndex++];
      if (chunk) controller.enqueue(chunk);
      else if (!isLive) controller.close();
    },
  });
}
