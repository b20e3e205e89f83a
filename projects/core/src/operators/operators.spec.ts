import { Subject, defer, firstValueFrom, lastValueFrom, map, of, throwError, toArray } from 'rxjs';
import { TestScheduler, type RunHelpers } from 'rxjs/testing';
import {
  StreamError,
  collect,
  ofType,
  reconnect,
  reduceToState,
  toAsyncIterable,
} from 'turnstream';
import { getRejection, summarizeMessages } from '../../test/helpers';
import { DONE, createTestAgent, type TestEvent } from '../../test/test-agent';

const { agent } = createTestAgent();
const createTextEvent = (delta: string): TestEvent => ({ type: 'text', delta });
const EVENTS: Record<string, TestEvent> = {
  a: createTextEvent('a'),
  b: createTextEvent('b'),
  d: DONE,
  e: { type: 'error', message: 'No.' },
  r: { type: 'restarted' },
};
const INTERRUPTED_ERROR = new StreamError('stream_interrupted', 'Truncated.');
const withMarbles = (test: (helpers: RunHelpers) => void) => () =>
  new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);
const matchError = (code: string, partialText: string) =>
  expect.objectContaining({ code, partial: expect.objectContaining({ text: partialText }) });

describe('ofType', () => {
  it(
    'emits only events of the specified types',
    withMarbles(({ cold, expectObservable }) => {
      expectObservable(cold('-a-r-d|', EVENTS).pipe(ofType('text', 'done'))).toBe(
        '-a---d|',
        EVENTS,
      );
    }),
  );
});

describe('collect', () => {
  const collectText = (source$: Parameters<ReturnType<typeof collect<TestEvent, object>>>[0]) =>
    source$.pipe(
      collect(agent),
      map((reply) => reply.text),
    );

  it(
    'emits one reply on completion, independently for each subscriber',
    withMarbles(({ cold, expectObservable }) => {
      const reply$ = collectText(cold('-a-b-(d|)', EVENTS));
      expectObservable(reply$).toBe('-----(x|)', { x: 'ab' });
      expectObservable(reply$, '--^').toBe('-------(x|)', { x: 'ab' });
    }),
  );

  it(
    'fails with the partial reply for every kind of failure',
    withMarbles(({ cold, expectObservable }) => {
      expectObservable(collectText(cold('-a-(e|)', EVENTS))).toBe(
        '---#',
        null,
        matchError('agent_error', 'a'),
      );
      expectObservable(collectText(cold('-a-#', EVENTS, INTERRUPTED_ERROR))).toBe(
        '---#',
        null,
        matchError('stream_interrupted', 'a'),
      );
      expectObservable(collectText(cold('-a-|', EVENTS))).toBe(
        '---#',
        null,
        matchError('stream_interrupted', 'a'),
      );
    }),
  );

  it(
    'does not duplicate text that is replayed after a restart',
    withMarbles(({ cold, expectObservable }) => {
      expectObservable(collectText(cold('arab(d|)', EVENTS))).toBe('----(x|)', { x: 'ab' });
    }),
  );
});

describe('reduceToState', () => {
  it(
    'emits the last state before an error or completion, and unsubscribes from its source',
    withMarbles(({ cold, expectObservable, expectSubscriptions }) => {
      const toFirstSummary = map(
        (state: { messages: Parameters<typeof summarizeMessages>[0] }) =>
          summarizeMessages(state.messages)[0],
      );
      const source$ = cold('-(ab#)', EVENTS, INTERRUPTED_ERROR);
      expectObservable(source$.pipe(reduceToState(agent), toFirstSummary)).toBe(
        '-(x#)',
        { x: 'assistant interrupted: ab' },
        INTERRUPTED_ERROR,
      );
      expectSubscriptions(source$.subscriptions).toBe('^!');
      expectObservable(cold('-(ad|)', EVENTS).pipe(reduceToState(agent), toFirstSummary)).toBe(
        '-(x|)',
        {
          x: 'assistant complete: a',
        },
      );
      expectObservable(cold('-(a|)', EVENTS).pipe(reduceToState(agent), toFirstSummary)).toBe(
        '-(x|)',
        {
          x: 'assistant stopped: a',
        },
      );
    }),
  );

  it('emits once for each burst, and never mutates an emitted state', async () => {
    const events$ = new Subject<TestEvent>();
    const states = lastValueFrom(events$.pipe(reduceToState(agent), toArray()));
    for (const burst of ['ab', 'c', 'de']) {
      for (const delta of burst) events$.next(createTextEvent(delta));
      await Promise.resolve();
    }
    events$.complete();
    expect((await states).map(({ messages }) => summarizeMessages(messages)[0])).toEqual([
      'assistant streaming: ab',
      'assistant streaming: abc',
      'assistant streaming: abcde',
      'assistant stopped: abcde',
    ]);
  });

  it('continues from an initial state, and preserves its messages on a restart', async () => {
    const firstResult = await lastValueFrom(
      of(createTextEvent('a1'), DONE).pipe(reduceToState(agent)),
    );
    const { messages } = await lastValueFrom(
      of(createTextEvent('a'), EVENTS['r']!, createTextEvent('a2'), DONE).pipe(
        reduceToState(agent, firstResult),
      ),
    );
    expect([messages[0] === firstResult.messages[0], summarizeMessages(messages)[1]]).toEqual([
      true,
      'assistant complete: a2',
    ]);
  });
});

describe('reconnect', () => {
  const options = { resubscribe: true, initialDelayMs: 2, maxDelayMs: 4, jitter: 0 };

  it('doubles its delay up to the cap, reports each attempt, and stops at maxAttempts', () => {
    const onRetry = jest.fn();
    withMarbles(({ cold, expectObservable }) => {
      expectObservable(
        cold('a#', EVENTS, INTERRUPTED_ERROR).pipe(
          reconnect({ ...options, maxAttempts: 4, onRetry }),
        ),
      ).toBe('a--a----a----a#', EVENTS, INTERRUPTED_ERROR);
    })();
    expect(onRetry.mock.calls.map(([{ attempt, delayMs }]) => [attempt, delayMs])).toEqual([
      [1, 2],
      [2, 4],
      [3, 4],
    ]);
  });

  it(
    'resets the delay after a healthy connection',
    withMarbles(({ cold, expectObservable }) => {
      expectObservable(
        cold('a 9999ms #', EVENTS, INTERRUPTED_ERROR).pipe(reconnect(options)),
        '^ 21s !',
      ).toBe('a 10001ms a 10001ms a', EVENTS);
    }),
  );

  it(
    'propagates a non-transient error',
    withMarbles(({ cold, expectObservable }) => {
      const error = new StreamError('protocol_error', 'Malformed.');
      expectObservable(cold('a#', EVENTS, error).pipe(reconnect(options))).toBe(
        'a#',
        EVENTS,
        error,
      );
    }),
  );

  it('applies jitter to its delays', () => {
    const delays = new Set<number>();
    for (let index = 0; index < 50; index++) {
      throwError(() => INTERRUPTED_ERROR)
        .pipe(reconnect({ resubscribe: true, onRetry: ({ delayMs }) => delays.add(delayMs) }))
        .subscribe()
        .unsubscribe();
    }
    expect([delays.size > 5, Math.min(...delays) >= 125, Math.max(...delays) <= 250]).toEqual([
      true,
      true,
      true,
    ]);
  });

  it('fails after another operator, and sends no request', async () => {
    const operation = jest.fn(() => of(DONE));
    const error = await getRejection(
      firstValueFrom(agent.call(operation).pipe(ofType('done'), reconnect())),
    );
    expect([error.message.includes('first in the pipe'), operation.mock.calls]).toEqual([true, []]);
  });
});

describe('toAsyncIterable', () => {
  it('subscribes when iteration starts, and throws after the buffered values', async () => {
    const source$ = new Subject<number>();
    const subscribe = jest.fn(() => source$);
    const values = toAsyncIterable(defer(subscribe));
    expect(subscribe).not.toHaveBeenCalled();
    const iterator = values[Symbol.asyncIterator]();
    const firstResult = iterator.next();
    source$.next(1);
    source$.next(2);
    source$.error(INTERRUPTED_ERROR);
    expect([
      (await firstResult).value,
      (await iterator.next()).value,
      await getRejection(iterator.next()),
    ]).toEqual([1, 2, INTERRUPTED_ERROR]);
  });

  it('unsubscribes when the loop exits, even while next() is pending', async () => {
    const source$ = new Subject<number>();
    const iterator = toAsyncIterable(source$)[Symbol.asyncIterator]();
    const pendingResult = iterator.next();
    await iterator.return!();
    expect([source$.observed, (await pendingResult).done]).toEqual([false, true]);
  });
});
