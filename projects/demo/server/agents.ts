import { Hono } from 'hono';
import {
  connect,
  endWith,
  ignoreElements,
  interval,
  map,
  merge,
  takeUntil,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import { scriptedAgent, type Handler, type Script } from 'turnstream/testing';
import { createChatScript } from './script/chat-script.ts';
import type { ProtocolCapabilities } from './script/booking-script.ts';
import { supportScript } from './script/support-script.ts';
import { isolateVisitors } from './visitors.ts';

const WORD_DELAY_MS = 25;
const HEARTBEAT_INTERVAL_MS = 1500;

const CAPABILITIES_BY_PROTOCOL: Readonly<Record<string, ProtocolCapabilities>> = {
  ndjson: {},
  durable: {},
  runtime: { hasQuestions: true, hasApprovals: true },
  openai: {},
  'ag-ui': { hasQuestions: true, hasApprovals: true },
  'ai-sdk': { hasApprovals: true },
  'openai-responses': { hasApprovals: true },
  text: {},
  langgraph: { hasApprovals: true },
  a2a: {},
};

const LISTING_PROTOCOLS = ['runtime', 'langgraph'];

/** Serves the scripted agent under one path per protocol. */
export function createAgentRoutes(): Hono {
  const app = new Hono();
  for (const [protocol, capabilities] of Object.entries(CAPABILITIES_BY_PROTOCOL)) {
    const createAgent = (): Handler => createDemoAgent(createChatScript(capabilities));
    // A server that lists conversations must list only the visitor's own.
    const agent = LISTING_PROTOCOLS.includes(protocol)
      ? isolateVisitors(createAgent)
      : createAgent();
    app.all(`/${protocol}/*`, ({ req }) => agent(req.raw));
  }
  const supportAgent = createDemoAgent(supportScript);
  app.post('/support/ai-sdk', ({ req }) => supportAgent(req.raw));
  return app;
}

/** Streams at a model's rate, with heartbeats so that the app can use a short idle timeout. */
export function createDemoAgent(script: Script): Handler {
  const agent = scriptedAgent({ script, delayMs: WORD_DELAY_MS });
  agent.reshape(withHeartbeats());
  // A client disconnect already cancels the body. Passing `request.signal` would also log an error.
  return (request) => agent(request, { signal: new AbortController().signal });
}

/** Emits an empty line periodically. Both SSE and NDJSON ignore one between frames. */
function withHeartbeats(): MonoTypeOperatorFunction<Uint8Array> {
  return connect((bytes$) =>
    merge(
      bytes$,
      interval(HEARTBEAT_INTERVAL_MS).pipe(
        map(() => new TextEncoder().encode('\n')),
        takeUntil(bytes$.pipe(ignoreElements(), endWith(true))),
      ),
    ),
  );
}
