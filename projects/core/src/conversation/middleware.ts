import type { Observable } from 'rxjs';
import type { AgentEvent, RunRequest } from '../agent/agent';

/** Passes a request to the next middleware, or to the agent. The agent's failure is an error. */
export type NextHandler<Event extends AgentEvent = AgentEvent, Options = object> = (
  request: RunRequest<object, Options, unknown>,
) => Observable<Event>;

/**
 * Wraps each request of a turn, as Angular's `HttpInterceptorFn` wraps an HTTP request. A second
 * subscription to `next` replaces the first one's output, or fails if it could repeat a tool.
 *
 * @example
 * const trimHistory: Middleware = (request, next) =>
 *   next({ ...request, messages: request.messages.slice(-20) });
 */
export type Middleware<Event extends AgentEvent = AgentEvent, Options = object> = (
  request: RunRequest<object, Options, unknown>,
  next: NextHandler<Event, Options>,
) => Observable<AgentEvent>;
