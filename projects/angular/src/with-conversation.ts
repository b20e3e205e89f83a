import type { Signal } from '@angular/core';
import {
  patchState,
  signalStoreFeature,
  withFeature,
  withMethods,
  withProps,
  withState,
  type EmptyFeatureResult,
  type SignalStoreFeature,
} from '@ngrx/signals';
import type {
  AgentEvent,
  ConversationState,
  TypeMap,
  TypedMessage,
  TypedState,
  TypesOption,
} from 'turnstream';
import type { Retyped } from 'turnstream/internal';
import { ConversationBinding } from './conversation-binding';
import { createConversationMethods, createConversationProps } from './conversation-members';
import type { ConversationMethods, ConversationProps, MessageRef } from './conversation-store';
import type { ConversationStoreOptions } from './options';

/** The members that {@link withConversation} adds to a store. */
export interface ConversationFeature<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
  Types extends TypeMap = never,
> {
  state: [Types] extends [never] ? ConversationState<Extra> : TypedState<Types, Extra>;
  props: Retyped<
    ConversationProps<Event>,
    Types,
    { readonly thread: Signal<readonly MessageRef<TypedMessage<Types>>[]> }
  >;
  methods: ConversationMethods<Event, Extra, Options, Native>;
}

/**
 * Adds a conversation to a signal store: its state's fields as signals, and its commands.
 *
 * @param options - A function runs in the store's injection context.
 * @example
 * const ChatStore = signalStore(
 *   withConversation({ agent: SUPPORT }),
 *   withComputed(({ messages }) => ({ count: () => messages().length })),
 * );
 */
export function withConversation<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
  Types extends TypeMap = never,
>(
  options:
    | (ConversationStoreOptions<Event, Extra, Options, Native> & TypesOption<Types>)
    | (() => ConversationStoreOptions<Event, Extra, Options, Native> & TypesOption<Types>) = {},
): SignalStoreFeature<
  EmptyFeatureResult,
  ConversationFeature<Event, Extra, Options, Native, Types>
> {
  const feature: SignalStoreFeature<
    EmptyFeatureResult,
    ConversationFeature<Event, Extra, Options, Native>
  > = withFeature(() => {
    const binding = new ConversationBinding(typeof options === 'function' ? options() : options);
    return signalStoreFeature(
      withState<ConversationState<Extra>>(binding.createEmptyState()),
      withProps((store) => createConversationProps(binding, (state) => patchState(store, state))),
      withMethods(() => createConversationMethods(binding)),
    );
  });
  // A type map changes no value.
  return feature;
}
