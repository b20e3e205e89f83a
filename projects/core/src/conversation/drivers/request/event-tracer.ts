import type { AgentEvent } from '../../../agent/agent';
import { isJsonEqual } from '../../../util/json';
import { omit } from '../../../util/omit';
import type { Attempt } from './attempt';
import type { AnyRunRequest } from '../middleware-chain';

/* Follows events through a middleware, also where it copies them by a spread. */

/** An event of the agent, and what a middleware has made of it. */
interface Trace {
  readonly origin: Attempt;
  readonly original: AgentEvent;
  /** The copy that has entered the middleware. */
  event?: AgentEvent;
  /** The copies that have left it. */
  copies?: AgentEvent[];
}

const TRACE = /* @__PURE__ */ Symbol();
type TaggedEvent = AgentEvent & { readonly [TRACE]?: Trace };

/** Returns the event to pass on: a copy, because a protocol may emit one object more than once. */
export function addTag(original: AgentEvent, origin: Attempt): TaggedEvent {
  const trace: Trace = { origin, original, event: undefined, copies: undefined };
  return (trace.event = { ...original, [TRACE]: trace } as TaggedEvent);
}

export function removeTag(event: TaggedEvent): AgentEvent {
  return omit(event, TRACE);
}

/** Returns the origin of an event that `addTag` has returned for `request`. A copy of it has none. */
export function getOrigin(event: TaggedEvent, request: AnyRunRequest): Attempt | undefined {
  const trace = getTrace(event, request);
  return trace?.event === event ? trace.origin : undefined;
}

/** Creates a predicate that records each event leaving the middleware, and is `false` for a replay. */
export function createReplayFilter(request: AnyRunRequest): (event: TaggedEvent) => boolean {
  let lastTrace: Trace | undefined;
  return (event) => {
    const trace = getTrace(event, request);
    if (!trace) return true;
    // Consecutive changed copies are the pieces of a split event, which may be equal.
    const isPiece =
      trace === lastTrace && event !== trace.event && !isJsonEqual(event, trace.original);
    const isNew = isPiece || !trace.copies?.some((copy) => isJsonEqual(copy, event));
    lastTrace = isNew ? trace : undefined;
    if (isNew && trace.copies) trace.copies.push(event);
    else if (isNew) trace.copies = [event];
    return isNew;
  };
}

/** An event that a middleware has cached from another request counts as created by it. */
function getTrace(event: TaggedEvent, request: AnyRunRequest): Trace | undefined {
  const trace = event[TRACE];
  return trace?.origin.request === request ? trace : undefined;
}
