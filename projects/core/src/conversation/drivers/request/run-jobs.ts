import {
  EMPTY,
  catchError,
  concat,
  defer,
  distinctUntilChanged,
  first,
  from,
  ignoreElements,
  map,
  merge,
  mergeMap,
  of,
  switchMap,
  tap,
  type Observable,
} from 'rxjs';
import {
  StreamError,
  getErrorMessage,
  isStreamError,
  toStreamError,
} from '../../../errors/stream-error';
import type { ApprovalRequest } from '../../../model/request';
import { ofType } from '../../../operators/of-type';
import type { MessageHistory } from '../../conversation';
import { selectCurrentTurn } from '../../store/selectors';
import { toMessages } from '../../submissions';
import {
  callAgent,
  dispatchAction,
  dispatchEvents,
  stopOnServer,
  type DriverContext,
} from '../driver-context';
import { runTurn } from './run-turn';
import { selectJob } from './selectors';

/** Runs loads and turns one at a time, and each stop at once. */
export function runJobs(context: DriverContext): Observable<never> {
  const { store } = context;
  const jobs$ = store.actions$.pipe(
    map(() => selectJob(store.state)),
    distinctUntilChanged(),
    switchMap((job) => {
      if (job === undefined) return EMPTY;
      if (typeof job === 'string') return runTurn(context, job);
      return concat(
        dispatchAction(context, { type: 'loadStarted' }),
        job.source === 'app' ? loadFromApp(context) : loadFromAgent(context),
      ).pipe(
        catchError((cause: unknown) =>
          dispatchAction(context, {
            type: 'loadFailed',
            error: toStreamError(cause, 'network_error'),
          }),
        ),
      );
    }),
  );
  const stops$ = store.actions$.pipe(
    ofType('stopRequested'),
    mergeMap(({ stop }) =>
      concat(
        stopOnServer(context, stop),
        from(stop.approvals ?? []).pipe(mergeMap((approval) => declineApproval(context, approval))),
        dispatchAction(context, { type: 'stopFinished', stop }),
      ),
    ),
  );
  return merge(jobs$, stops$);
}

function loadFromApp({ store, options }: DriverContext): Observable<never> {
  return defer(() => {
    const id = store.getSnapshot().id ?? '';
    // A state that was rendered on the server holds the result of the first load.
    const renderedMessages = store.state.hasHistory ? undefined : options.state?.messages;
    return defer((): Observable<MessageHistory> => {
      const result = renderedMessages ?? options.loadMessages?.(id) ?? [];
      return 'length' in result ? of(result) : from(result);
    }).pipe(
      first(),
      map((history) => toMessages(history, 'loadMessages')),
      catchError((cause: unknown) => {
        if (isStreamError(cause)) throw cause;
        const message = `loadMessages("${id}") failed: ${getErrorMessage(cause)}`;
        throw new StreamError('network_error', message, { cause });
      }),
    );
  }).pipe(
    tap((messages) => store.dispatch({ type: 'messagesLoaded', messages })),
    ignoreElements(),
  );
}

function loadFromAgent(context: DriverContext): Observable<never> {
  const { agent, store } = context;
  return defer(() => {
    const answerCount = selectCurrentTurn(store.state)?.answers.length ?? 0;
    const events$ = callAgent(
      context,
      (http) => agent.definition.load?.(store.getSnapshot(), http, store.state.isLive) ?? EMPTY,
      () => store.dispatch({ type: 'reconnecting' }),
    );
    return concat(
      events$.pipe(dispatchEvents(context, 'load')),
      dispatchAction(context, { type: 'loadCompleted', answerCount }),
    );
  });
}

/** The transcript shows the call as cancelled, which is true only once the server has declined it. */
function declineApproval(context: DriverContext, approval: ApprovalRequest): Observable<never> {
  const { agent, store } = context;
  const answered = { request: approval, answer: { approved: false } };
  return callAgent(
    context,
    (http) => agent.definition.respond?.(answered, store.getSnapshot(), http) ?? EMPTY,
  ).pipe(
    ignoreElements(),
    catchError((cause: unknown) => {
      const error = toStreamError(cause, 'network_error');
      return dispatchAction(context, { type: 'declineFailed', approval, error });
    }),
  );
}
