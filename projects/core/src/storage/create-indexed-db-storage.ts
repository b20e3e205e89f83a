import type { ConversationStorage } from '../conversation/storage';
import { createStorage } from './create-storage';
import { IndexedDbBackend } from './indexed-db-backend';
import { StorageContext } from './storage-context';

/**
 * Keeps what only the client has across reloads, and shares it between tabs: a client history with
 * its branches and files, unsent messages, drafts and the list. No token or header is stored. It
 * imports what `persist(localStorage)` left under the same prefix.
 *
 * @remarks `prefix` names the database. Put the user's id in it where users share a browser.
 * A draft that is not yet written when the page unloads goes to `localStorage`, until the next load.
 * @example
 * openConversation(agent, { id: 'ticket-42', storage: createIndexedDbStorage() });
 */
export function createIndexedDbStorage({
  prefix = 'turnstream',
}: { readonly prefix?: string } = {}): ConversationStorage {
  return createStorage(new StorageContext(new IndexedDbBackend(prefix), prefix, 'indexed-db'));
}
