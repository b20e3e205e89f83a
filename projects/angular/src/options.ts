import type { Signal } from '@angular/core';
import type { AgentEvent, ConversationOptions } from 'turnstream';
import type { AgentRef } from './agent-ref';

/**
 * Selects the conversation to open. Options other than `tools`, `middleware` and `getSendOptions`
 * apply only on first open.
 */
export interface OpenOptions<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> extends Omit<ConversationOptions<object, NoInfer<Event>, NoInfer<Options>>, 'state' | 'live'> {
  /** Default: the agent passed to `provideTurnstream`, without protocol-specific types. */
  readonly agent?: AgentRef<Event, Extra, Options, Native>;
}

/** A value, or a signal or function that returns the current value. */
export type Reactive<T> = T | Signal<T> | (() => T);

/** Options of `injectConversation` and `withConversation`. `messages` applies to the first id only. */
export interface ConversationStoreOptions<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> extends Omit<OpenOptions<Event, Extra, Options, Native>, 'id' | 'agent'> {
  /** May be a required input: it is not read during construction. Default: a new conversation. */
  readonly id?: Reactive<string | null | undefined>;
  /** Default: the agent passed to `provideTurnstream`, without protocol-specific types. */
  readonly agent?: Reactive<AgentRef<Event, Extra, Options, Native>>;
}
