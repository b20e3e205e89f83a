import { StreamError } from '../errors/stream-error';
import { isObject } from '../util/json';

/** An event whose type this version does not recognise. It does not change the state. */
export interface UnknownEvent {
  readonly type: 'unknown';
  readonly raw: unknown;
}

/** Returns whether a field's value is valid. */
export type Check = (value: unknown) => boolean;

/** The validators of an object's fields. Unlisted fields are not validated. */
export type Shape = Readonly<Record<string, Check>>;

/** Accepts a string. */
export const isString = (value: unknown): value is string => typeof value === 'string';
/** Accepts a number. */
export const isNumber = (value: unknown): value is number => typeof value === 'number';

/** Also accepts `null` and a missing field. */
export function optional(check: Check): Check {
  return (value) => value == null || check(value);
}

/** Accepts an array whose items all pass `check`. */
export function arrayOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

/** Accepts only the listed `values`. */
export function oneOf(...values: readonly unknown[]): Check {
  return (value) => values.includes(value);
}

/** Accepts an object that matches `shape`. */
export function objectOf(shape: Shape): Check {
  const findInvalidField = createFieldValidator(shape);
  return (value) => isObject(value) && findInvalidField(value) === undefined;
}

/** Accepts an object that matches the shape selected by `field`. Unknown variants are accepted. */
export function variantOf(field: string, shapes: Readonly<Record<string, Shape>>): Check {
  const checks = new Map(Object.entries(shapes).map(([name, shape]) => [name, objectOf(shape)]));
  return (value) =>
    isObject(value) && isString(value[field]) && (checks.get(value[field])?.(value) ?? true);
}

/** Parses `text`, or throws a `protocol_error` that quotes its beginning. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const description = /^\s*</.test(text) ? 'HTML, not JSON' : 'malformed JSON';
    throw new StreamError(
      'protocol_error',
      `The server sent ${description}: ${truncateText(text)}`,
      { cause },
    );
  }
}

/** Creates a function that returns a value matching `shape`, or throws naming the invalid field. */
// `shape` validates `T` at runtime.
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters
export function shapeReader<T>(name: string, shape: Shape): (value: unknown) => T {
  const findInvalidField = createFieldValidator(shape);
  return (value) => {
    // Retryable, because a body truncated before its first byte is also empty.
    if (value === undefined) throw createMalformedError(`${name} is empty`, true);
    if (!isObject(value)) throw createMalformedError(`${name} is not a JSON object`);
    const field = findInvalidField(value);
    if (field !== undefined) throw createMalformedError(`${name} has no valid "${field}"`);
    return value as T;
  };
}

/**
 * Creates a function that validates a parsed event by its `type`. It returns an {@link
 * UnknownEvent} for an unknown type, and throws `protocol_error` for a known event with an invalid
 * field.
 */
export function eventReader<Event extends { readonly type: string }>(
  shapes: Readonly<Record<Event['type'], Shape>>,
): (raw: unknown) => Event | UnknownEvent {
  const readers = new Map(
    Object.entries<Shape>(shapes).map(([type, shape]) => [
      type,
      shapeReader<Event>(`"${type}" event`, shape),
    ]),
  );
  // Types come in long runs, and a lookup would hash each newly parsed string.
  let lastType: string | undefined;
  let read: ((raw: unknown) => Event) | undefined;
  return (raw) => {
    const type = isObject(raw) ? raw['type'] : undefined;
    if (!isString(type)) {
      throw createMalformedError(
        `JSON is not an event with a "type": ${truncateText(JSON.stringify(raw))}`,
      );
    }
    if (type !== lastType) read = readers.get((lastType = type));
    return read?.(raw) ?? { type: 'unknown', raw };
  };
}

export function truncateText(text: string, maxLength = 120): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}…` : text;
}

function createFieldValidator(
  shape: Shape,
): (value: Record<string, unknown>) => string | undefined {
  const fields = Object.entries(shape).map(([name, check]) => ({ name, check }));
  return (value) => fields.find(({ name, check }) => !check(value[name]))?.name;
}

function createMalformedError(problem: string, retryable?: boolean): StreamError {
  return new StreamError(
    'protocol_error',
    `The server's ${problem}. Check the endpoint and its protocol.`,
    { retryable },
  );
}
