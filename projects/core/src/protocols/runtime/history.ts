import { EMPTY, concat, concatMap, forkJoin, map, of, type Observable } from 'rxjs';
import { orElse } from 'turnstream';
import type { Client } from './client';
import type { RuntimeConversationEvent } from './events';

type LoadedEvent<Type> = Extract<RuntimeConversationEvent, { type: Type }>;

/**
 * Emits the policy and the history, and then replays the running turn from its start, which
 * restores its pending questions and approvals.
 */
export function loadConversation(
  client: Client,
  conversationRef: string | null,
  isLive: boolean,
): Observable<RuntimeConversationEvent> {
  const policy$ = client
    .getPolicy()
    .pipe(map((policy): LoadedEvent<'policy:loaded'> => ({ type: 'policy:loaded', policy })));
  if (conversationRef === null) return policy$;
  const history$ = client
    .getConversationMessages(conversationRef)
    .pipe(map((history): LoadedEvent<'history:loaded'> => ({ type: 'history:loaded', history })));

  return forkJoin([policy$, history$]).pipe(
    concatMap(([policyEvent, historyEvent]) => {
      if (!isLive || !client.canRejoin) return of(policyEvent, historyEvent);
      // A turn that ends between the two reads is in neither, so the history is read again.
      const historyReload$ =
        historyEvent.history.messages.at(-1)?.role === 'user' ? history$ : EMPTY;
      return concat(
        of(policyEvent, historyEvent),
        client.rejoin(conversationRef).pipe(orElse(historyReload$)),
      );
    }),
  );
}
