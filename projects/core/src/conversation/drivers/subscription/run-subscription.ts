import {
  EMPTY,
  catchError,
  concat,
  concatMap,
  defer,
  distinctUntilChanged,
  endWith,
  filter,
  fromEvent,
  ignoreElements,
  map,
  merge,
  mergeMap,
  repeat,
  startWith,
  switchMap,
  takeUntil,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import { toStreamError } from '../../../errors/stream-error';
import type { TurnRecord } from '../../../model/turn-record';
import { ofType } from '../../../operators/of-type';
import { getBackoffDelay } from '../../../transport/backoff';
import type { NextHandler } from '../../middleware';
import type { StopRequest, StreamJob } from '../../store/actions';
import { findPendingTurn } from '../../store/turn-records';
import { AttemptLog } from '../attempt-log';
import {
  callAgent,
  createRunRequest,
  dispatchAction,
  dispatchEvents,
  postToAgent,
  stopOnServer,
  type DriverContext,
} from '../driver-context';
import { interceptPost } from './intercept-post';
import { getMiddleware } from '../middleware-chain';

/** How often loading may fail before the sends that wait for it do. */
const MAX_LOAD_ATTEMPTS = 3;
/** How long stopped turns wait for the server to report their outcome. */
const SETTLEMENT_TIMEOUT_MS = 5000;

/** Follows a conversation's one stream, and posts its messages and stops in order. */
export function runSubscription(context: DriverContext): Observable<never> {
  const { store } = context;
  const streams$ = store.actions$.pipe(
    map(() => store.state.stream),
    distinctUntilChanged(),
    switchMap((stream) => (stream ? followStream(context, stream) : EMPTY)),
  );
  const posts$ = store.actions$.pipe(
    ofType('turnsSubmitted', 'stopRequested'),
    concatMap((action) =>
      action.type === 'stopRequested'
        ? stopOnServer(context, action.stop).pipe(endWith(action.stop))
        : concat(...action.submissions.map(({ turn }) => postTurn(context, turn))),
    ),
    // Outside the queue, so that the next send does not wait for the settlements.
    mergeMap((stop) => finishStop(context, stop)),
  );
  return merge(streams$, posts$, trackVisibility(context));
}

function trackVisibility(context: DriverContext): Observable<never> {
  if (typeof document === 'undefined') return EMPTY;
  return fromEvent(document, 'visibilitychange').pipe(
    startWith(undefined),
    map(() => document.visibilityState === 'hidden'),
    filter((isHidden) => isHidden !== context.store.state.isHidden),
    concatMap((isHidden) => dispatchAction(context, { type: 'visibilityChanged', isHidden })),
  );
}

function followStream(context: DriverContext, stream: StreamJob): Observable<never> {
  const { agent, store, options } = context;
  const isLoadOnly = !store.state.isLive && !store.state.draft.pendingTurns.length;
  const connect = (fromStart: boolean): Observable<never> =>
    concat(
      callAgent(
        context,
        (http) =>
          (isLoadOnly
            ? agent.definition.load?.(store.getSnapshot(), http, false)
            : agent.definition.follow?.events(store.getSnapshot(), http, fromStart)) ?? EMPTY,
        ({ attempt, error }) => {
          store.dispatch({ type: 'retryScheduled' });
          if (attempt >= MAX_LOAD_ATTEMPTS) store.dispatch({ type: 'historyUnavailable', error });
        },
      ).pipe(dispatchEvents(context, 'stream')),
      dispatchAction(context, { type: 'streamCompleted', stream }),
    );
  const { recheckAbsent } = options;
  const waitToRecheck = (attempt: number): Observable<unknown> => {
    if (isLoadOnly || !recheckAbsent || store.state.draft.connection !== 'absent') return EMPTY;
    const backoff = { initialDelayMs: 1000, ...(recheckAbsent !== true && recheckAbsent) };
    return timer(getBackoffDelay(attempt, backoff));
  };
  const rechecks$ = defer(() => waitToRecheck(1)).pipe(
    concatMap(() => connect(true).pipe(repeat({ delay: (count) => waitToRecheck(count + 1) }))),
  );
  return concat(connect(stream.from === 'history'), rechecks$).pipe(
    catchError((cause: unknown) =>
      dispatchAction(context, { type: 'streamFailed', stream, error: toStreamError(cause) }),
    ),
  );
}

function postTurn(context: DriverContext, turn: TurnRecord): Observable<never> {
  const { agent, store, saved$ } = context;
  const turnId = turn.id;
  const hasEnded = (): boolean => !findPendingTurn(store.state, turnId);
  const unlessEnded = (step$: Observable<never>): Observable<never> =>
    defer(() => (hasEnded() ? EMPTY : step$));
  const cancelled$ = store.actions$.pipe(
    filter(
      (action) =>
        hasEnded() || (action.type === 'stopRequested' && action.stop.turnIds.includes(turnId)),
    ),
  );
  const log = new AttemptLog();
  const send: NextHandler = (request) =>
    log
      .record((deliveryLog) =>
        postToAgent(
          context,
          (http) => agent.definition.run(request, http),
          cancelled$,
          deliveryLog,
          turnId,
        ),
      )
      .pipe(
        tap((event) => store.dispatch({ type: 'eventReceived', source: 'call', event, turnId })),
      );
  const post$ = defer(() => {
    const request = createRunRequest(context, turn);
    return getMiddleware(context).length
      ? interceptPost(context, request, send, log.isUndelivered, cancelled$)
      : send(request).pipe(ignoreElements());
  });
  // A retry of a turn that the server has accepted only waits for the reply.
  if (turn.delivery === 'yes') return EMPTY;
  return concat(
    store.waitUntil(() => store.state.phase !== 'restoring'),
    unlessEnded(dispatchAction(context, { type: 'historyRequired' })),
    store.waitUntil(() => store.state.isStreamReady || hasEnded()),
    unlessEnded(
      concat(
        dispatchAction(context, { type: 'postStarted', turnId }),
        saved$,
        post$,
        dispatchAction(context, { type: 'postAccepted', turn }),
      ),
    ),
  ).pipe(
    catchError((cause: unknown) =>
      dispatchAction(context, {
        type: 'postFailed',
        turn,
        error: toStreamError(cause, 'network_error'),
        isUndelivered: log.isUndelivered(),
      }),
    ),
  );
}

function finishStop(context: DriverContext, stop: StopRequest): Observable<never> {
  const { store } = context;
  const settled$ = store.waitUntil(
    () => !stop.turnIds.some((id) => findPendingTurn(store.state, id)),
  );
  return concat(
    settled$.pipe(takeUntil(timer(SETTLEMENT_TIMEOUT_MS))),
    dispatchAction(context, { type: 'stopFinished', stop }),
  );
}
