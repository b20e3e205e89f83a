import {
  animationFrames,
  connect,
  defer,
  distinctUntilChanged,
  map,
  merge,
  switchMap,
  tap,
  throttle,
  timer,
  type MonoTypeOperatorFunction,
} from 'rxjs';
import type { ConversationState } from 'turnstream';

/**
 * Delay before the next animation frame is requested, which selects every second frame at 60 Hz.
 * Text looks equally smooth at 30 Hz, and each update costs a layout and a paint regardless of
 * size.
 */
const FRAME_DELAY_MS = 22;
const nextUpdate$ = timer(FRAME_DELAY_MS).pipe(switchMap(() => animationFrames()));

/**
 * Emits streaming updates at most once per animation frame, and all other states immediately. That
 * includes the end of every turn, because a hidden tab gets no animation frames.
 */
export function throttleStreaming<
  State extends ConversationState,
>(): MonoTypeOperatorFunction<State> {
  return (states$) =>
    defer(() => {
      // A subscriber's command can emit a newer state while an older one is still being delivered.
      let latestState: State;
      return states$.pipe(
        tap((state) => (latestState = state)),
        connect((shared$) =>
          merge(
            shared$.pipe(distinctUntilChanged<State>(isStreamingUpdate)),
            shared$.pipe(throttle(() => nextUpdate$, { leading: true, trailing: true })),
          ),
        ),
        map(() => latestState),
        distinctUntilChanged(),
      );
    });
}

function isStreamingUpdate(previous: ConversationState, current: ConversationState): boolean {
  return (
    current.busy &&
    previous.busy &&
    previous.connection === current.connection &&
    previous.error === current.error &&
    previous.requests === current.requests &&
    previous.messages.length === current.messages.length &&
    findLastStreamingIndex(previous) === findLastStreamingIndex(current)
  );
}

function findLastStreamingIndex({ messages }: ConversationState): number {
  return messages.findLastIndex(({ status }) => status === 'streaming');
}
