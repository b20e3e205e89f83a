import { withFaults, type FaultyServer } from './faults';
import type { ProtocolServer } from './respond';
import { createPlay, splitWords, type Play, type Script } from './script';
import { a2aServer } from './servers/a2a-server';
import { agUiServer } from './servers/ag-ui-server';
import { aiSdkServer } from './servers/ai-sdk-server';
import { durableServer } from './servers/durable-server';
import { langGraphServer } from './servers/langgraph-server';
import { ndjsonServer } from './servers/ndjson-server';
import { openAiServer } from './servers/openai-server';
import { responsesServer } from './servers/responses-server';
import { runtimeServer } from './servers/runtime-server';
import { textServer } from './servers/text-server';

const SERVER_FACTORIES: Readonly<Record<string, (play: Play) => ProtocolServer>> = {
  ndjson: ndjsonServer,
  durable: durableServer,
  runtime: runtimeServer,
  openai: openAiServer,
  'ag-ui': agUiServer,
  'ai-sdk': aiSdkServer,
  text: textServer,
  'openai-responses': responsesServer,
  langgraph: langGraphServer,
  a2a: a2aServer,
};

/** Options of {@link scriptedAgent}. */
export interface ScriptedAgentOptions {
  /** Default: echoes the user's message. */
  readonly script?: Script;
  /** The delay before each step. Default: no delay and no timer. */
  readonly delayMs?: number;
}

const echoScript: Script = ({ text }) => splitWords(`You said: ${text}`);

/**
 * Creates a mock server that runs a script over every protocol, with fault injection. The endpoint
 * selects the protocol by a path segment, under any prefix: `/ndjson`, `/durable`, `/runtime`,
 * `/openai`, `/openai-responses`, `/ag-ui`, `/ai-sdk`, `/langgraph`, `/a2a` or `/text`.
 *
 * @example
 * const agent = ndjson({ endpoint: '/ndjson', fetch: scriptedAgent({ script: () => ['Hel', 'lo'] }) });
 */
export function scriptedAgent({
  script = echoScript,
  delayMs,
}: ScriptedAgentOptions = {}): FaultyServer {
  const play = createPlay(script, delayMs);
  const servers = new Map(
    Object.entries(SERVER_FACTORIES).map(([name, createServer]) => [name, createServer(play)]),
  );
  return withFaults((request) => {
    const { pathname } = new URL(request.url);
    const segments = pathname.split('/').map(decodeURIComponent);
    const mountIndex = segments.findIndex((segment) => servers.has(segment));
    const server = servers.get(segments[mountIndex] ?? '');
    if (server) return server(request, segments.slice(mountIndex + 1));
    const protocols = [...servers.keys()].join(', ');
    return new Response(
      `scriptedAgent(): the path "${pathname}" must contain one of these segments: ${protocols}.`,
      { status: 404 },
    );
  });
}
