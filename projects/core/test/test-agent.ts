import { ReplaySubject, defer, finalize, takeWhile } from 'rxjs';
import {
  StreamError,
  defineAgent,
  type Agent,
  type AgentDefinition,
  type Draft,
  type UserRequest,
  type RunRequest,
  type ToolPart,
} from 'turnstream';

export type TestEvent =
  | { readonly type: 'text'; readonly delta: string }
  | { readonly type: 'call'; readonly call: Omit<ToolPart, 'type'> }
  | { readonly type: 'ask'; readonly request: UserRequest }
  | { readonly type: 'restarted' }
  | { readonly type: 'error'; readonly message: string }
  | { readonly type: 'done' };

/** One request that the agent has received. The test emits the server's events. */
export interface TestRun {
  readonly request: RunRequest<object, { tone: string }>;
  readonly events$: ReplaySubject<TestEvent>;
  isOpen: boolean;
  emit(...events$: (TestEvent | string)[]): void;
}

export const DONE: TestEvent = { type: 'done' };

/** Creates an agent without a transport. The test emits each run's events manually. */
export function createTestAgent(
  overrides: Partial<AgentDefinition<TestEvent, object, { tone: string }>> = {},
): {
  agent: Agent<TestEvent, object, { tone: string }>;
  runs: TestRun[];
} {
  const runs: TestRun[] = [];
  const agent = defineAgent<TestEvent, object, { tone: string }>({
    history: 'client',
    reduce,
    run: (request) =>
      defer(() => {
        const events$ = new ReplaySubject<TestEvent>();
        const emit: TestRun['emit'] = (...items) =>
          items.forEach((delta) =>
            events$.next(typeof delta === 'string' ? { type: 'text', delta } : delta),
          );
        const run = { request, events$, isOpen: true, emit };
        runs.push(run);
        return events$.pipe(
          takeWhile(({ type }) => type !== 'done' && type !== 'error', true),
          finalize(() => (run.isOpen = false)),
        );
      }),
    ...overrides,
  });
  return { agent, runs };
}

function reduce(event: TestEvent, draft: Draft): void {
  switch (event.type) {
    case 'text':
      return draft.append('text', event.delta);
    case 'call':
      return draft.addPart({ type: 'tool', ...event.call });
    case 'ask':
      return draft.openRequest(event.request);
    case 'restarted':
      return draft.restart();
    case 'error':
      return draft.settle({
        status: 'failed',
        error: new StreamError('agent_error', event.message),
      });
    case 'done':
      return draft.settle({ status: 'complete' });
  }
}
