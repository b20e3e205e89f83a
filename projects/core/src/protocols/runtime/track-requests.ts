import {
  EMPTY,
  Subject,
  catchError,
  defer,
  distinct,
  ignoreElements,
  merge,
  mergeMap,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import type { IsWaiting } from './backend';
import type { RuntimeEvent } from './events';
import { assertCapability } from './validate-input';
import type { RuntimeCapability, RuntimePolicy } from './wire';

/**
 * Opens a turn's stream, and tracks its pending questions and approvals. The idle timeout is
 * suspended while one is pending. The stream fails if the policy does not allow the answer, because
 * the turn would hang.
 *
 * @param answeredRefs$ - The refs whose answers the server has accepted. Their `resolved` event is
 * then expected, so the idle timeout resumes and detects a connection lost during the wait.
 */
export function trackRequests(
  openStream: (isWaiting: IsWaiting) => Observable<RuntimeEvent>,
  policy$: Observable<RuntimePolicy>,
  answeredRefs$: Observable<string>,
): Observable<RuntimeEvent> {
  return defer(() => {
    const pendingRefs = new Set<string>();
    const requiredCapabilities$ = new Subject<RuntimeCapability>();

    const addPendingRequest = (ref: string, capability: RuntimeCapability): void => {
      pendingRefs.add(ref);
      requiredCapabilities$.next(capability);
    };
    const trackEvent = (event: RuntimeEvent): void => {
      switch (event.type) {
        case 'interaction:requested':
          return addPendingRequest(event.interaction.interactionRef, 'interactions');
        case 'approval:requested':
          return addPendingRequest(event.approvalRef, 'approvals');
        case 'interaction:resolved':
          return void pendingRefs.delete(event.interactionRef);
        case 'approval:resolved':
          return void pendingRefs.delete(event.approvalRef);
      }
    };

    const policyChecks$ = requiredCapabilities$.pipe(
      distinct(),
      mergeMap((capability) =>
        policy$.pipe(
          // A failed policy request must not fail the reply.
          catchError(() => EMPTY),
          tap((policy) => assertCapability(policy, capability)),
        ),
      ),
    );
    const pendingRemovals$ = answeredRefs$.pipe(tap((ref) => pendingRefs.delete(ref)));
    return openStream(() => pendingRefs.size > 0).pipe(
      tap(trackEvent),
      takeUntil(merge(policyChecks$, pendingRemovals$).pipe(ignoreElements())),
    );
  });
}
