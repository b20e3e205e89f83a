import type { Observable } from 'rxjs';
import type { ToolPart } from '../model/message';
import type { ApprovalAnswer, ApprovalRequest } from '../model/request';
import type { ToolDescription } from '../model/tool-description';

/* The conversation knows only these types, so an app without tools bundles no tool code. */

/** Why the toolbox gave a call no output. */
export type ToolErrorCode =
  'unknown_tool' | 'invalid_arguments' | 'declined' | 'tool_changed' | 'execution_failed';

/** A call of a client-side tool. */
export interface PageToolPart extends ToolPart {
  readonly errorCode?: ToolErrorCode;
}

/** The client-side tools and the loop that runs them. Make one with `toolbox()`. */
export interface Toolbox {
  /** The available tools, now and whenever they change. */
  readonly tools$: Observable<readonly ToolDescription[]>;
  /** Called once for each turn. Without a loop, the turn runs no tools. */
  startTurn(host: ToolHost): ToolLoop | undefined;
  /** Completes if the tool would receive `input` as it is, and fails otherwise. */
  validateInput?(toolName: string, input: unknown): Observable<unknown>;
}

/** The tools' side of one turn. An error from either method fails the turn. */
export interface ToolLoop {
  /** Wraps each request to the agent, to give it the current tools and apply the turn's limits. */
  request<T>(run: (tools: readonly ToolDescription[]) => Observable<T>): Observable<T>;
  /** Gives each of these calls a result, and completes. */
  execute(calls: readonly ToolPart[]): Observable<never>;
}

/** The conversation's side of one turn. */
export interface ToolHost {
  /** Changes a call, and publishes the state at once. */
  update(callId: string, patch: Partial<PageToolPart>): void;
  /** Keeps the request open while subscribed, and emits the user's answer. */
  confirm(request: Omit<ApprovalRequest, 'kind' | 'local'>): Observable<ApprovalAnswer>;
  /** Completes when storage holds the current state, so that a reload cannot repeat what follows. */
  readonly saved$: Observable<never>;
}
