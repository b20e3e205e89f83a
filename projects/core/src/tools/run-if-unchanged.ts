import {
  ReplaySubject,
  concatMap,
  connect,
  filter,
  first,
  last,
  map,
  takeUntil,
  type Observable,
  type OperatorFunction,
} from 'rxjs';
import { ToolCallError, createToolChangedError } from './tool-call-error';
import { findTool } from './list-tools';
import type { Tool } from './tool';

/**
 * Passes the tool `name` to `prepare` and then `run`. If the source removes or replaces the tool
 * before `run` starts, the call fails and its approval is void: the user approved only that tool.
 */
export function runIfUnchanged<Input, Result>(
  name: string,
  prepare: (tool: Tool) => Observable<Input>,
  run: (tool: Tool, input: Input) => Observable<Result>,
): OperatorFunction<readonly Tool[], Result> {
  // Replays, so that a change emitted during the delivery of `first` is not missed.
  const connector = (): ReplaySubject<readonly Tool[]> => new ReplaySubject(1);
  return connect(
    (tools$) =>
      tools$.pipe(
        first(),
        concatMap((tools) => {
          const tool = findTool(tools, name);
          if (!tool) throw new ToolCallError('unknown_tool', `There is no tool named "${name}".`);
          const changed$ = tools$.pipe(
            filter((currentTools) => findTool(currentTools, name) !== tool),
            map(() => {
              throw createToolChangedError();
            }),
          );
          return prepare(tool).pipe(
            takeUntil(changed$),
            // Waits until `changed$` is unsubscribed, because a running tool may unregister itself.
            last(),
            concatMap((input) => run(tool, input)),
          );
        }),
      ),
    { connector },
  );
}
