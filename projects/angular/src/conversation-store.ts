import type { Signal } from '@angular/core';
import type { Observable } from 'rxjs';
import type {
  AgentEvent,
  ComposerDraft,
  Conversation,
  ConversationState,
  Message,
  ToolDescription,
  TypeMap,
  TypedMessage,
} from 'turnstream';
import type { Retyped } from 'turnstream/internal';

/** One message in its own signal, so that a token refreshes only that message's view. */
export interface MessageRef<MessageType = Message> {
  readonly id: string;
  readonly message: Signal<MessageType>;
}

/** Each field of the conversation's state, as a signal. */
export type ConversationSignals<Extra extends object = object> = {
  readonly [Field in keyof ConversationState<Extra>]: Signal<ConversationState<Extra>[Field]>;
};

/** The store's non-method members. */
export type ConversationProps<Event extends AgentEvent = AgentEvent> = Pick<
  Conversation<Event>,
  'events$' | 'turns$'
> & {
  /** The messages, for `@for`. The list changes only when a message is added, removed or moved. */
  readonly thread: Signal<readonly MessageRef[]>;
  /** The available client-side tools. */
  readonly tools: Signal<readonly ToolDescription[]>;
  /** What the user has entered in this conversation, but not yet sent. */
  readonly composerDraft: Signal<ComposerDraft>;
};

/** The conversation's commands, and `connect`. */
export type ConversationMethods<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> = Omit<
  Conversation<Event, Extra, Options, Native>,
  'state' | 'composerDraft' | 'suspend' | 'resume' | `${string}$`
> & {
  /**
   * Reduces `events$` into the store in place of the conversation, starting from the displayed
   * state. It stays bound until the next `connect`, command or id change. `stop()` unsubscribes.
   */
  connect(events$: Observable<Event>): void;
};

/** The store that `injectConversation` returns, and the members that `withConversation` adds. */
export type ConversationStore<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> = ConversationSignals<Extra> &
  ConversationProps<Event> &
  ConversationMethods<Event, Extra, Options, Native>;

/** A store whose messages have the types of a type map. */
export type TypedConversationStore<Types extends TypeMap, Store = ConversationStore> = Retyped<
  Store,
  Types,
  {
    readonly messages: Signal<readonly TypedMessage<Types>[]>;
    readonly thread: Signal<readonly MessageRef<TypedMessage<Types>>[]>;
  }
>;
