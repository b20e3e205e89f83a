import { runInInjectionContext, untracked, type EnvironmentInjector } from '@angular/core';
import type { ConversationOptions, Middleware } from 'turnstream';

type Hooks = Pick<ConversationOptions, 'middleware' | 'getSendOptions'>;

/** Makes `inject()` available in `middleware` and `getSendOptions`, as it is in an interceptor. */
export function bindHooks(
  injector: EnvironmentInjector,
  { middleware, getSendOptions }: Hooks,
): Hooks {
  const runInContext = <T>(callback: () => T): T =>
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Angular documents this use
    runInInjectionContext(injector, () => untracked(callback));
  const bindMiddleware =
    (handler: Middleware): Middleware =>
    (request, next) =>
      runInContext(() => handler(request, next));
  return {
    middleware: middleware && [middleware].flat().map(bindMiddleware),
    getSendOptions: getSendOptions && (() => runInContext(getSendOptions)),
  };
}
