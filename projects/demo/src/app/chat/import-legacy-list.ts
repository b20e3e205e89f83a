import {
  EMPTY,
  catchError,
  concatMap,
  defer,
  finalize,
  first,
  skipWhile,
  tap,
  type Observable,
} from 'rxjs';
import { openConversation, type Agent, type ConversationStorage } from 'turnstream';

/**
 * Imports the list that version 0.1.0 of this app kept in `localStorage`. The storage imports client
 * histories itself, but lists a server's conversation only after it has been opened. After a failure
 * the old list remains, for the next visit.
 */
export function importLegacyList(agent: Agent, storage: ConversationStorage): Observable<unknown> {
  const key = `recents ${agent.connection.endpoint}`;
  return defer(() => {
    const entries = JSON.parse(localStorage.getItem(key) ?? '[]') as { id: string }[];
    return agent.definition.history === 'server' ? entries.toReversed() : [];
  }).pipe(
    concatMap(({ id }) => loadConversation(agent, id, storage)),
    tap({ complete: () => localStorage.removeItem(key) }),
    catchError(() => EMPTY),
  );
}

function loadConversation(
  agent: Agent,
  id: string,
  storage: ConversationStorage,
): Observable<unknown> {
  const chat = openConversation(agent, { id, storage, live: false });
  return chat.state$.pipe(
    // It is also `idle` while the storage is read.
    skipWhile(({ connection }) => connection === 'idle'),
    first(({ connection }) => ['idle', 'absent', 'error'].includes(connection)),
    tap(({ error }) => {
      if (error && error.code !== 'not_found') throw new Error(error.message);
    }),
    finalize(() => chat.close()),
  );
}
