import * as fc from 'fast-check';
import {
  EMPTY,
  catchError,
  concat,
  concatMap,
  delay,
  map,
  merge,
  mergeAll,
  of,
  race,
  repeat,
  retry,
  shareReplay,
  take,
  takeUntil,
  timeout,
  timer,
  toArray,
} from 'rxjs';
import { defineTool, getToolCalls, textOf, toolbox, type Middleware } from 'turnstream';
import { scriptedAgent, type FaultyServer, type Script, type Step } from 'turnstream/testing';
import { AGENTS } from './protocols';
import { advanceTime, setUp } from './scenarios/pages';

const MIDDLEWARE: Record<string, Middleware> = {
  retry: (request, next) => next(request).pipe(retry(2)),
  delayedRetry: (request, next) => next(request).pipe(retry({ count: 1, delay: 7 })),
  fallback: (request, next) => next(request).pipe(catchError(() => next({ ...request }))),
  repeat: (request, next) => next(request).pipe(repeat(2)),
  merge: (request, next) => merge(next(request), next(request)),
  race: (request, next) => race(next(request), timer(2).pipe(concatMap(() => next(request)))),
  abandon: (request, next) => concat(next(request).pipe(takeUntil(timer(3))), next(request)),
  timeout: (request, next) => next(request).pipe(timeout(1)),
  suppress: (request, next) => next(request).pipe(catchError(() => EMPTY)),
  truncate: (request, next) => next(request).pipe(take(3)),
  delay: (request, next) => next(request).pipe(delay(5)),
  buffer: (request, next) => next(request).pipe(toArray(), mergeAll()),
  copy: (request, next) => next(request).pipe(map((event) => ({ ...event }))),
  newKey: (request, next) => next({ ...request, idempotencyKey: String(performance.now()) }),
};
/** Outermost only, because a new copy of a replayed event cannot be told from an inserted event. */
const replay: Middleware = (request, next) => next(request).pipe(shareReplay(), repeat(2));

const FAULTS: Record<string, (server: FaultyServer) => void> = {
  none: () => undefined,
  refusal: (server) => server.refuse(503, { method: 'POST' }),
  lostResponse: (server) => server.loseResponse({ method: 'POST' }),
  disconnect: (server) => server.cut('reset', 250),
};
const FAILURE: Step = { type: 'fail', message: 'Overloaded.' };

const scenarios = fc.record({
  names: fc.array(fc.constantFrom(...Object.keys(MIDDLEWARE)), { minLength: 1, maxLength: 3 }),
  hasReplay: fc.boolean(),
  tool: fc.constantFrom('none', 'server', 'client', 'approval'),
  /** For each run of the script: the number of steps after which it fails. */
  failureIndexes: fc.array(fc.option(fc.nat(3), { freq: 2 }), { maxLength: 4 }),
  faults: fc.tuple(...[0, 1].map(() => fc.constantFrom('none', ...Object.keys(FAULTS)))),
});

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

it.each(Object.keys(AGENTS))(
  'keeps the invariants under any middleware on %s',
  async (protocol) => {
    const property = fc.asyncProperty(
      scenarios,
      async ({ names, hasReplay, tool, failureIndexes, faults }) => {
        const counts = { runs: 0, approvedRuns: 0, clientCalls: 0, runsAfterServerTool: 0 };
        let hasSeenServerTool = false;
        const script: Script = ({ results }) => {
          const run = counts.runs++;
          if (results.some(({ type }) => type === 'approval')) counts.approvedRuns++;
          if (hasSeenServerTool) counts.runsAfterServerTool++;
          const call = { name: 'pay', title: 'Pay?', input: {}, output: 'paid' };
          const round = results.length ? 'B' : 'A';
          const steps: (Step | string)[] = [0, 1, 2].map((index) => `${round}${run}.${index} `);
          if (tool === 'server') steps.splice(1, 0, { type: 'tool', ...call });
          else if (tool !== 'none' && !results.length) {
            steps.push({ type: tool === 'client' ? 'call' : 'approval', ...call });
          }
          const failureIndex = failureIndexes[run] ?? null;
          return of(
            ...(failureIndex === null ? steps : [...steps.slice(0, failureIndex), FAILURE]),
          );
        };
        const { server, openPage } = setUp(protocol, script, scriptedAgent({ script, delayMs: 2 }));
        const payTool = defineTool({
          name: 'pay',
          description: 'Pays.',
          execute: () => ++counts.clientCalls,
        });
        const chat = await openPage({
          storage: undefined,
          tools: tool === 'client' ? toolbox([payTool]) : undefined,
          middleware: [...(hasReplay ? [replay] : []), ...names.map((name) => MIDDLEWARE[name]!)],
        });
        const statuses: string[] = [];
        chat.turns$.subscribe(({ status }) => statuses.push(status));
        chat.state$.subscribe(({ messages }) => {
          hasSeenServerTool ||=
            tool === 'server' && getToolCalls(messages).some(({ status }) => status === 'success');
        });

        FAULTS[faults[0]!]!(server);
        void chat.send('pay');
        await advanceTime(1000);
        FAULTS[faults[1]!]!(server);
        for (const { id } of chat.state.requests) void chat.respond(id, { approved: true });
        await advanceTime(1000);

        // Runtime keeps its stream open for an answer, which can be refused or its request be buffered.
        if (protocol === 'runtime' && tool === 'approval') {
          void chat.stop();
          await advanceTime();
        }

        const { messages, busy } = chat.state;
        const endedTurnCount = statuses.length;
        chat.close();
        const replies = messages.filter(({ role }) => role === 'assistant');
        for (const round of ['A', 'B']) {
          const words: string[] = textOf(replies).match(new RegExp(`${round}\\S+`, 'g')) ?? [];
          const expectedWords = [0, 1, 2].map((index) => `${words[0]?.split('.')[0]}.${index}`);
          const isComplete = statuses[0] === 'complete' && (round === 'A' || words.length > 0);
          // The text of each round is from one run, in order, and all of it if the turn is complete.
          expect(words).toEqual(isComplete ? expectedWords : expectedWords.slice(0, words.length));
        }
        expect(endedTurnCount).toBe(1);
        expect(counts.clientCalls).toBeLessThan(2);
        expect(counts.approvedRuns).toBeLessThan(2);
        expect(counts.runsAfterServerTool).toBe(0);
        expect(messages.filter(({ role }) => role === 'user').length).toBeLessThan(2);
        if (protocol === 'durable') expect(counts.runs).toBeLessThan(2);
        else expect(busy).toBe(false);
      },
    );
    await fc.assert(property, { seed: 19, numRuns: Number(process.env['MIDDLEWARE_RUNS'] ?? 100) });
  },
  300_000,
);
