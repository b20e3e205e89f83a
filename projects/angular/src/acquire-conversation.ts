import { EnvironmentInjector, NgZone, untracked, type Injector } from '@angular/core';
import type { Agent, AgentEvent, Conversation, ConversationOptions } from 'turnstream';
import { compact } from 'turnstream/internal';
import { bindHooks } from './bind-hooks';
import { TURNSTREAM_CONFIG } from './config';
import { CONVERSATION_POOL } from './conversation-pool';
import type { OpenOptions } from './options';
import { resolveAgent } from './resolve-agent';

/**
 * Acquires a conversation from the pool. Its commands run outside the Angular zone, and its
 * `close()` only releases the reference.
 */
export function acquireConversation<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
>(
  injector: Injector,
  { agent, ...options }: OpenOptions<Event, Extra, Options, Native>,
): Conversation<Event, Extra, Options, Native> {
  const zone = injector.get(NgZone);
  // Inside the zone, every stream read and timer would trigger app-wide change detection and keep
  // the app unstable.
  const runOutsideZone = <T>(callback: () => T): T =>
    zone.runOutsideAngular(() => untracked(callback));
  const { agent: _agent, maxIdle: _maxIdle, ...defaults } = injector.get(TURNSTREAM_CONFIG);
  // A turn can outlive its component, and so the element injector.
  const environment = injector.get(EnvironmentInjector);
  const hooks = bindHooks(environment, options as ConversationOptions);
  const lease = runOutsideZone(() =>
    injector
      .get(CONVERSATION_POOL)
      .acquire(
        resolveAgent<Agent>(injector, agent),
        { ...defaults, ...compact(options), ...hooks } as ConversationOptions,
        bindHooks(environment, defaults),
      ),
  );

  const members = Object.entries({ ...lease.chat, close: () => lease.release() }).map(
    ([name, member]: [string, unknown]) => [
      name,
      typeof member === 'function'
        ? (...args: unknown[]) =>
            runOutsideZone((): unknown => Reflect.apply(member, undefined, args))
        : member,
    ],
  );
  const chat = Object.fromEntries(members) as Conversation<Event, Extra, Options, Native>;
  return Object.defineProperties(chat, {
    state: { get: () => lease.chat.state },
    composerDraft: { get: () => lease.chat.composerDraft },
  });
}
