import type { Observable } from 'rxjs';
import type { ToolDescription } from '../model/tool-description';

/** The second argument of a tool's handler. */
export interface ToolContext {
  /** Aborts when the result is no longer needed: after a stop or a timeout. */
  readonly signal: AbortSignal;
  readonly callId: string;
}

/** A client-side function that an agent can call. Create one with `defineTool()`. */
export interface Tool extends ToolDescription {
  /** Replaces validation by `inputSchema`. Resolves with the parsed arguments, or rejects. */
  readonly parse?: (input: unknown) => Promise<unknown>;
  /** Returns a value, a Promise, or an Observable whose last value is the result. */
  readonly execute: (input: unknown, context: ToolContext) => unknown;
}

/**
 * A dynamic tool list: an Observable that emits the current list to each subscriber, and a new list
 * after each change. A tool has changed when its name maps to a different object.
 */
export type ToolSource = Observable<readonly Tool[]>;

/** Tools, a source, or an array of both. If names collide, the last tool takes precedence. */
export type Tools = ToolSource | readonly (Tool | ToolSource)[];
