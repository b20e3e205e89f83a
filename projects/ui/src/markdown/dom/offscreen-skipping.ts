import { DestroyRef, NgZone, effect, inject, type Signal } from '@angular/core';
import { animationFrames, takeWhile } from 'rxjs';

/**
 * Returns a function that lets the browser skip a finished group while it is off screen.
 *
 * A group is skipped only after it has been laid out, at its measured height. With an estimate, the
 * text would shift as the user scrolls. Skipping ends with streaming, since a resize or a resolved
 * reference makes that height stale.
 */
export function injectOffscreenSkipping(isStreaming: Signal<boolean>): (group: Element) => void {
  const zone = inject(NgZone);
  const skippedGroups: HTMLElement[] = [];
  let observer: ResizeObserver | undefined;
  inject(DestroyRef).onDestroy(() => observer?.disconnect());

  function skipGroups(entries: readonly ResizeObserverEntry[]): void {
    for (const { target, contentRect } of entries) {
      if (!contentRect.height) continue;
      observer?.unobserve(target);
      const group = target as HTMLElement;
      group.style.cssText = `content-visibility: auto; contain-intrinsic-block-size: auto ${contentRect.height}px`;
      skippedGroups.push(group);
    }
  }

  /** One per frame, since restyling a long reply at once would block the page. */
  function restoreGroup(): void {
    skippedGroups.pop()?.removeAttribute('style');
  }

  effect((onCleanup) => {
    if (isStreaming() || !observer) return;
    observer.disconnect();
    const frames$ = animationFrames().pipe(takeWhile(() => skippedGroups.length > 0));
    const subscription = zone.runOutsideAngular(() => frames$.subscribe(restoreGroup));
    onCleanup(() => subscription.unsubscribe());
  });

  return (group) => {
    // A server and jsdom have no layout.
    if (typeof ResizeObserver === 'undefined' || !isStreaming()) return;
    (observer ??= new ResizeObserver(skipGroups)).observe(group);
  };
}
