import { catchError, combineLatest, isObservable, map, of, throwIfEmpty } from 'rxjs';
import { StreamError, toStreamError } from '../errors/stream-error';
import type { Tool, ToolSource, Tools } from './tool';

/** Merges `tools` into one source with unique names. A source error becomes `tools_unavailable`. */
export function mergeTools(tools: Tools): ToolSource {
  const sources = [tools].flat().map((entry) => (isObservable(entry) ? entry : of([entry])));
  return combineLatest([of([]), ...sources]).pipe(
    map((lists) => deduplicateByName(lists.flat())),
    throwIfEmpty(
      () =>
        new StreamError(
          'tools_unavailable',
          'toolbox(): a source completed without emitting a tool list.',
        ),
    ),
    catchError((cause: unknown) => {
      throw toStreamError(cause, 'tools_unavailable');
    }),
  );
}

/** Keeps the last tool with each name. */
function deduplicateByName(tools: readonly Tool[]): Tool[] {
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
}
