import { EMPTY, catchError, map, of, type Observable } from 'rxjs';
import type { Toolbox } from '../conversation/toolbox';
import type { ToolDescription } from '../model/tool-description';
import { listTools, describeTools } from './list-tools';
import { mergeTools } from './merge-tools';
import { toSettings, type ToolboxOptions } from './options';
import { parseEditedInput } from './parse-edited-input';
import { runIfUnchanged } from './run-if-unchanged';
import { failAfter } from './time-budget';
import type { Tools } from './tool';
import { ToolTurn, createValidationTimeoutError } from './tool-turn';

/** The result of `toolbox()`. It is stateless, so conversations can share one. */
export interface PageToolbox extends Toolbox {
  /** Resubscribes to the sources and emits their tools once, or fails with `tools_unavailable`. */
  list(): Observable<readonly ToolDescription[]>;
}

/**
 * Lets an agent call client-side tools. Calls run sequentially, after validation and, unless the
 * tool is read-only, the user's approval. Each call has one result, regardless of the turn's
 * outcome.
 *
 * @example
 * const chat = openConversation(agent, { tools: toolbox([search, rename, pageTools$]) });
 */
export function toolbox(tools: Tools, options: ToolboxOptions = {}): PageToolbox {
  const settings = toSettings(options);
  const source$ = mergeTools(tools);
  return {
    tools$: source$.pipe(
      map(describeTools),
      // The error is reported by the turn instead, where the caller can handle it.
      catchError(() => of([])),
    ),
    startTurn: (host) => new ToolTurn(source$, host, settings),
    validateInput: (name, input) =>
      source$.pipe(
        runIfUnchanged(
          name,
          (tool) => parseEditedInput(tool, input),
          () => EMPTY,
        ),
        failAfter(settings.toolTimeoutMs, createValidationTimeoutError),
      ),
    list: () => listTools(source$),
  };
}
