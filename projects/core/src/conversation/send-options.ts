import { cloneJson } from '../util/clone-json';
import type { ConversationOptions } from './conversation';

/**
 * Returns a message's `keptOptions`. If it has none, as in a history from a server or a database,
 * returns a copy of the result of `getSendOptions`, which the app may mutate while a turn is queued.
 */
export function resolveSendOptions(
  options: Pick<ConversationOptions, 'getSendOptions'>,
  keptOptions: object = {},
): object {
  return Object.keys(keptOptions).length
    ? keptOptions
    : (cloneJson({ ...options.getSendOptions?.() }) as object);
}
