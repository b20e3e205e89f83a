import type { Signal } from '@angular/core';
import type { ConversationList, ConversationListOptions, ConversationListState } from 'turnstream';
import type { AgentRef } from './agent-ref';
import type { Reactive } from './options';

/** Options of `injectConversationList` and `withConversationList`. */
export interface ConversationListStoreOptions extends ConversationListOptions {
  /** Default, as for `storage`: the one passed to `provideTurnstream`. */
  readonly agent?: Reactive<AgentRef>;
}

/** The members that `withConversationList` adds to a store. */
export interface ConversationListFeature {
  state: ConversationListState;
  props: object;
  methods: Omit<ConversationList, 'state' | 'state$' | 'close'>;
}

/** The store that `injectConversationList` returns. */
export type ConversationListStore = {
  readonly [Field in keyof ConversationListState]: Signal<ConversationListState[Field]>;
} & ConversationListFeature['methods'];
