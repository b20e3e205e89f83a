import {
  NEVER,
  concat,
  concatMap,
  first,
  map,
  race,
  skipWhile,
  timer,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';
import type { ToolDescription } from '../model/tool-description';
import { StreamError } from '../errors/stream-error';
import { compact } from '../util/omit';
import { failAfter } from './time-budget';
import type { Tool, ToolSource } from './tool';

const LISTING_TIMEOUT_MS = 10_000;
const STARTUP_GRACE_MS = 3_000;

/** Returns the tools as plain data, without their handlers. */
export function describeTools(tools: readonly Tool[]): ToolDescription[] {
  return tools.map(({ name, title, description, inputSchema, readOnly }) =>
    compact({ name, title, description, inputSchema, readOnly }),
  );
}

/** Emits the descriptions of the source's current tools once. */
export function listTools(source$: ToolSource): Observable<ToolDescription[]> {
  return source$.pipe(enforceListingTimeout(), first(), map(describeTools));
}

/** Fails if a source emits no list in time, as a plain `Subject` does for a late subscriber. */
export function enforceListingTimeout(): MonoTypeOperatorFunction<readonly Tool[]> {
  const message = `toolbox(): a source emitted no tool list within ${LISTING_TIMEOUT_MS} ms. It must emit one to each new subscriber.`;
  return failAfter(LISTING_TIMEOUT_MS, () => new StreamError('tools_unavailable', message));
}

/**
 * Waits for a page that is starting to register the tool `name`.
 *
 * @param fallback$ - Runs after `STARTUP_GRACE_MS`, until the tool is registered. If it emits first,
 * the wait ends without the tool.
 */
export function waitForTool(
  source$: ToolSource,
  name: string,
  fallback$: Observable<unknown>,
): ToolSource {
  return race(
    concat(source$, NEVER).pipe(skipWhile((tools) => !findTool(tools, name))),
    timer(STARTUP_GRACE_MS).pipe(
      concatMap(() => fallback$),
      concatMap(() => source$),
    ),
  );
}

export function findTool(tools: readonly Tool[], name: string): Tool | undefined {
  return tools.find((tool) => tool.name === name);
}
