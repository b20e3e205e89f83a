import {
  EMPTY,
  distinctUntilChanged,
  filter,
  map,
  pairwise,
  switchMap,
  type Subscription,
} from 'rxjs';
import type { Conversation, ConversationState } from 'turnstream';

/** Removes a half-filled form from the draft when its request closes, until `chat` is closed. */
export function pruneAnswers(chat: Conversation): Subscription {
  const requestsAfterClose$ = chat.state$.pipe(
    filter(hasCurrentRequests),
    map(({ requests }) => requests.map(({ id }) => id)),
    pairwise(),
    filter(([previousIds, openIds]) => previousIds.some((id) => !openIds.includes(id))),
    map(([, openIds]) => openIds),
  );
  return chat.composerDraft$
    .pipe(
      map(({ answers }) => Object.keys(answers).length > 0),
      distinctUntilChanged(),
      // A subscriber to `state$` costs a snapshot for each burst of tokens.
      switchMap((hasAnswers) => (hasAnswers ? requestsAfterClose$ : EMPTY)),
    )
    .subscribe((openIds) => {
      const entries = Object.entries(chat.composerDraft.answers);
      chat.updateComposerDraft({
        answers: Object.fromEntries(entries.filter(([id]) => openIds.includes(id))),
      });
    });
}

/** A request that is missing during a load or after an error may open again. */
function hasCurrentRequests({ connection, error }: ConversationState): boolean {
  const hasFailed = !!error && error.code !== 'storage_error';
  return !hasFailed && connection !== 'connecting' && connection !== 'reconnecting';
}
