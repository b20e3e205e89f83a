import { scriptedAgent, type FaultyServer, type Script } from 'turnstream/testing';

const { fetch: originalFetch, Request: NodeRequest } = globalThis;

/** Resolves relative URLs, as a browser does. */
class BrowserRequest extends NodeRequest {
  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(typeof input === 'string' ? new URL(input, location.href) : input, init);
  }
}

afterEach(() => Object.assign(globalThis, { fetch: originalFetch, Request: NodeRequest }));

/** Replaces the global `fetch` with a scripted agent until the test ends. */
export function mockFetch(script: Script): FaultyServer {
  const server = scriptedAgent({ script });
  Object.assign(globalThis, { fetch: server, Request: BrowserRequest });
  return server;
}
