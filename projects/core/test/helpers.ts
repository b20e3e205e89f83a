import { filter, firstValueFrom, timeout, type Observable } from 'rxjs';
import {
  isStreamError,
  textOf,
  type KeyValueStore,
  type Message,
  type StreamError,
} from 'turnstream';

/** Formats each message as `role status: text`. */
export function summarizeMessages(messages: readonly Message[]): string[] {
  return messages.map((message) => `${message.role} ${message.status}: ${textOf(message)}`);
}

/** Resolves with the first value that satisfies `predicate`. */
export function waitUntil<T>(
  values$: Observable<T>,
  predicate: (value: T) => unknown,
  timeoutMs = 3000,
): Promise<T> {
  return firstValueFrom(
    values$.pipe(
      filter((value) => !!predicate(value)),
      timeout(timeoutMs),
    ),
  );
}

/** Returns the `StreamError` that `promise` rejects with, and throws for any other outcome. */
export async function getRejection(promise: Promise<unknown> | undefined): Promise<StreamError> {
  const error = await promise?.then(
    () => new Error('getRejection(): expected the promise to reject, but it resolved.'),
    (thrown: unknown) => thrown,
  );
  if (isStreamError(error)) return error;
  throw error;
}

/** Creates a response whose body delivers `chunks`. */
export function createResponse(
  chunks: readonly (Uint8Array | string)[],
  contentType: string,
): Response {
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      for (const chunk of chunks) {
        controller.enqueue(typeof chunk === 'string' ? new TextEncoder().encode(chunk) : chunk);
      }
      controller.close();
    },
  });
  return new Response(body, { headers: { 'content-type': contentType } });
}

/** Splits `text` into chunks at the byte `offsets`, taken modulo its length. */
export function splitAt(text: string, offsets: readonly number[]): Uint8Array[] {
  const bytes = new TextEncoder().encode(text);
  const endOffsets = [...offsets.map((offset) => offset % (bytes.length + 1)), bytes.length].sort(
    (a, b) => a - b,
  );
  return endOffsets.map((end, index) => bytes.subarray(endOffsets[index - 1] ?? 0, end));
}

/** Creates a `localStorage`-like store backed by `items`, which a test can inspect. */
export function createMemoryStore(items = new Map<string, string>()): KeyValueStore {
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}
