import type { Usage } from '../../model/message';
import { sumUsage } from '../../model/reply';
import type { TurnRecord } from '../../model/turn-record';
import type { Action } from './actions';
import type { EngineState, TurnMetrics } from './engine-state';
import { hasNewOutput } from './has-new-output';

/* Timings belong to this page, so they are no part of a turn's stored record. */

export function reduceMetrics(state: EngineState, action: Action): void {
  const { draft, driver, timings } = state;
  for (const { id, status, messageId, pendingRewind, checkpoint } of draft.pendingTurns) {
    if (status !== 'running') continue;
    const timing = timings.get(id);
    if (!timing) {
      // A turn that is running when it is submitted joins a reply in progress.
      const joinedReply =
        action.type === 'turnsSubmitted' ? driver.selectReply(state, messageId) : [];
      const keptReply = pendingRewind ? checkpoint?.reply : joinedReply;
      const usage = sumUsage((keptReply ?? []).map((message) => message.usage));
      timings.set(id, { startTime: performance.now(), usage, reconnectCount: 0 });
      state.isAwaitingOutput = true;
    } else if (
      action.type === 'reconnecting' ||
      (action.type === 'retryScheduled' && (action.turnId ?? id) === id)
    ) {
      timing.reconnectCount++;
    }
  }
}

/** Call it after each event while `isAwaitingOutput`. */
export function recordFirstToken(state: EngineState): void {
  const { draft, driver, timings } = state;
  state.isAwaitingOutput = false;
  for (const turn of draft.pendingTurns) {
    const { id, messageId } = turn;
    const timing = timings.get(id);
    if (!timing || timing.timeToFirstTokenMs !== undefined) continue;
    const hasOutput =
      !draft.message(messageId)?.undelivered &&
      hasNewOutput(driver.selectReply(state, messageId), turn);
    if (hasOutput) timing.timeToFirstTokenMs = performance.now() - timing.startTime;
    else state.isAwaitingOutput = true;
  }
}

/** Returns the metrics of a turn that ends, and forgets its timing. */
export function takeMetrics(
  { timings }: EngineState,
  { id }: TurnRecord,
  replyUsage: Usage | undefined,
): TurnMetrics | undefined {
  const timing = timings.get(id);
  if (!timing) return undefined;
  const { startTime, usage: previousUsage, ...metrics } = timing;
  timings.delete(id);
  const usage = replyUsage && subtractUsage(replyUsage, previousUsage);
  return { ...metrics, usage, durationMs: performance.now() - startTime };
}

function subtractUsage(total: Usage, previous: Usage = {}): Usage {
  return Object.fromEntries(
    (Object.entries(total) as [keyof Usage, number][]).map(([name, count]) => [
      name,
      Math.max(0, count - (previous[name] ?? 0)),
    ]),
  );
}
