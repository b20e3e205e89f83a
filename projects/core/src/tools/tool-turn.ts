import {
  EMPTY,
  catchError,
  concat,
  concatMap,
  defer,
  from,
  ignoreElements,
  of,
  tap,
  type Observable,
} from 'rxjs';
import type { ToolHost, ToolLoop } from '../conversation/toolbox';
import type { ToolDescription } from '../model/tool-description';
import { StreamError } from '../errors/stream-error';
import type { ToolPart } from '../model/message';
import { toEditedFields } from '../model/edited-input';
import type { ApprovalAnswer } from '../model/request';
import { compact } from '../util/omit';
import { ToolCallError } from './tool-call-error';
import { cloneJson } from '../util/clone-json';
import { listTools, enforceListingTimeout, waitForTool } from './list-tools';
import type { ToolSettings } from './options';
import { parseArguments } from './parse-arguments';
import { parseEditedInput, preservesValues } from './parse-edited-input';
import { runHandler } from './run-handler';
import { failAfter, createTimeBudget, type TimeTracker } from './time-budget';
import type { Tool, ToolSource } from './tool';
import { runIfUnchanged } from './run-if-unchanged';

/** Enforces one turn's limits and processes each call: look up, validate, confirm, save, run. */
export class ToolTurn implements ToolLoop {
  readonly #source$: ToolSource;
  readonly #host: ToolHost;
  readonly #settings: ToolSettings;
  readonly #trackTime: TimeTracker;
  #roundCount = 0;

  constructor(source$: ToolSource, host: ToolHost, settings: ToolSettings) {
    this.#source$ = source$;
    this.#host = host;
    this.#settings = settings;
    this.#trackTime = createTimeBudget(settings.timeoutMs);
  }

  request<T>(run: (tools: readonly ToolDescription[]) => Observable<T>): Observable<T> {
    return defer(() => {
      const { maxRounds } = this.#settings;
      if (++this.#roundCount > maxRounds) {
        const message = `toolbox(): the turn exceeded maxRounds (${maxRounds}). Retry to continue, or raise the limit.`;
        throw new StreamError('turn_limit', message, { retryable: true });
      }
      return listTools(this.#source$).pipe(concatMap(run));
    }).pipe(this.#trackTime());
  }

  execute(calls: readonly ToolPart[]): Observable<never> {
    return from(calls).pipe(concatMap((call) => this.#executeCall(call)));
  }

  #executeCall(call: ToolPart): Observable<never> {
    const tools$ = this.#source$.pipe(enforceListingTimeout());
    // Calls before the first request were restored from storage, so their tools may not be
    // registered yet. Until they are, only the user's answer continues the turn.
    const source$ = this.#roundCount
      ? tools$
      : waitForTool(tools$, call.name, this.#requestConfirmation(call, call));
    const prepare = (tool: Tool): Observable<unknown> => this.#prepareCall(tool, call);
    const run = (tool: Tool, input: unknown): Observable<unknown> =>
      runHandler(tool, input, call.id, this.#settings.toolTimeoutMs).pipe(this.#trackTime());
    return source$.pipe(
      runIfUnchanged(call.name, prepare, run),
      tap((output) => {
        this.#host.update(call.id, { status: 'success', ...(output !== undefined && { output }) });
      }),
      ignoreElements(),
      catchError((error: unknown) => {
        if (!(error instanceof ToolCallError)) throw error;
        const status = error.code === 'declined' ? 'cancelled' : 'error';
        this.#host.update(call.id, { status, error: error.message, errorCode: error.code });
        return EMPTY;
      }),
    );
  }

  /**
   * Emits the arguments after validation, approval and a save, so a reload cannot repeat the call.
   */
  #prepareCall(tool: Tool, call: ToolPart): Observable<unknown> {
    const title = call.title ?? tool.title;
    const start$ = defer(() => {
      this.#host.update(call.id, compact({ status: 'running' as const, title }));
      return this.#host.saved$;
    });
    const limitValidation = failAfter(this.#settings.toolTimeoutMs, createValidationTimeoutError);
    return parseArguments(tool, call).pipe(
      limitValidation,
      this.#trackTime(),
      concatMap((input) => {
        const parsedCall = { ...call, title, input: cloneJson(input) };
        if (!this.#isConfirmationRequired(tool, parsedCall)) return of(input);
        return this.#requestConfirmation(call, parsedCall, tool.description).pipe(
          concatMap(({ input: edit }) =>
            edit === undefined ? of(input) : parseEditedInput(tool, edit).pipe(limitValidation),
          ),
        );
      }),
      concatMap((input) => concat(start$, of(input))),
    );
  }

  #isConfirmationRequired(tool: Tool, call: ToolPart): boolean {
    try {
      return !tool.readOnly || this.#settings.requiresConfirmation(tool, call);
    } catch {
      // Fail closed: if the policy throws, require confirmation.
      return true;
    }
  }

  #requestConfirmation(
    call: ToolPart,
    { name, title, input }: ToolPart,
    description?: string,
  ): Observable<ApprovalAnswer> {
    const toolCallId = call.id;
    // The user edits the parsed arguments, to which a transform must not be applied again.
    const editable = preservesValues(call.input ?? {}, input) || undefined;
    // Derived from the call, so that the request has the same id after a reload.
    const id = `confirm:${toolCallId}`;
    return defer(() => {
      this.#host.update(toolCallId, compact({ status: 'awaiting-confirmation' as const, title }));
      return this.#host.confirm(
        compact({ id, toolCallId, toolName: name, title, description, input, editable }),
      );
    }).pipe(
      tap(({ approved, reason, input: edit }) => {
        const approval = compact({ id, approved, reason });
        this.#host.update(toolCallId, { ...toEditedFields(call, edit), approval });
        if (approved) return;
        throw new ToolCallError('declined', `The user declined${reason ? `: ${reason}` : '.'}`);
      }),
    );
  }
}

export function createValidationTimeoutError(): ToolCallError {
  return new ToolCallError(
    'execution_failed',
    'Argument validation timed out, so the tool did not run.',
  );
}
