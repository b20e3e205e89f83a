import { EMPTY, Observable, defer, of, type OperatorFunction } from 'rxjs';
import { createInterruptedError, toStreamError } from '../errors/stream-error';
import type { Format, Frame } from './format';

/** Decodes a frame into zero or more events. Throws if the frame violates the protocol. */
export type Decode<Event> = (frame: Frame, emit: (event: Event) => void) => void;

/** How the events of a reply end. */
export interface Termination<Event> {
  /** Identifies the protocol's terminal event. Nothing after it is read. */
  isLast(event: Event): boolean;
  /** Returns the terminal event for a body that closed cleanly without one, if that is valid. */
  readonly onClose?: () => Event | undefined;
}

/**
 * Emits one batch of events per chunk. Events decoded before an error are emitted before it.
 *
 * @param termination - If given, the stream completes only after the terminal event.
 */
export function readFrames<Event>(
  bytes$: Observable<Uint8Array>,
  format: Format,
  maxSize: number,
  decode: Decode<Event>,
  termination: Termination<Event> | undefined,
  onProgress: (() => void) | undefined,
): Observable<readonly Event[]> {
  return new Observable((subscriber) => {
    const decoder = new TextDecoder();
    const decodeOptions = { stream: true };
    let events: Event[] | undefined;
    let hasEnded = false;
    const emit = (event: Event): void => {
      if (hasEnded) return;
      hasEnded = !!termination?.isLast(event);
      // Most chunks have one event, and a push to an empty array reserves space for many.
      if (events) events.push(event);
      else events = [event];
    };
    const framer = format.createFramer((frame) => {
      try {
        if (!hasEnded) decode(frame, emit);
      } catch (error) {
        throw frame.unterminated && isSyntaxError(error) ? createInterruptedError(error) : error;
      }
    }, maxSize);

    /** @param bytes - `undefined` at the end of the body. */
    const processChunk = (bytes?: Uint8Array): void => {
      let decodeError: unknown;
      try {
        if (bytes) framer.feed(decoder.decode(bytes, decodeOptions));
        else framer.end(!!decoder.decode());
      } catch (error) {
        decodeError = toStreamError(error, 'protocol_error');
      }
      const batch = events;
      events = undefined;
      // Some servers send their heartbeats as events, such as `{"type":"ping"}`.
      if (batch?.some(isKnownEvent)) onProgress?.();
      if (batch) subscriber.next(batch);
      if (hasEnded) subscriber.complete();
      else if (decodeError) subscriber.error(decodeError);
      else if (!bytes) observeClose(termination).subscribe(subscriber);
    };
    return bytes$.subscribe({
      next: processChunk,
      complete: processChunk,
      error: (error: unknown) => subscriber.error(error),
    });
  });
}

/** Emits the terminal event for a reply whose body lacks one, or fails with `stream_interrupted`. */
export function observeClose<Event>(termination?: Termination<Event>): Observable<Event[]> {
  return defer(() => {
    if (!termination) return EMPTY;
    const event = termination.onClose?.();
    if (event === undefined) throw createInterruptedError();
    return of([event]);
  });
}

/**
 * Emits the events of each batch individually. Apply it last, so that the preceding operators run
 * per chunk instead of per token. `mergeAll()` would subscribe to each array.
 */
export function flattenBatches<Event>(): OperatorFunction<readonly Event[], Event> {
  return (batches$) =>
    new Observable((subscriber) =>
      batches$.subscribe({
        next(events) {
          for (const event of events) subscriber.next(event);
        },
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      }),
    );
}

function isKnownEvent(event: unknown): boolean {
  return (event as { readonly type?: unknown } | null)?.type !== 'unknown';
}

function isSyntaxError(error: unknown): boolean {
  const { name, cause } = error as Error;
  return name === 'SyntaxError' || (cause as Error | undefined)?.name === 'SyntaxError';
}
