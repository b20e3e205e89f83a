import {
  EMPTY,
  catchError,
  concat,
  concatMap,
  defer,
  filter,
  map,
  of,
  repeat,
  takeWhile,
  tap,
  throwError,
  type Observable,
} from 'rxjs';
import { jsonFormat, sseFormat, type Http } from 'turnstream';
import { createInterruptedError, sendAndResume } from 'turnstream/internal';
import { findTask, getTask, isUnsupported, type Rpc } from './calls';
import { decodeFrame } from './decode';
import type { A2AEvent } from './events';
import { getFinalStatus, omitAnsweredQuestion } from './task-status';
import type { A2AMessage, A2ATask, A2ATaskState } from './wire';

/** Reads one task, across all the connections that carry it. Create one for each subscription. */
export class TaskReader {
  /** Known from the task's first event on. */
  taskId: string | undefined;
  #state: A2ATaskState | undefined;
  #updateCount = 0;
  #answeredId: string | undefined;
  readonly #http: Http;
  readonly #rpc: Rpc;
  readonly #pollIntervalMs: number;

  constructor(http: Http, rpc: Rpc, pollIntervalMs: number) {
    this.#http = http;
    this.#rpc = rpc;
    this.#pollIntervalMs = pollIntervalMs;
  }

  /**
   * Sends `message` once, and emits the events of its task. A server does not de-duplicate
   * messages, so after a lost response the task is searched for instead.
   *
   * @param http - Sends the message.
   * @param answeredId - The id of the question that `message` answers.
   */
  send(http: Http, message: A2AMessage, params: object, answeredId?: string): Observable<A2AEvent> {
    const rpc = this.#rpc;
    const { contextId, messageId, taskId } = message;
    this.#answeredId = answeredId;
    const start$ = rpc.isStreaming
      ? this.#readStream(http, 'SendStreamingMessage', { ...params, message })
      : this.#readStream(http, 'SendMessage', {
          ...params,
          message,
          // The task's id is needed to cancel it, and to recover from a disconnect.
          configuration: { returnImmediately: true },
        }).pipe(concatMap((event) => this.#continueAfter(event)));
    const search$: Observable<A2ATask | undefined> = taskId
      ? getTask(http.once, rpc, taskId)
      : defer(() => (contextId ? findTask(http.once, rpc, contextId, messageId) : of(undefined)));
    const recover$ = search$.pipe(
      concatMap((task) =>
        task?.history?.some((item) => item.messageId === messageId)
          ? this.#continueAfter(this.#track({ ...task, type: 'task' }))
          : throwError(createInterruptedError),
      ),
    );
    return this.#resumeAfterErrors(start$, recover$);
  }

  /** Emits `task`, and its later events until it ends or asks a question. */
  follow(task: A2ATask): Observable<A2AEvent> {
    return this.#resumeAfterErrors(this.#continueAfter(this.#track({ ...task, type: 'task' })));
  }

  #resumeAfterErrors(
    start$: Observable<A2AEvent>,
    search$?: Observable<A2AEvent>,
  ): Observable<A2AEvent> {
    return sendAndResume(this.#http, {
      start$,
      search$,
      resume$: defer(() => this.#readRest()),
      isAccepted: () => !!this.taskId,
      getProgress: () => this.#updateCount,
    });
  }

  #continueAfter(event: A2AEvent): Observable<A2AEvent> {
    return isEndEvent(event) ? of(event) : concat(of(event), this.#readRest());
  }

  #readRest(): Observable<A2AEvent> {
    const http = this.#http;
    const rpc = this.#rpc;
    const id = this.taskId ?? '';
    const snapshot$ = getTask(http.once, rpc, id).pipe(
      map((task) => this.#track({ ...task, type: 'task' })),
    );
    if (!rpc.isStreaming) {
      return snapshot$.pipe(
        tap(() => this.#updateCount++),
        repeat({ delay: this.#pollIntervalMs }),
        takeWhile((event) => !isEndEvent(event), true),
      );
    }
    const updates$ = this.#readStream(http.once, 'SubscribeToTask', { id }).pipe(
      filter((event) => !isEndEvent(event)),
      // A task that has ended cannot be subscribed to, and a server may lack the method.
      catchError((error: unknown) => {
        if (isUnsupported(error)) return EMPTY;
        throw error;
      }),
    );
    // Updates have no ids, so one that races with the subscription's snapshot can be missed or
    // repeated. The stored task is exact.
    const end$ = snapshot$.pipe(
      concatMap((event) =>
        isEndEvent(event) ? of(event) : concat(of(event), throwError(createInterruptedError)),
      ),
    );
    return concat(updates$, end$);
  }

  #readStream(http: Http, method: string, params: object): Observable<A2AEvent> {
    return http.stream<A2AEvent>({
      ...this.#rpc.createRequest(method, params),
      // An error before the first event is a JSON body with the status 200.
      formats: this.#rpc.isStreaming ? [sseFormat, jsonFormat] : [jsonFormat],
      decode: (frame, emit) => emit(this.#track(decodeFrame(frame))),
      isLast: this.#rpc.isStreaming ? isEndEvent : () => true,
      isWaiting: () => this.#state === 'TASK_STATE_AUTH_REQUIRED',
    });
  }

  #track(event: A2AEvent): A2AEvent {
    if (event.type === 'task') {
      this.taskId = event.id;
      this.#state = event.status.state;
      return omitAnsweredQuestion(event, this.#answeredId);
    }
    this.#updateCount++;
    if (event.type === 'statusUpdate') {
      this.taskId = event.taskId;
      this.#state = event.status.state;
    }
    return event;
  }
}

function isEndEvent(event: A2AEvent): boolean {
  return event.type === 'task' || event.type === 'statusUpdate'
    ? !!getFinalStatus(event.status)
    : event.type === 'message';
}
