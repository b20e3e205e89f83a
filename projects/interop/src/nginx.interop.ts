import assert from 'node:assert/strict';
import { after, before, describe, it, type TestContext } from 'node:test';
import { NEVER, concat, firstValueFrom, of } from 'rxjs';
import { openConversation, textOf, type Agent } from 'turnstream';
import { durable, type DurableAgent } from 'turnstream/durable';
import { ndjson } from 'turnstream/ndjson';
import { runtime } from 'turnstream/runtime';
import { scriptedAgent, type Handler, type Script } from 'turnstream/testing';
import { getRejection, summarizeMessages, waitUntil } from '../../core/test/helpers.ts';
import { startLoopbackServer } from '../../core/test/loopback.ts';
import { AGENTS } from '../../core/test/protocols.ts';
import { assertMatchesHistory } from './flue/assert-matches-history.ts';
import { startFlue } from './flue/start-flue.ts';
import { startNginx, type Nginx } from './nginx.ts';
import type { ServerProcess } from './server-process.ts';

/** Below the idle timeout, which must not be what ends the buffering. */
const TEST_OPTIONS = { timeout: 30_000 };

async function startProxiedServer(t: TestContext, handler: Handler, directives?: string) {
  const upstream = await startLoopbackServer(handler);
  const nginx = await startNginx(upstream.origin, directives);
  t.after(() => Promise.all([nginx.stop(), upstream.close()]));
  return nginx.origin;
}

function openChat(t: TestContext, agent: Agent) {
  const chat = openConversation(agent, { reconnect: false });
  t.after(() => chat.close());
  return chat;
}

describe('Flue behind nginx with default settings', () => {
  let flue: ServerProcess;
  let nginx: Nginx;
  let agent: DurableAgent;
  // Not in the suite's body, which runs even if a filter skips the suite and its `after` hook.
  before(async () => {
    flue = await startFlue({ TOKENS_PER_SECOND: '2000' });
    nginx = await startNginx(flue.url.origin);
    agent = durable({ endpoint: nginx.origin + flue.url.pathname });
  });
  after(() => Promise.all([nginx.stop(), flue.kill()]));

  for (const text of ['Hi', '#tools', '#words1500']) {
    it(`completes "${text}" and the next turn with no option set`, TEST_OPTIONS, async (t) => {
      const chat = openConversation(agent);
      t.after(() => chat.close());
      await chat.send(text);
      assert.equal((await chat.send('Hi')).text, 'Hello from Flue.');
      assert.equal(chat.state.connection, 'live');
      await assertMatchesHistory(chat.state, flue.url);
    });
  }

  it('completes wait()', TEST_OPTIONS, async () => {
    const admission = await firstValueFrom(agent.send('wait', '#words300'));
    assert.equal((await firstValueFrom(agent.wait(admission))).outcome, 'completed');
  });
});

const unfinishedScript: Script = () => concat(of('Hel'), NEVER);

for (const [path, createAgent] of Object.entries(AGENTS)) {
  it(`${path} returns the complete reply with default settings`, TEST_OPTIONS, async (t) => {
    const origin = await startProxiedServer(t, scriptedAgent({ delayMs: 5 }));
    const chat = openChat(t, createAgent({ endpoint: `${origin}/${path}` }));
    assert.equal((await chat.send('Hi')).text, 'You said: Hi');
  });

  it(`${path} streams with X-Accel-Buffering: no`, TEST_OPTIONS, async (t) => {
    const server = scriptedAgent({ script: unfinishedScript });
    const origin = await startProxiedServer(t, async (request) => {
      const response = await server(request);
      response.headers.set('x-accel-buffering', 'no');
      return response;
    });
    const chat = openChat(t, createAgent({ endpoint: `${origin}/${path}` }));
    void chat.send('Hi');
    const { messages } = await waitUntil(
      chat.state$,
      (state) => textOf(state.messages.slice(1)),
      20_000,
    );
    assert.deepEqual(summarizeMessages(messages.slice(1)), ['assistant streaming: Hel']);
  });
}

it('a runtime approval arrives only with proxy_buffering off', TEST_OPTIONS, async (t) => {
  const script: Script = () => [{ type: 'approval', name: 'pay', title: 'Pay?' }];
  const bufferedOrigin = await startProxiedServer(t, scriptedAgent({ script }));
  const bufferedAgent = runtime({ endpoint: `${bufferedOrigin}/runtime`, idleTimeoutMs: 2000 });
  assert.equal((await getRejection(openChat(t, bufferedAgent).send('Hi'))).code, 'stalled');

  const origin = await startProxiedServer(t, scriptedAgent({ script }), 'proxy_buffering off;');
  const chat = openChat(t, runtime({ endpoint: `${origin}/runtime` }));
  void chat.send('Hi');
  const { requests } = await waitUntil(chat.state$, (state) => state.requests.length, 20_000);
  assert.equal(requests[0]?.title, 'Pay?');
});

it("explains nginx's 413 for a body above 1 MB", TEST_OPTIONS, async (t) => {
  const origin = await startProxiedServer(t, scriptedAgent());
  const chat = openChat(t, ndjson({ endpoint: `${origin}/ndjson` }));
  const { status, message } = await getRejection(chat.send('x'.repeat(1_100_000)));
  assert.equal(status, 413);
  assert.match(message, /history or a file is too large/);
});
