import { EMPTY, concat, concatMap, filter, type Observable } from 'rxjs';
import type { ConversationState, Http } from 'turnstream';
import { cancelRun, clearTasks, getState, listRuns } from './calls';
import type { LangGraphExtra } from './extra';
import { getInterrupt } from './requests';
import { toThreadId } from './thread-id';
import { getInterrupts, isRunActive, type Run } from './wire';

/** Cancels the turn's run, and discards its interrupts. The runs of other turns continue. */
export function stopTurn(
  http: Http,
  { id, extra, turnRecords, requests, messages }: ConversationState<LangGraphExtra<object>>,
): Observable<unknown> {
  const threadId = toThreadId(id ?? '');
  const turnKey = turnRecords.find(({ status }) => status === 'running')?.idempotencyKey;
  const isStreaming = messages.some(({ status }) => status === 'streaming');
  // Before its first event, a run is known only by its turn's key.
  const isOwnRun = (run: Run | undefined): boolean =>
    !!run &&
    ((isStreaming && run.run_id === extra.runId) ||
      (!!turnKey && run.metadata?.['turn_key'] === turnKey));
  const shownIds = new Set(requests.map((request) => getInterrupt(request).id));

  return listRuns(http, threadId).pipe(
    concatMap((runs) => {
      const activeRuns = runs.filter(isRunActive);
      // Otherwise a reload would ask again for an approval that was stopped.
      const discard$ = getState(http, threadId).pipe(
        filter((state) =>
          getInterrupts(state).some(({ id }) => shownIds.has(id) || isOwnRun(runs.at(-1))),
        ),
        concatMap(() => clearTasks(http, threadId)),
      );
      return concat(
        ...activeRuns.filter(isOwnRun).map(({ run_id }) => cancelRun(http, threadId, run_id)),
        activeRuns.every(isOwnRun) ? discard$ : EMPTY,
      );
    }),
  );
}
