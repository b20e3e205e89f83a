import {
  animationFrames,
  defer,
  distinctUntilChanged,
  map,
  of,
  switchMap,
  takeWhile,
  tap,
  type OperatorFunction,
} from 'rxjs';

/** Text that arrives at this interval or faster needs no animation. */
const STEADY_INTERVAL_MS = 60;
const MAX_DELAY_MS = 1000;

let segmenter: Intl.Segmenter | undefined;

/**
 * Maps a growing text to the length to render. A burst is spread over the interval since the
 * previous one. The first text and a steady stream are rendered immediately.
 */
export function revealEvenly(): OperatorFunction<string, number> {
  return (text$) =>
    defer(() => {
      let visibleLength = 0;
      let lastArrivalTime: number | undefined;
      let deadline = 0;

      return text$.pipe(
        switchMap((text) => {
          const now = performance.now();
          const intervalMs = now - (lastArrivalTime ?? now);
          lastArrivalTime = now;
          // A burst that is split over two reads keeps its deadline.
          if (intervalMs > STEADY_INTERVAL_MS) {
            deadline = Math.max(deadline, now + Math.min(intervalMs, MAX_DELAY_MS));
          }
          // A trailing high surrogate is withheld until its low surrogate arrives.
          const end = text.length - Number(/[\ud800-\udbff]/.test(text.slice(-1)));
          if (deadline <= now || end <= visibleLength) return of(end);

          const start = visibleLength;
          const burst = (segmenter ??= new Intl.Segmenter()).segment(text.slice(start, end));
          return animationFrames().pipe(
            map(() => (performance.now() - now) / (deadline - now)),
            map((progress) => burst.containing(Math.floor(progress * (end - start)))),
            map((grapheme) => (grapheme ? start + grapheme.index : end)),
            takeWhile((length) => length < end, true),
          );
        }),
        tap((length) => (visibleLength = length)),
        distinctUntilChanged(),
      );
    });
}
