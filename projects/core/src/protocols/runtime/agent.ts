import { EMPTY, catchError, of, type MonoTypeOperatorFunction, type Observable } from 'rxjs';
import {
  sseFormat,
  toStreamError,
  type ConnectionOptions,
  type Http,
  type HttpRequest,
} from 'turnstream';
import { compact, downloadFile } from 'turnstream/internal';
import type { Backend, IsWaiting } from './backend';
import { isTerminalEvent, type RuntimeEvent } from './events';
import { createDecoder, type MapFrame } from './decode';
import { DEFAULT_ROUTES, type Route, type RuntimeRoutes } from './routes';
import { defineRuntimeAgent, type RuntimeAgent } from './definition';
import type { RuntimePolicy } from './wire';

/** Options of `runtime`. */
export interface RuntimeOptions extends ConnectionOptions {
  /**
   * `false` if the server ignores `Idempotency-Key`, so a POST that it may have processed is not
   * retried.
   */
  readonly idempotent?: boolean;
  /** `false` if the server has no resume route, which is then never requested. */
  readonly resume?: boolean;
  /** The policy of a server without the policy route. */
  readonly policy?: RuntimePolicy;
  /** Overrides individual routes. */
  readonly routes?: Partial<RuntimeRoutes>;
  /** Translates your server's frames. Default: `parseFrame`. */
  readonly mapFrame?: MapFrame;
}

const MISSING_ROUTE_STATUSES: readonly unknown[] = [404, 405, 501];

/**
 * Creates an agent for a server that stores conversations and streams turns as server-sent runtime
 * events. The methods and events are modelled on AgentShelf's SDK. The routes are our own.
 *
 * @remarks
 * A request stays open until its `resolved` event or the end of the turn. While it is `answering`,
 * another `respond` sends nothing, and a failed answer leaves it open with `error`. An approval that
 * `stop()` cannot decline opens again. The files of a `send` are uploaded in order, and `retry()`
 * reuses their keys.
 *
 * @example
 * const chat = openConversation(runtime({ endpoint: '/api/agent', token }));
 */
export function runtime(options: RuntimeOptions): RuntimeAgent {
  return defineRuntimeAgent(
    (http) => createHttpBackend(http, options),
    options.idempotent ?? true,
    options,
  );
}

function createHttpBackend(http: Http, options: RuntimeOptions): Backend {
  const { idempotent = true, resume = true, policy, mapFrame } = options;
  const routes = { ...DEFAULT_ROUTES, ...compact(options.routes ?? {}) };

  const createPostRequest = (route: Route, idempotencyKey: string, body: unknown): HttpRequest => ({
    ...route,
    body,
    idempotent,
    headers: { 'idempotency-key': idempotencyKey },
  });

  const openStream = (
    conversationRef: string,
    request: HttpRequest & { readonly mayBeEmpty?: boolean },
    isWaiting: IsWaiting,
  ): Observable<RuntimeEvent> =>
    http.stream({
      ...request,
      formats: [sseFormat],
      decode: createDecoder(mapFrame),
      isLast: isTerminalEvent,
      isWaiting,
      resume: resume ? routes.resume(conversationRef) : undefined,
    });

  const rejoin: Backend['rejoin'] = (conversationRef, isWaiting) =>
    openStream(
      conversationRef,
      { ...routes.resume(conversationRef), mayBeEmpty: true },
      isWaiting,
    ).pipe(catchMissingRoute<RuntimeEvent>(EMPTY));

  return {
    getPolicy: () =>
      policy ? of(policy) : http.json(routes.policy()).pipe(catchMissingRoute<unknown>(of({}))),
    createConversation: ({ idempotencyKey, title }) =>
      http.json(createPostRequest(routes.create(), idempotencyKey, { title })),
    listConversations: ({ cursor }) => http.json(routes.list(cursor ?? undefined)),
    getConversationMessages: (conversationRef) => http.json(routes.history(conversationRef)),
    streamMessage: ({ conversationRef, idempotencyKey, ...body }, isWaiting) =>
      openStream(
        conversationRef,
        createPostRequest(routes.turn(conversationRef), idempotencyKey, body),
        isWaiting,
      ),
    rejoin: resume ? rejoin : undefined,
    respondToInteraction: ({ conversationRef, interactionRef, idempotencyKey, ...body }) =>
      http.json(
        createPostRequest(
          routes.interaction(conversationRef, interactionRef),
          idempotencyKey,
          body,
        ),
      ),
    respondToApproval: ({ conversationRef, approvalRef, idempotencyKey, ...body }) =>
      http.json(
        createPostRequest(routes.approval(conversationRef, approvalRef), idempotencyKey, body),
      ),
    uploadFile({ file, idempotencyKey }) {
      const form = new FormData();
      form.set('file', file);
      return http.json(createPostRequest(routes.upload(), idempotencyKey, form));
    },
    downloadFile: (fileRef) => downloadFile(http, routes.download(fileRef), fileRef),
  };
}

/** Switches to `fallback$` if the server does not implement an optional route. */
function catchMissingRoute<T>(fallback$: Observable<T>): MonoTypeOperatorFunction<T> {
  return catchError((error: unknown) => {
    if (MISSING_ROUTE_STATUSES.includes(toStreamError(error).status)) return fallback$;
    throw error;
  });
}
