import { Injector, Service, inject } from '@angular/core';
import type { AgentEvent, Conversation, TypeMap, TypedConversation, TypesOption } from 'turnstream';
import { TURNSTREAM_CONFIG } from './config';
import { CONVERSATION_POOL } from './conversation-pool';
import { acquireConversation } from './acquire-conversation';
import type { OpenOptions } from './options';

/** Opens and caches conversations by agent and id, so that a reply continues across routes. */
@Service()
export class Conversations {
  readonly #injector = inject(Injector);
  readonly #pool = inject(CONVERSATION_POOL);
  /** The pool has the root injector's storage from the start, and a route's only after its first use. */
  readonly #routeStorage = inject(TURNSTREAM_CONFIG, { skipSelf: true, optional: true })
    ? inject(TURNSTREAM_CONFIG).storage
    : undefined;

  /**
   * Returns the shared conversation for this agent and id. Its `close()` only releases the caller's
   * reference. With no references and no running turns, the conversation disconnects and may be
   * evicted.
   */
  open<
    Event extends AgentEvent = AgentEvent,
    Extra extends object = object,
    Options extends object = object,
    Native = never,
    Types extends TypeMap = never,
  >(
    options: OpenOptions<Event, Extra, Options, Native> & TypesOption<Types> = {},
  ): TypedConversation<Types, Conversation<Event, Extra, Options, Native>> {
    const chat = acquireConversation(this.#injector, options);
    return chat as TypedConversation<Types, typeof chat>;
  }

  /**
   * Closes every conversation, empties every store, and deletes what the storage holds, including
   * drafts. Call it on logout.
   */
  async clear(): Promise<void> {
    await Promise.all([this.#pool.clear(), this.#routeStorage?.clear()]);
  }
}
