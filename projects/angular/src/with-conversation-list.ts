import { untracked } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import {
  patchState,
  signalStoreFeature,
  withFeature,
  withHooks,
  withMethods,
  withState,
  type EmptyFeatureResult,
  type SignalStoreFeature,
} from '@ngrx/signals';
import { ConversationListBinding, LOADING_LIST } from './conversation-list-binding';
import type {
  ConversationListFeature,
  ConversationListStoreOptions,
} from './conversation-list-store';

/**
 * Adds an agent's conversation list to a signal store: its state's fields as signals, and its
 * commands.
 *
 * @param options - A function runs in the store's injection context.
 * @example
 * const HistoryStore = signalStore(withConversationList({ agent: SUPPORT }));
 */
export function withConversationList(
  options: ConversationListStoreOptions | (() => ConversationListStoreOptions) = {},
): SignalStoreFeature<EmptyFeatureResult, ConversationListFeature> {
  return withFeature(() => {
    const binding = new ConversationListBinding(
      typeof options === 'function' ? options() : options,
    );
    return signalStoreFeature(
      withState(LOADING_LIST),
      withHooks({
        onInit(store) {
          binding.state$
            .pipe(takeUntilDestroyed())
            .subscribe((state) => untracked(() => patchState(store, state)));
        },
      }),
      withMethods((): ConversationListFeature['methods'] => ({
        loadMore: () => binding.runCommand((list) => list.loadMore()),
        refresh: () => binding.runCommand((list) => list.refresh()),
        renameConversation: (id, title) =>
          binding.runCommand((list) => list.renameConversation(id, title)),
        deleteConversation: (id) => binding.runCommand((list) => list.deleteConversation(id)),
      })),
    );
  });
}
