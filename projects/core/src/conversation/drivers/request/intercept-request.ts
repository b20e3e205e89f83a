import {
  AsyncSubject,
  EMPTY,
  catchError,
  concat,
  concatWith,
  defer,
  filter,
  finalize,
  map,
  takeUntil,
  throwError,
  type Observable,
} from 'rxjs';
import type { AgentEvent } from '../../../agent/agent';
import type { NextHandler } from '../../middleware';
import { hasNewOutput } from '../../store/has-new-output';
import { findPendingTurn } from '../../store/turn-records';
import { Attempt } from './attempt';
import type { DriverContext } from '../driver-context';
import { addTag, createReplayFilter, getOrigin, removeTag } from './event-tracer';
import {
  createRepeatError,
  createUnsentError,
  runMiddlewareChain,
  type AnyRunRequest,
} from '../middleware-chain';

/**
 * Runs a request whose reply is the response through the middleware. The transcript gets the events
 * of one attempt only, and no attempt follows one that may have run a tool.
 *
 * @param isUndelivered - Whether the server is known to have none of the attempts so far.
 */
export function interceptRequest(
  context: DriverContext,
  turnId: string,
  request: AnyRunRequest,
  send: NextHandler,
  isUndelivered: () => boolean,
): Observable<AgentEvent> {
  const { store, agent } = context;
  const finished$ = new AsyncSubject<true>();
  const recordIfNew = createReplayFilter(request);
  /** The applied events that the middleware has created. */
  const createdEvents = new WeakSet<AgentEvent>();
  let attempt: Attempt | undefined;
  /** The attempt whose events the transcript has, or the middleware's substitute for one. */
  let appliedSource: Attempt | 'substitute' | undefined;
  /** How many more events have entered the middleware than have left it. */
  let pendingEventCount = 0;
  /** The middleware may still hold events of a replaced attempt. */
  let mayHoldStaleEvents = false;

  const replaceAttempt = (previous: Attempt): void => {
    const canRepeat =
      !previous.isActive &&
      !previous.mayHaveRunTool &&
      (isUndelivered() ||
        (agent.definition.history === 'client' &&
          !findPendingTurn(store.state, turnId)?.answers.length));
    if (!canRepeat) throw previous.error ?? createRepeatError();
    mayHoldStaleEvents ||= pendingEventCount > 0;
    pendingEventCount = 0;
  };

  const startAttempt: NextHandler = (changed) =>
    defer(() => {
      if (attempt) replaceAttempt(attempt);
      const current = (attempt = new Attempt(agent.definition, request));
      return current.observe(defer(() => send(changed))).pipe(
        map((event) => {
          pendingEventCount++;
          return addTag(event, current);
        }),
      );
    }).pipe(takeUntil(finished$));

  const acceptEvent = (event: AgentEvent): boolean => {
    if (!recordIfNew(event)) return false;
    const origin = getOrigin(event, request);
    if (origin && origin !== attempt) return false;
    // A replay, unless the middleware maps several events to one constant.
    if (!origin && pendingEventCount <= 0 && createdEvents.has(event)) return false;
    const failure = attempt?.failure;
    // An event that the middleware has created could be a delayed copy of an earlier one.
    if (!origin && (mayHoldStaleEvents || (failure && pendingEventCount > 0))) {
      throw failure ?? createRepeatError();
    }
    // What the middleware emits in place of a failed attempt is a reply of its own.
    const isSubstitute = !origin && !!failure;
    if (isSubstitute && attempt && appliedSource !== 'substitute') replaceAttempt(attempt);
    const source = isSubstitute ? 'substitute' : attempt;
    // Nothing follows the protocol's last event.
    if (!origin && appliedSource === source && store.state.draft.outcome) return false;
    if (appliedSource && appliedSource !== source) {
      store.dispatch({ type: 'requestRestarted', turnId });
    }
    appliedSource = source;
    if (!origin) createdEvents.add(event);
    pendingEventCount--;
    return true;
  };

  return runMiddlewareChain(context, request, startAttempt).pipe(
    filter(acceptEvent),
    map(removeTag),
    concatWith(
      defer(() => {
        const { draft } = store.state;
        if (!attempt && !draft.outcome) throw createUnsentError();
        // A failure that the middleware has only suppressed still ends the turn.
        const turn = findPendingTurn(store.state, turnId);
        const failure = attempt?.failure;
        if (
          failure &&
          turn &&
          !(draft.outcome && hasNewOutput(draft.replyTo(turn.messageId), turn))
        ) {
          throw failure;
        }
        return EMPTY;
      }),
    ),
    catchError((error: unknown) => {
      const isUnhandled = error === attempt?.error && (appliedSource ?? attempt) === attempt;
      return concat(
        isUnhandled ? (attempt?.failureEvents ?? []) : [],
        throwError(() => error),
      );
    }),
    finalize(() => {
      finished$.next(true);
      finished$.complete();
    }),
  );
}
