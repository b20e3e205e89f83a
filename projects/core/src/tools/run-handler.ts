import {
  catchError,
  defer,
  isObservable,
  last,
  map,
  mergeMap,
  of,
  tap,
  type Observable,
} from 'rxjs';
import { getErrorMessage } from '../errors/stream-error';
import { ToolCallError } from './tool-call-error';
import { cloneJson } from '../util/clone-json';
import { failAfter } from './time-budget';
import type { Tool } from './tool';

/** Runs a handler and emits its result. Unsubscribing before that aborts the handler's signal. */
export function runHandler(
  tool: Tool,
  input: unknown,
  callId: string,
  timeoutMs: number,
): Observable<unknown> {
  return defer(() => {
    const controller = new AbortController();
    const { signal } = controller;
    return defer(async () => await tool.execute(input, { signal, callId })).pipe(
      mergeMap((result) => (isObservable(result) ? result : of(result))),
      last(null, undefined),
      tap({ unsubscribe: () => controller.abort() }),
    );
  }).pipe(
    failAfter(
      timeoutMs,
      () =>
        new Error(`The tool returned no result within ${timeoutMs} ms. It may have taken effect.`),
    ),
    map(toOutput),
    catchError((cause: unknown) => {
      if (cause instanceof ToolCallError) throw cause;
      const message = redactUrls(getErrorMessage(cause));
      throw new ToolCallError('execution_failed', message || 'The tool failed.');
    }),
  );
}

/** The model gets this message, and `HttpClient` puts the complete URL in it, with any key. */
function redactUrls(message: string): string {
  return message.replace(/\/\/[^\s/@]+@/g, '//').replace(/\S+/g, redactQuery);
}

/** A word can also start inside a query string, after an unencoded space. */
function redactQuery(word: string): string {
  const start = word.search(/[?#&][^=:]/) + 1;
  const isQuery = start && /=|\/\//.test(word);
  return isQuery ? `${word.slice(0, start)}[hidden]${word.endsWith(':') ? ':' : ''}` : word;
}

/** The tool has already run, so a serialisation error must not prompt the model to repeat it. */
function toOutput(result: unknown): unknown {
  try {
    return cloneJson(result);
  } catch {
    return 'The tool succeeded, but its result cannot be serialised as JSON.';
  }
}
