import { AsyncSubject, concat, defer, firstValueFrom } from 'rxjs';
import type { AgentEvent } from '../agent/agent';
import { toStreamError } from '../errors/stream-error';
import type { Reply } from '../model/reply';
import { toAsyncIterable } from '../operators/to-async-iterable';
import { Broadcast } from '../util/broadcast';
import type { Turn, TurnEvent } from './conversation';
import type { Store, TurnObserver } from './store/store';

/** The `Turn` for a record. Call it before the record is submitted. */
export function observeTurn(store: Store, turnId: string): Turn {
  const [turn, observer] = createTurn();
  store.turnObservers.set(turnId, observer);
  return turn;
}

/** A turn that failed before it was submitted. */
export function createRejectedTurn(cause: unknown): Turn {
  const [turn, observer] = createTurn();
  observer.error(toStreamError(cause, 'invalid_request'));
  return turn;
}

function createTurn(): [Turn, TurnObserver] {
  // A ReplaySubject would cost more than a push for each token while nobody listens.
  const pastEvents: TurnEvent<AgentEvent>[] = [];
  const liveEvents$ = new Broadcast<TurnEvent<AgentEvent>>();
  const reply$ = new AsyncSubject<Reply>();
  const emit = (event: TurnEvent<AgentEvent>): void => {
    pastEvents.push(event);
    liveEvents$.next(event);
  };
  const observer: TurnObserver = {
    next(event) {
      if (event.type !== 'error') emit(event);
    },
    complete(reply) {
      liveEvents$.complete();
      reply$.next(reply);
      reply$.complete();
    },
    error(error) {
      emit({ type: 'error', error });
      liveEvents$.complete();
      reply$.error(error);
    },
  };
  const events$ = defer(() => concat(pastEvents, liveEvents$));
  const promise = firstValueFrom(reply$);
  // A turn may be ignored: its failure is in the state.
  promise.catch(() => undefined);
  const streams = { events$, reply$: reply$.asObservable() };
  return [Object.assign(promise, streams, toAsyncIterable(events$)), observer];
}
