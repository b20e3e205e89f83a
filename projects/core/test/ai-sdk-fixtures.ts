import { from, lastValueFrom } from 'rxjs';
import {
  collect,
  openConversation,
  type Conversation,
  type ConversationOptions,
  type NativeData,
  type Reply,
} from 'turnstream';
import {
  aiSdk,
  type AiSdkAgent,
  type AiSdkBody,
  type AiSdkEvent,
  type AiSdkExtra,
  type AiSdkOptions,
  type AiSdkTurnOptions,
  type AiSdkUserMessage,
  type UiMessage,
  type UiPart,
} from 'turnstream/ai-sdk';
import {
  sseFrame,
  streamResponse,
  withFaults,
  type FaultyServer,
  type Script,
} from 'turnstream/testing';
import { createPlay } from '../src/testing/script';
import { aiSdkServer } from '../src/testing/servers/ai-sdk-server';

export interface PostedBody extends AiSdkBody {
  readonly messages: readonly (Omit<UiMessage, 'parts'> & {
    readonly parts: readonly (UiPart & NativeData)[];
  })[];
}

interface Harness {
  readonly agent: AiSdkAgent;
  readonly server: FaultyServer;
  readonly getPostBodies: () => PostedBody[];
  readonly openChat: (
    overrides?: ConversationOptions<AiSdkExtra>,
  ) => Conversation<AiSdkEvent, AiSdkExtra, AiSdkTurnOptions, AiSdkUserMessage>;
}

export const FAST_RECONNECT = { initialDelayMs: 1, maxDelayMs: 2 };
export const USER_INPUT = { messages: [{ role: 'user', content: 'Hi' }] } as const;
export const DONE = '[DONE]';
export const createTextChunks = (delta: string, id = '0'): object[] => [
  { type: 'text-start', id },
  { type: 'text-delta', id, delta },
  { type: 'text-end', id },
];
export const createCallChunk = (toolCallId: string, overrides = {}): object => ({
  type: 'tool-input-available',
  toolCallId,
  toolName: 'look',
  input: {},
  ...overrides,
});

function createHarness(server: FaultyServer, options: Partial<AiSdkOptions>): Harness {
  const agent = aiSdk({ endpoint: '/chat', fetch: server, ...options });
  return {
    agent,
    server,
    getPostBodies: () =>
      server.requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body) as PostedBody),
    openChat: (overrides: ConversationOptions<AiSdkExtra> = {}) =>
      openConversation(agent, { id: 'c', reconnect: FAST_RECONNECT, ...overrides }),
  };
}

/** Responds to each request with the next list of chunks, or with 204 if it is empty or missing. */
export function setUpRecorded(
  responses: unknown[][],
  options: Partial<AiSdkOptions> = {},
): Harness {
  const server = withFaults(() => {
    const chunks = responses.shift();
    return chunks?.length
      ? streamResponse(from(chunks.map((chunk) => sseFrame(chunk))), 'text/event-stream')
      : new Response(null, { status: 204 });
  });
  return createHarness(server, options);
}

export function setUpScripted(script: Script, options: Partial<AiSdkOptions> = {}): Harness {
  const serve = aiSdkServer(createPlay(script));
  const handler = (request: Request): Response | Promise<Response> =>
    serve(request, new URL(request.url).pathname.split('/').slice(2));
  return createHarness(withFaults(handler), options);
}

export function collectReply(chunks: unknown[]): Promise<Reply<AiSdkExtra>> {
  const { agent } = setUpRecorded([chunks]);
  return lastValueFrom(agent.turn(USER_INPUT).pipe(collect(agent)));
}
