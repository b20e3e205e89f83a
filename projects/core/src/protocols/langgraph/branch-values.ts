import type { Message } from 'turnstream';
import type { LangGraphExtra } from './extra';
import { isStored } from './from-wire';
import type { LangGraphValues } from './wire';

/* The last message of a thread's state records its `values`, so that they can follow the branch. */

export function toGraphValues({
  messages: _messages,
  __interrupt__,
  ...values
}: LangGraphValues): object {
  return values;
}

/** Returns the id of the last message in `path` that the thread's state has. */
export function getTipId(path: readonly Message[]): string | undefined {
  return path.findLast((message) => message.role === 'user' || isStored(message))?.id;
}

export function addValues(
  path: readonly Message[],
  valuesById: ReadonlyMap<string | undefined, object>,
): Message[] {
  return path.map((message) => {
    const values = valuesById.get(message.id);
    return values ? { ...message, native: { ...message.native, values } } : message;
  });
}

/** Takes the last `values` that are recorded in `path`. Without any, the next run sets them. */
export function rebaseExtra<State extends object>(
  extra: LangGraphExtra<State>,
  _previousPath: readonly Message[],
  path: readonly Message[],
): LangGraphExtra<State> {
  const values = path.findLast(({ native }) => native?.['values'])?.native?.['values'];
  return values ? { ...extra, values } : extra;
}
