import {
  Subscription,
  connect,
  endWith,
  ignoreElements,
  interval,
  map,
  merge,
  takeUntil,
  type MonoTypeOperatorFunction,
  type Observable,
} from 'rxjs';

const HEARTBEAT_INTERVAL_MS = 15_000;

/** A request handler in terms of the Fetch standard, as used by frameworks such as Hono. */
export type Handler = (request: Request) => Response | Promise<Response>;

/** The handler of one protocol. `path` holds the decoded segments after its mount point. */
export type ProtocolServer = (
  request: Request,
  path: readonly string[],
) => Response | Promise<Response>;

/** Creates a body that subscribes to `bytes$` immediately, and unsubscribes on cancellation. */
export function toBody(bytes$: Observable<Uint8Array>): ReadableStream<Uint8Array> {
  const subscription = new Subscription();
  let pendingFailure: { readonly error: unknown } | undefined;
  return new ReadableStream(
    {
      start(controller) {
        subscription.add(
          bytes$.subscribe({
            next: (bytes) => controller.enqueue(bytes),
            complete: () => controller.close(),
            error(error: unknown) {
              // `controller.error()` discards queued chunks, unlike a socket error, so drain them
              // first.
              if (controller.desiredSize === 1) controller.error(error);
              else pendingFailure = { error };
            },
          }),
        );
      },
      pull(controller) {
        if (pendingFailure) controller.error(pendingFailure.error);
      },
      cancel: () => subscription.unsubscribe(),
    },
    { highWaterMark: 1 },
  );
}

/** Creates a 200 response that streams `text$`. */
export function streamResponse(
  text$: Observable<string>,
  contentType: string,
  headers?: Readonly<Record<string, string>>,
): Response {
  const encoder = new TextEncoder();
  return new Response(toBody(text$.pipe(map((text) => encoder.encode(text)))), {
    headers: { 'content-type': contentType, 'cache-control': 'no-cache', ...headers },
  });
}

/** Encodes one server-sent event. `data` is serialized as JSON unless it is a string. */
export function sseFrame(
  data: unknown,
  { event, id }: { event?: string; id?: string } = {},
): string {
  const text =
    typeof data === 'string' ? data.replace(/\r\n?|\n/g, '\ndata: ') : JSON.stringify(data);
  return `${id ? `id: ${id}\n` : ''}${event ? `event: ${event}\n` : ''}data: ${text}\n\n`;
}

export function createSseResponse(
  frames$: Observable<string>,
  headers?: Readonly<Record<string, string>>,
): Response {
  return streamResponse(frames$, 'text/event-stream', headers);
}

/** Adds an SSE comment every 15 seconds, until the frames end. */
export function withHeartbeats(): MonoTypeOperatorFunction<string> {
  return connect((frames$) => {
    const end$ = frames$.pipe(ignoreElements(), endWith(true));
    const heartbeats$ = interval(HEARTBEAT_INTERVAL_MS).pipe(
      map(() => ': heartbeat\n\n'),
      takeUntil(end$),
    );
    return merge(frames$, heartbeats$);
  });
}

export function createNoContentResponse(): Response {
  return new Response(null, { status: 204 });
}
