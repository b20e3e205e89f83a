import { concat, concatMap, of, type Observable } from 'rxjs';
import type { DurableEvent } from './events';
import { findSnapshot } from './history';
import { START_OFFSET } from './log-cursor';
import { toHistoryEvent, observeLog } from './observe';
import type { LogSource } from './read-stream';
import { untilSettled } from './until-settled';
import type { Admission, Snapshot } from './wire';

/**
 * Sends a message and emits events until its settlement. The end of the history is read first: a
 * submission can join a reply that began before the admission's offset, and a snapshot read after
 * the send would include the first deltas, which would then not be emitted.
 */
export function runTurn(
  source: LogSource,
  send: (snapshot: Snapshot | null) => Observable<Admission>,
): Observable<DurableEvent> {
  const followSubmission = (
    admission: Admission,
    snapshot: Snapshot | null,
  ): Observable<DurableEvent> => {
    // The reply to a deduplicated send can be anywhere in the history.
    const start = admission.deduplicated ? undefined : (snapshot ?? { offset: START_OFFSET });
    return concat(
      of<DurableEvent>({ type: 'admitted', admission }),
      observeLog({ ...source, limit: undefined }, start).pipe(
        untilSettled(admission.submissionId, snapshot?.conversationId),
      ),
    );
  };
  return findSnapshot(source.http, source.id, 1).pipe(
    concatMap((snapshot) =>
      concat(
        snapshot ? of(toHistoryEvent(snapshot)) : [],
        send(snapshot).pipe(concatMap((admission) => followSubmission(admission, snapshot))),
      ),
    ),
  );
}
