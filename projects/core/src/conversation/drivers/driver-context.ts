import {
  EMPTY,
  Subject,
  catchError,
  combineLatest,
  defer,
  filter,
  ignoreElements,
  map,
  takeUntil,
  type Observable,
} from 'rxjs';
import type { AgentEvent, RunRequest } from '../../agent/agent';
import { StreamError, createAbortedError, toStreamError } from '../../errors/stream-error';
import type { Part } from '../../model/message';
import type { TurnRecord } from '../../model/turn-record';
import type { RetryNotice } from '../../transport/backoff';
import type { DeliveryLog } from '../../transport/delivery-log';
import { createHttp, type Http } from '../../transport/http';
import { createRetryingHttp } from '../../transport/retrying-http';
import { assertCapability } from '../assert-capability';
import type { ConversationOptions } from '../conversation';
import type { Action, EventAction, StopRequest } from '../store/actions';
import type { AnyAgent, DriverReducer } from '../store/engine-state';
import type { Store } from '../store/store';
import { getMessageContent } from '../submissions';

/** What a driver works with. All of its state is in the store. */
export interface DriverContext {
  readonly agent: AnyAgent;
  readonly options: ConversationOptions;
  readonly store: Store;
  /** Completes when the storage holds the current state. */
  readonly saved$: Observable<never>;
}

/** One way to run turns. It holds no state: its effects read the store, and dispatch to it. */
export interface Driver extends DriverReducer {
  run(context: DriverContext): Observable<never>;
}

/** Runs one of the agent's calls under the conversation's reconnect policy. */
export function callAgent<T>(
  { agent, options }: DriverContext,
  call: (http: Http) => Observable<T>,
  onRetry?: (notice: RetryNotice) => void,
  deliveryLog?: DeliveryLog,
): Observable<T> {
  const { reconnect = true } = options;
  const connection = { ...agent.connection, deliveryLog };
  if (!reconnect) return defer(() => call(createHttp(connection)));
  const policy = reconnect === true ? {} : reconnect;
  const notifyRetry = (notice: RetryNotice): void => {
    onRetry?.(notice);
    policy.onRetry?.(notice);
  };
  return defer(() => call(createRetryingHttp(connection, { ...policy, onRetry: notifyRetry })));
}

/** After `cancelled$` emits, the first attempt still gets its response, but any other is aborted. */
export function postToAgent<T>(
  context: DriverContext,
  call: (http: Http) => Observable<T>,
  cancelled$: Observable<unknown>,
  deliveryLog?: DeliveryLog,
  turnId?: string,
): Observable<T> {
  const retries$ = new Subject<void>();
  const aborted$ = combineLatest([retries$, cancelled$]).pipe(
    map(() => {
      throw createAbortedError();
    }),
  );
  const onRetry = (): void => {
    context.store.dispatch({ type: 'retryScheduled', turnId });
    retries$.next();
  };
  return callAgent(context, call, onRetry, deliveryLog).pipe(takeUntil(aborted$));
}

/** Dispatches on subscription, and completes. */
export function dispatchAction({ store }: DriverContext, action: Action): Observable<never> {
  return defer(() => (store.dispatch(action), EMPTY));
}

/** Dispatches each event where it arrives, so that the operators downstream cost nothing per token. */
export function dispatchEvents(
  { store }: DriverContext,
  source: EventAction['source'],
  turnId?: string,
): (events$: Observable<AgentEvent>) => Observable<never> {
  return filter((event): event is never => {
    store.dispatch({ type: 'eventReceived', source, event, turnId });
    return false;
  });
}

/** Runs a task that belongs to no turn. Its failure goes to `state.error`. */
export function runTask(context: DriverContext, task$: Observable<unknown>): Observable<never> {
  return task$.pipe(
    ignoreElements(),
    catchError((cause: unknown) =>
      dispatchAction(context, {
        type: 'errorReported',
        error: toStreamError(cause, 'network_error'),
      }),
    ),
  );
}

export function stopOnServer(
  context: DriverContext,
  { serverState }: StopRequest,
): Observable<never> {
  const { definition } = context.agent;
  if (!serverState) return EMPTY;
  return runTask(
    context,
    callAgent(context, (http) => definition.stop?.(serverState, http) ?? EMPTY),
  );
}

/** The fields of a turn's request that both drivers send. It throws for files that cannot be sent. */
export function createRunRequest(
  { store }: DriverContext,
  turn: TurnRecord,
): RunRequest<object, object, unknown> {
  const { messageId, idempotencyKey, options, answers } = turn;
  const state = store.getSnapshot();
  const { input, parts } = getMessageContent(store.state, messageId);
  assertCapability(
    !input.files.length || state.capabilities.files,
    'send() with files needs capabilities.files, which this agent lacks.',
  );
  if (!input.files.length && !input.native && parts?.some(isUnreadFile)) {
    throw new StreamError(
      'invalid_request',
      `The files of message "${messageId}" were not stored. Attach them again.`,
    );
  }
  return {
    state,
    input,
    messageId,
    idempotencyKey,
    options,
    answers,
    messages: [],
    tools: [],
    regenerate: false,
  };
}

function isUnreadFile(part: Part): boolean {
  return part.type === 'file' && !part.url && !part.id && !part.notStored;
}
