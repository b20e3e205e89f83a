import {
  catchError,
  concat,
  defer,
  endWith,
  filter,
  map,
  throwError,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import { RecordingReducer, type Changes } from './recording-reducer';
import type { TurnReducer } from './turn-reducer';
import type { StreamEvent } from './reduce-stream-event';

/** The state of a turn, as an operator reads it. */
export type TurnView = Pick<
  TurnReducer<AgentEvent, object>,
  'getReply' | 'getReplyMessages' | 'message' | 'transcript'
>;

/**
 * Passes `project` the changes of each event, then one with an `ending`. That stream fails when
 * the turn does.
 */
export function observeTurn<Event extends AgentEvent, Extra extends object, T>(
  agent: Agent<Event, Extra>,
  project: (changes$: Observable<Changes>, turn: TurnView) => Observable<T>,
): OperatorFunction<StreamEvent<Event>, T> {
  return (source$) =>
    defer(() => {
      const turn = new RecordingReducer(agent);
      // A history precedes the send, so it is read only with the next change.
      let hasUnreadHistory = false;
      const changes$ = source$.pipe(
        map((event) => turn.recordEvent(event)),
        filter((changes) => {
          if (changes.hasHistory) hasUnreadHistory = true;
          if (changes.hasHistory || isEmpty(changes)) return false;
          changes.hasMessageEdit ||= hasUnreadHistory;
          hasUnreadHistory = false;
          return true;
        }),
        turn.requireCompletion(),
        endWith(createEnding('complete')),
        catchError((error: unknown) =>
          concat(
            hasUnreadHistory ? [] : [createEnding('error')],
            throwError(() => error),
          ),
        ),
      );
      return project(changes$, turn);
    });
}

function isEmpty({ textDelta, callIds, hasTextEdit, hasMessageEdit }: Changes): boolean {
  return !textDelta && !callIds.length && !hasTextEdit && !hasMessageEdit;
}

function createEnding(ending: Changes['ending']): Changes {
  return { textDelta: '', callIds: [], hasMessageEdit: true, ending };
}
