import { StreamError, isObject } from 'turnstream';
import type { OpenAIEvent } from './events';

/*
 * Nearly every field of a chunk can be missing or null. These functions validate a field when it is
 * read, which costs far less per token than validating the complete chunk.
 */

export type Fields = Readonly<Record<string, unknown>>;

export type Emit = (event: OpenAIEvent) => void;

const EMPTY_OBJECT: Fields = {};
const EMPTY_ARRAY: readonly unknown[] = [];

export function readString(value: unknown, fieldName: string): string {
  if (typeof value === 'string') return value;
  return value == null ? '' : throwInvalidField(fieldName);
}

export function readObject(value: unknown, fieldName: string): Fields {
  if (isObject(value)) return value;
  return value == null ? EMPTY_OBJECT : throwInvalidField(fieldName);
}

export function readArray(value: unknown, fieldName: string): readonly unknown[] {
  if (Array.isArray(value)) return value;
  return value == null ? EMPTY_ARRAY : throwInvalidField(fieldName);
}

export function throwInvalidField(fieldName: string): never {
  throw new StreamError(
    'protocol_error',
    `The completion has no valid "${fieldName}". Check that the endpoint serves chat completions.`,
  );
}

/** For optional data, whose unexpected type must not fail the reply. */
export function toFields(value: unknown): Fields {
  return isObject(value) ? value : EMPTY_OBJECT;
}
