import {
  EMPTY,
  NEVER,
  concatWith,
  connect,
  defer,
  distinctUntilChanged,
  map,
  scan,
  switchMap,
  takeUntil,
  takeWhile,
  throwError,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import type { DurableEvent } from './events';
import { createSettlementLostError, indexSettlements, toSettlement } from './settlement';
import type { Settlement } from './wire';

/**
 * Flue starts a queued submission immediately, or within a minute after a crash, but a sandbox may
 * start slowly.
 */
const SERVER_IDLE_TIMEOUT_MS = 300_000;

interface ServerActivity {
  readonly isConnected: boolean;
  readonly isWorking: boolean;
}

/**
 * Completes after the submission's settlement event. Fails if its log ends or is replaced first.
 */
export function untilSettled(
  submissionId: string,
  logId?: string,
): MonoTypeOperatorFunction<DurableEvent> {
  return (source$) =>
    defer(() => {
      let conversationId = logId;
      let isSettled = false;
      return source$.pipe(
        takeWhile((event) => {
          isSettled = findSettlementInEvent(event, submissionId) !== undefined;
          if (event.type === 'conversation-reset') conversationId = event.snapshot.conversationId;
          if (event.type === 'snapshot' && !isSettled) {
            conversationId ??= event.snapshot.conversationId;
            if (conversationId !== event.snapshot.conversationId) throw createSettlementLostError();
          }
          return !isSettled;
        }, true),
        concatWith(defer(() => (isSettled ? EMPTY : throwError(createSettlementLostError)))),
      );
    });
}

/** Finds the submission's settlement in `event`. It may exist only inside a snapshot. */
export function findSettlementInEvent(
  event: DurableEvent,
  submissionId: string,
): Settlement | undefined {
  if (event.type === 'submission-settled') {
    return event.submissionId === submissionId ? toSettlement(event) : undefined;
  }
  if (event.type !== 'snapshot' && event.type !== 'conversation-reset') return undefined;
  return indexSettlements(event.snapshot.settlements).get(submissionId);
}

/**
 * Fails when the server has been connected and idle for `SERVER_IDLE_TIMEOUT_MS`. An admission does
 * not identify its log, and a queued submission is not in the log yet, so only this timeout can
 * detect that the log was replaced.
 */
export function failWhenIdle(): MonoTypeOperatorFunction<DurableEvent> {
  return connect((events$) => {
    const timeout$ = events$.pipe(
      scan(reduceActivity, { isConnected: false, isWorking: false }),
      map(({ isConnected, isWorking }) => isConnected && !isWorking),
      distinctUntilChanged(),
      switchMap((isIdle) => (isIdle ? timer(SERVER_IDLE_TIMEOUT_MS) : NEVER)),
      map(() => {
        throw createSettlementLostError();
      }),
    );
    return events$.pipe(takeUntil(timeout$));
  });
}

function reduceActivity(activity: ServerActivity, event: DurableEvent): ServerActivity {
  switch (event.type) {
    case 'connection':
      return { ...activity, isConnected: event.status === 'live' };
    case 'snapshot':
    case 'conversation-reset': {
      const { messages, settlements } = event.snapshot;
      const settlementsById = indexSettlements(settlements);
      const isWorking = messages.some(
        ({ submissionId }) => submissionId && !settlementsById.has(submissionId),
      );
      return { ...activity, isWorking };
    }
    case 'message-appended':
    case 'message-started':
    case 'message-delta':
    case 'tool-input':
      return { ...activity, isWorking: true };
    case 'submission-settled':
      return { ...activity, isWorking: false };
    default:
      return activity;
  }
}
