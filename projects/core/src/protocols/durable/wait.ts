import { catchError, last, map, tap, type Observable } from 'rxjs';
import {
  isStreamError,
  toStreamError,
  type BackoffOptions,
  type CallOptions,
  type StreamError,
} from 'turnstream';
import { abortOnSignal, getOutcomeError } from 'turnstream/internal';
import type { DurableEvent } from './events';
import { observeLog } from './observe';
import type { LogSource } from './read-stream';
import { SETTLEMENT_LOST_CODE, toOutcome } from './settlement';
import { failWhenIdle, findSettlementInEvent, untilSettled } from './until-settled';
import type { Settlement } from './wire';

/** Options of the calls that reconnect automatically. */
export interface ObserveOptions extends CallOptions {
  /** Default: `true`. */
  readonly reconnect?: boolean | BackoffOptions;
}

/** Options of `wait`. */
export interface WaitOptions extends ObserveOptions {
  /** Receives a snapshot of the newest messages, and then each event once. */
  readonly onEvent?: (event: DurableEvent) => void;
}

/** The error of a failed `wait`. */
export type WaitError = StreamError & {
  readonly submissionId: string;
  /**
   * `failed` and `aborted` are outcomes reported by the server. After `cancelled` (by `signal`) and
   * `disconnected`, the agent may still be running. `terminal_event_missing` means that the
   * submission's log no longer exists.
   */
  readonly failure:
    'failed' | 'aborted' | 'cancelled' | 'disconnected' | typeof SETTLEMENT_LOST_CODE;
  /** The settlement's `error`. */
  readonly serverError?: unknown;
};

/** Checks whether `error` is a `WaitError`. */
export function isWaitError(error: unknown): error is WaitError {
  return isStreamError(error) && 'failure' in error;
}

export function waitForSettlement(
  source: LogSource,
  submissionId: string,
  { onEvent, signal }: WaitOptions,
): Observable<Settlement> {
  // Every snapshot contains all settlements, so one message of history is enough.
  const events$ = observeLog({ ...source, limit: 1 }, undefined).pipe(
    failWhenIdle(),
    untilSettled(submissionId),
    tap(onEvent),
  );
  return abortOnSignal(events$, signal).pipe(
    last(),
    catchError((thrown: unknown) => {
      const error = toStreamError(thrown);
      throw Object.assign(error, { submissionId, failure: classifyFailure(error) });
    }),
    map((event) => {
      const settlement = findSettlementInEvent(event, submissionId) as Settlement;
      const outcome = toOutcome(settlement);
      if (outcome.status === 'complete') return settlement;
      const failure = outcome.status === 'stopped' ? 'aborted' : 'failed';
      throw Object.assign(getOutcomeError(outcome), {
        submissionId,
        failure,
        serverError: settlement.error,
      });
    }),
  );
}

/** Classifies an error that ended a wait before the settlement arrived. */
function classifyFailure({ code, serverCode }: StreamError): WaitError['failure'] {
  if (code === 'aborted') return 'cancelled';
  return serverCode === SETTLEMENT_LOST_CODE ? SETTLEMENT_LOST_CODE : 'disconnected';
}
