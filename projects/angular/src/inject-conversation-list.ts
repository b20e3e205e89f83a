import { assertInInjectionContext } from '@angular/core';
import { signalStore } from '@ngrx/signals';
import type {
  ConversationListStore,
  ConversationListStoreOptions,
} from './conversation-list-store';
import { withConversationList } from './with-conversation-list';

/**
 * Creates a store of an agent's conversations, which closes when its component or injector is
 * destroyed.
 *
 * @example
 * readonly list = injectConversationList();
 */
export function injectConversationList(
  options?: ConversationListStoreOptions,
): ConversationListStore {
  assertInInjectionContext(injectConversationList);
  const Store = signalStore(withConversationList(options));
  return new Store();
}
