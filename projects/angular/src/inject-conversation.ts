import { assertInInjectionContext } from '@angular/core';
import type { AgentEvent, TypeMap, TypesOption } from 'turnstream';
import { ConversationBinding } from './conversation-binding';
import { createConversationMethods, createConversationProps } from './conversation-members';
import type { ConversationStore, TypedConversationStore } from './conversation-store';
import { createFieldSignals } from './field-signals';
import type { ConversationStoreOptions } from './options';

/**
 * Creates a conversation store, which releases the conversation when its component or injector is
 * destroyed. A running reply continues.
 *
 * @example
 * readonly id = input.required<string>();
 * readonly chat = injectConversation({ id: this.id });
 */
export function injectConversation<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
  Types extends TypeMap = never,
>(
  options?: ConversationStoreOptions<Event, Extra, Options, Native> & TypesOption<Types>,
): TypedConversationStore<Types, ConversationStore<Event, Extra, Options, Native>> {
  assertInInjectionContext(injectConversation);
  const binding = new ConversationBinding<Event, Extra, Options, Native>(options ?? {});
  // Not `signalStore()`: it defines a class per call, and `patchState` copies the state per field.
  const { signals, setFields } = createFieldSignals(binding.createEmptyState());
  const store: ConversationStore<Event, Extra, Options, Native> = Object.assign(
    signals,
    createConversationProps(binding, setFields),
    createConversationMethods(binding),
  );
  return store as TypedConversationStore<Types, typeof store>;
}
