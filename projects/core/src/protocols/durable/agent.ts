import { catchError, identity, map, type MonoTypeOperatorFunction, type Observable } from 'rxjs';
import {
  StreamError,
  reconnect,
  toStreamError,
  type Agent,
  type CallOptions,
  type ConnectionOptions,
  type ConversationState,
  type Http,
  type RunRequest,
} from 'turnstream';
import { createAgent } from 'turnstream/internal';
import { FILE_CAPABILITIES, loadAttachment } from './attachment';
import type { DurableCalls } from './calls';
import type { DurableEvent } from './events';
import { INITIAL_EXTRA, type DurableExtra } from './extra';
import { findSnapshot, loadPage, loadSnapshot, type HistoryWindow } from './history';
import { createLogReplacedError } from './log-cursor';
import { toHistoryEvent, observeLog } from './observe';
import { getTurnOutcome, getTurnReply } from './turn-result';
import type { LogSource } from './read-stream';
import { reduce } from './reduce';
import {
  abortSubmissions,
  toOptimisticParts,
  sendMessage,
  type DeliveredMessage,
  type Dialect,
  type DurableSendOptions,
} from './send';
import { runTurn } from './turn';
import { waitForSettlement, type ObserveOptions } from './wait';

/** Options of `durable`. A conversation's URL is `endpoint/id`. */
export interface DurableOptions extends ConnectionOptions {
  /** Default: SSE, with a fallback to long-polling if a proxy buffers it. */
  readonly live?: 'sse' | 'long-poll';
  /** Set `flue-2` to allow safe automatic retries of a conversation's first send too. */
  readonly dialect?: Dialect;
  /** The number of messages in the initial load and in each `loadOlder` page. Default: all. */
  readonly pageSize?: number;
}

/** An agent whose server stores each conversation as a log, as Flue does. */
export interface DurableAgent
  extends Agent<DurableEvent, DurableExtra, DurableSendOptions, DeliveredMessage>, DurableCalls {}

/** Creates an agent for Flue and other servers that store a conversation as a durable log. */
export function durable(options: DurableOptions): DurableAgent {
  const { pageSize } = options;
  const live = options.live ?? 'auto';
  const createLogSource = (http: Http, id: string): LogSource => ({
    http,
    id,
    live,
    limit: pageSize,
  });
  /** Only Flue 2 has incarnations. */
  const resolveDialect = (incarnation?: string | null): Dialect | undefined =>
    options.dialect ?? (incarnation ? 'flue-2' : undefined);

  return createAgent<
    DurableEvent,
    DurableExtra,
    DurableSendOptions,
    DeliveredMessage,
    DurableCalls
  >({
    connection: options,
    history: 'server',
    extra: INITIAL_EXTRA,
    capabilities: FILE_CAPABILITIES,
    reduce,
    toParts: toOptimisticParts,

    run(request, http) {
      const { state, input, messageId, idempotencyKey, options: sendOptions } = request;
      assertHasFiles(request);
      const base = input.native ?? { kind: 'user' as const, body: '', attachments: input.files };
      // `input.text` is a user message's body, and middleware may have redacted it.
      const message = base.kind === 'user' ? { ...base, body: input.text } : base;
      const dialect = resolveDialect(state.extra.incarnation);
      return sendMessage(
        http,
        getConversationId(state),
        message,
        { ...sendOptions, idempotencyKey },
        dialect,
      ).pipe(map((admission) => ({ type: 'admitted', admission, messageId })));
    },
    follow: {
      events(state, http, isFromStart) {
        const { offset } = state.extra;
        // A limited history window could omit the reply that a pending turn needs.
        const limit = isFromStart && state.extra.running.length ? undefined : pageSize;
        return observeLog(
          { ...createLogSource(http, getConversationId(state)), limit },
          offset && !isFromStart ? { ...state.extra, offset } : undefined,
        );
      },
      absent: toHistoryEvent(null),
      outcomeOf: getTurnOutcome,
      replyOf: getTurnReply,
    },
    load: (state, http) =>
      findSnapshot(http, getConversationId(state), pageSize).pipe(map(toHistoryEvent)),
    loadOlder: (state, http) => loadOlder(http, state, pageSize),
    loadFile: (file, state, http) => loadAttachment(http, getConversationId(state), file.id ?? ''),
    stop: (state, http) => abortSubmissions(http, getConversationId(state)),

    calls: (call) => ({
      send: (id, message, callOptions = {}) =>
        call((http) => sendMessage(http, id, message, callOptions, resolveDialect()), callOptions),
      wait: ({ id, submissionId }, callOptions = {}) =>
        call((http) =>
          waitForSettlement(createLogSource(http, id), submissionId, callOptions),
        ).pipe(applyReconnectOption(callOptions)),
      turn: (id, message, callOptions = {}) =>
        call(
          (http) =>
            runTurn(createLogSource(http, id), (snapshot) =>
              sendMessage(http, id, message, callOptions, resolveDialect(snapshot?.incarnation)),
            ),
          callOptions,
        ),
      abort: (id, callOptions) => call((http) => abortSubmissions(http, id), callOptions),
      history: ((id: string, callOptions: HistoryWindow & CallOptions & { before?: string } = {}) =>
        call(
          (http) =>
            callOptions.before
              ? loadPage(http, id, callOptions.before, callOptions.limit)
              : loadSnapshot(http, id, callOptions),
          callOptions,
        )) as DurableCalls['history'],
      updates: (id, from, callOptions = {}) =>
        call((http) => {
          const start = typeof from === 'string' ? { offset: from } : from;
          return observeLog(
            { ...createLogSource(http, id), live: callOptions.live ?? live },
            start,
            false,
          );
        }, callOptions),
      observe: (id, callOptions = {}) =>
        call((http) => observeLog(createLogSource(http, id), undefined), callOptions).pipe(
          applyReconnectOption(callOptions),
        ),
      attachment: (id, attachmentId, callOptions) =>
        call((http) => loadAttachment(http, id, attachmentId), callOptions),
    }),
  });
}

/** After a reload, a retried message has only the server's file ids, not the file contents. */
function assertHasFiles({ state, input, messageId }: RunRequest<object, object, unknown>): void {
  if (input.native || input.files.length) return;
  const userMessage = state.messages.findLast(({ id }) => id === messageId);
  if (!userMessage?.parts.some(({ type }) => type === 'file')) return;
  throw new StreamError(
    'invalid_request',
    `retry(): the files of message "${messageId}" are only on the server. Attach them again.`,
  );
}

function loadOlder(
  http: Http,
  state: ConversationState<DurableExtra>,
  limit?: number,
): Observable<DurableEvent> {
  const cursor = state.extra.before ?? '';
  return loadPage(http, getConversationId(state), cursor, limit).pipe(
    map((page): DurableEvent => ({ type: 'page', page, cursor })),
    catchError((error: unknown) => {
      throw toStreamError(error).status === 410 ? createLogReplacedError(error) : error;
    }),
  );
}

function applyReconnectOption<T>({
  reconnect: policy = true,
}: ObserveOptions): MonoTypeOperatorFunction<T> {
  if (policy === false) return identity;
  return reconnect(policy === true ? {} : policy);
}

function getConversationId({ id }: ConversationState): string {
  return id ?? '';
}
