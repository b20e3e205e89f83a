import type { ConversationStorage } from '../conversation/storage';
import { createStorage } from './create-storage';
import { KeyValueBackend } from './key-value-backend';
import type { KeyValueStore } from './key-value-repository';
import { StorageContext } from './storage-context';

/**
 * Keeps conversations in a key-value store. `createIndexedDbStorage()` has more space, and saves a
 * long conversation faster.
 *
 * @param store - Give a function where the store may not exist, as on a server.
 * @remarks `prefix` starts every key. Put the user's id in it where users share a browser.
 * Until a list has been opened, it stores no title for a server history, and so no delivered text.
 * @example
 * openConversation(agent, { id: 'ticket-42', storage: persist(sessionStorage) });
 */
export function persist(
  store: KeyValueStore | (() => KeyValueStore),
  { prefix = 'turnstream' }: { readonly prefix?: string } = {},
): ConversationStorage {
  const backend = new KeyValueBackend(typeof store === 'function' ? store : () => store, prefix);
  return createStorage(new StorageContext(backend, prefix, 'local-storage'));
}
