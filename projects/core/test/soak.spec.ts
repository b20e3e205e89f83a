import * as fc from 'fast-check';
import { isStreamError, openConversation, textOf } from 'turnstream';
import { scriptedAgent, splitWords } from 'turnstream/testing';
import { waitForCondition } from '../src/testing/conformance-kit';
import { startFaultProxy, type Fault } from './fault-proxy';
import { startLoopbackServer } from './loopback';
import { AGENTS } from './protocols';

/** `npm run test:soak` sets a higher `SOAK_TURNS`. */
const TURN_COUNT = Math.ceil(Number(process.env['SOAK_TURNS'] ?? 360) / Object.keys(AGENTS).length);
const TURNS_PER_CONVERSATION = 5;
const CONCURRENCY = 6;

const faults = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constantFrom('none', 'none', 'gzip', 'buffer') }) },
  {
    weight: 5,
    arbitrary: fc.record({
      kind: fc.constantFrom('reset', 'close', 'reset', 'close', 'stall'),
      offset: fc.nat(1800),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      kind: fc.constant('refuse'),
      status: fc.constantFrom(401, 429, 500, 503),
    }),
  },
  { weight: 1, arbitrary: fc.constant({ kind: 'lose-response' }) },
);
const getExpectedReply = (question: string) => `To ${question}: ${'größer 世界 👋🏽 '.repeat(3)}end.`;

it.each(Object.keys(AGENTS))(
  '%s ends each turn with the expected text or an accurate error status, through a faulty proxy',
  async (protocol) => {
    const runCounts = new Map<string, number>();
    const server = scriptedAgent({
      script: ({ text }) => (
        runCounts.set(text, (runCounts.get(text) ?? 0) + 1),
        splitWords(getExpectedReply(text))
      ),
    });
    const upstream = await startLoopbackServer(server);
    const plan = (await fc.sample(fc.noBias(faults), {
      seed: 20_270_102,
      numRuns: TURN_COUNT * 12,
    })) as Fault[];
    const plannedFaultCount = plan.length;
    const proxy = await startFaultProxy(upstream.origin, () => plan.pop() ?? { kind: 'none' });
    let tokenCount = 0;
    const agent = AGENTS[protocol]!({
      endpoint: `${proxy.origin}/${protocol}`,
      idleTimeoutMs: 300,
      token: () => `token-${tokenCount++}`,
    });
    const resultCodes = new Set<string>();
    let startedTurnCount = 0;

    async function runConversation() {
      const chat = openConversation(agent, { reconnect: { initialDelayMs: 1, maxDelayMs: 5 } });
      for (
        let index = 0;
        index < TURNS_PER_CONVERSATION && startedTurnCount < TURN_COUNT;
        index++
      ) {
        const question = `Q${startedTurnCount++}`;
        const result = await chat.send(question).catch((error) => error);
        const { messages } = chat.state;
        const reply = (isStreamError(result) ? result.partial! : result).messages;
        resultCodes.add(result.code ?? 'complete');
        expect(messages.filter((message) => textOf(message) === question)).toHaveLength(1);
        expect(reply.every((message: never) => messages.includes(message))).toBe(true);
        if (isStreamError(result)) {
          expect([result.retryable, getExpectedReply(question).startsWith(textOf(reply))]).toEqual([
            true,
            true,
          ]);
          expect(reply.at(-1)?.status ?? 'interrupted').toMatch(/interrupted|failed/);
        } else {
          expect([result.text, reply.at(-1).status]).toEqual([
            getExpectedReply(question),
            'complete',
          ]);
        }
      }
      chat.close();
    }

    try {
      await Promise.all(
        Array.from({ length: CONCURRENCY }, async () => {
          while (startedTurnCount < TURN_COUNT) await runConversation();
        }),
      );
      expect([...runCounts].filter(([, count]) => count > 1)).toEqual([]);
      expect([resultCodes.has('complete'), plannedFaultCount - plan.length >= TURN_COUNT]).toEqual([
        true,
        true,
      ]);
      await waitForCondition(
        'every connection is closed',
        () => proxy.getOpenCount() + server.openStreams === 0,
      );
    } finally {
      proxy.close();
      await upstream.close();
    }
  },
  30_000 + TURN_COUNT * 200,
);
