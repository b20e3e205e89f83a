import { filter, type OperatorFunction } from 'rxjs';

/** The members of an event union that match `Type`. */
export type EventOfType<Event, Type extends string> = Event extends {
  readonly type: infer EventType;
}
  ? EventType extends Type
    ? Event
    : Type extends EventType
      ? Event
      : never
  : never;

/**
 * Filters events by `types`, and narrows the event union accordingly.
 *
 * @example
 * agent.turn(messages).pipe(ofType('text'), map((event) => event.delta));
 */
export function ofType<Event extends { readonly type: string }, const Type extends Event['type']>(
  ...types: readonly [Type, ...Type[]]
): OperatorFunction<Event, EventOfType<Event, Type>> {
  const acceptedTypes: readonly string[] = types;
  return filter((event): event is EventOfType<Event, Type> => acceptedTypes.includes(event.type));
}
