import { catchError, defaultIfEmpty, defer, mergeMap, tap, type Observable } from 'rxjs';
import { StreamError, isReadRetryable, toStreamError, type Http, type Message } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { isLastEvent } from './decode';
import type { AiSdkEvent } from './events';
import { getReplyNative } from './native';
import { isTrailingEvent, readStream } from './read-stream';

const MAX_ATTEMPTS = 10;

/** Chunks that a run sends only after it has opened a part. */
const MID_RUN_PATTERN = /-delta|-end|^finish|^done/;

interface ResumeOptions {
  /** Whether the server replays a run from its start, or sends only the remaining chunks. */
  readonly isReplay: boolean;
  /** The response to the POST. If omitted, attaches to the active run, if any. */
  readonly response$?: Observable<AiSdkEvent>;
  /** The unfinished reply in the history, which a replay may replace. */
  readonly partialReply?: Message | undefined;
}

/** Resumes a run after each disconnect with `GET <endpoint>/<id>/stream`, which never starts a run. */
export function readResumableStream(
  http: Http,
  chatId: string,
  { isReplay, response$, partialReply }: ResumeOptions,
): Observable<AiSdkEvent> {
  return defer(() => {
    const storedLength = getStoredLength(partialReply);
    let firstEvent: AiSdkEvent | undefined;
    let runId: string | undefined;
    let emittedCount = 0;
    let emittedText = '';
    let hasResumed = false;
    let isRunUnavailable = false;
    let disconnectError: unknown;

    const recordEvent = (event: AiSdkEvent): void => {
      firstEvent ??= event;
      runId ??= getRunId(event);
      emittedCount++;
      emittedText += getDelta(event);
    };

    const abandonRun = (): never => {
      isRunUnavailable = true;
      disconnectError ??= new StreamError(
        'stream_interrupted',
        'The resumed stream lacks the start of the reply. See the option resumeStreamIsReplay.',
      );
      throw disconnectError;
    };

    const acceptTail = (event: AiSdkEvent): AiSdkEvent[] => {
      const isOtherRun = runId && (getRunId(event) ?? runId) !== runId;
      // Nothing shows whether the text from before a reload ends where the tail starts.
      if (isOtherRun || (!response$ && event.type === 'done')) abandonRun();
      recordEvent(event);
      return emittedCount > 1 ? [event] : [{ type: 'continued', messageId: runId }, event];
    };

    /** Buffers a replay until it is known to contain all rendered text, which it then replaces. */
    const createReplayReader = (): ((event: AiSdkEvent, index: number) => AiSdkEvent[]) => {
      const bufferedEvents: AiSdkEvent[] = [];
      let replayedText = '';
      let minLength = emittedCount ? emittedText.length : storedLength;
      let isReleased = false;
      let hasStart = !!response$;
      let hasContent = hasStart;
      return (event, index) => {
        const { type } = event;
        if (!index && !isJsonEqual(event, firstEvent ?? event)) abandonRun();
        hasStart ||= type === 'start';
        // The replay of another reply replaces nothing.
        const replayId = getRunId(event);
        if (
          !emittedCount &&
          replayId &&
          replayId !== (partialReply?.serverId ?? partialReply?.id)
        ) {
          minLength = 0;
        }
        if (!hasContent && !type.startsWith('start') && !isTrailingEvent(event)) {
          hasContent = true;
          if (!hasStart || MID_RUN_PATTERN.test(type)) abandonRun();
        }
        bufferedEvents.push(event);
        if (!isReleased) {
          replayedText += getDelta(event);
          const isBehind = index + 1 < emittedCount || replayedText.length < minLength;
          const isUnverified = !hasStart || (partialReply && !hasContent);
          if ((isBehind || isUnverified) && !isLastEvent(event)) return [];
          if (!replayedText.startsWith(emittedText)) abandonRun();
          isReleased = true;
          emittedCount = 0;
          emittedText = '';
          bufferedEvents.forEach(recordEvent);
          bufferedEvents.unshift({ type: 'restarted', messageId: runId });
        } else recordEvent(event);
        return bufferedEvents.splice(0);
      };
    };

    const readResumed = (client: Http): Observable<AiSdkEvent> => {
      const acceptEvent = isReplay ? createReplayReader() : acceptTail;
      return readStream(client, { path: [chatId, 'stream'], mayBeEmpty: true }).pipe(
        defaultIfEmpty(undefined),
        mergeMap((event, index) => {
          if (!event) return emittedCount ? abandonRun() : [];
          hasResumed = true;
          return acceptEvent(event, index);
        }),
      );
    };

    return defer(() =>
      emittedCount
        ? readResumed(http.once)
        : (response$?.pipe(tap(recordEvent)) ?? readResumed(http)),
    ).pipe(
      tap({ error: (error: unknown) => (disconnectError ??= error) }),
      http.retry({
        attempts: () => MAX_ATTEMPTS,
        progress: () => emittedCount,
        allows: (error, consecutiveFailures) =>
          (emittedCount > 0 || hasResumed) &&
          !isRunUnavailable &&
          isReadRetryable(error, consecutiveFailures),
      }),
      catchError((error: unknown) => {
        // If the resume request fails, report the original disconnect, which ended the reply.
        const { code, status } = toStreamError(error);
        throw status || code === 'network_error' ? disconnectError : error;
      }),
    );
  });
}

/** Returns the length of the text and reasoning that the latest run of `reply` has produced. */
function getStoredLength(reply: Message | undefined): number {
  return (reply?.parts ?? [])
    .slice(getReplyNative(reply).kept)
    .reduce((length, part) => length + ('text' in part ? part.text.length : 0), 0);
}

function getRunId(event: AiSdkEvent): string | undefined {
  return event.type === 'start' ? event.messageId : undefined;
}

function getDelta(event: AiSdkEvent): string {
  return 'delta' in event ? event.delta : '';
}
