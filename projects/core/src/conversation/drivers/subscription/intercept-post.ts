import {
  BehaviorSubject,
  EMPTY,
  catchError,
  combineLatest,
  concatWith,
  defer,
  filter,
  ignoreElements,
  mergeAll,
  takeUntil,
  tap,
  toArray,
  type Observable,
} from 'rxjs';
import { createAbortedError, toStreamError, type StreamError } from '../../../errors/stream-error';
import type { NextHandler } from '../../middleware';
import type { DriverContext } from '../driver-context';
import {
  createRepeatError,
  createUnsentError,
  runMiddlewareChain,
  type AnyRunRequest,
} from '../middleware-chain';

/**
 * Runs the post of a followed conversation through the middleware. It completes if and only if the
 * server has accepted the message, because the turn then waits for a reply.
 *
 * @param send - Posts, and applies the response's events, which the middleware only observes.
 * @param isUndelivered - Whether the server is known to have none of the attempts so far.
 */
export function interceptPost(
  context: DriverContext,
  request: AnyRunRequest,
  send: NextHandler,
  isUndelivered: () => boolean,
  cancelled$: Observable<unknown>,
): Observable<never> {
  const isPosting$ = new BehaviorSubject(false);
  let isAccepted = false;
  let isCancelled = false;
  let postError: StreamError | undefined;

  const startAttempt: NextHandler = (changed) =>
    defer(() => {
      if (isCancelled) throw createAbortedError();
      if (isPosting$.value || isAccepted || !isUndelivered()) {
        throw postError ?? createRepeatError();
      }
      const end = (): void => isPosting$.next(false);
      isPosting$.next(true);
      const { messageId, input } = changed;
      // Also if the text is unchanged, because an earlier attempt may have changed it.
      context.store.dispatch({ type: 'postChanged', messageId, sentText: input.text });
      return defer(() => send(changed)).pipe(
        toArray(),
        tap(() => (isAccepted = true)),
        catchError((cause: unknown) => {
          throw (postError = toStreamError(cause, 'network_error'));
        }),
        tap({ error: end, complete: end, unsubscribe: end }),
        mergeAll(),
      );
    });

  // A post in flight gets its response, so that the stop that follows reaches the server after it.
  const stopped$ = combineLatest([
    isPosting$,
    cancelled$.pipe(tap(() => (isCancelled = true))),
  ]).pipe(filter(([isPosting]) => !isPosting));
  return runMiddlewareChain(context, request, startAttempt).pipe(
    ignoreElements(),
    takeUntil(stopped$),
    concatWith(
      defer(() => {
        if (isCancelled) throw createAbortedError();
        throw postError ?? createUnsentError();
      }),
    ),
    catchError((error: unknown) => {
      if (isAccepted) return EMPTY;
      throw error;
    }),
    // A later call of `next` would post a message that is shown as failed.
    tap({ finalize: () => (isCancelled = true) }),
  );
}
