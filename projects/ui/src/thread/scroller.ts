import {
  DestroyRef,
  Directive,
  ElementRef,
  afterNextRender,
  inject,
  output,
  signal,
} from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import { fromEvent } from 'rxjs';
import { hasVerticalOverflow } from '../shared/has-vertical-overflow';

/** Scrolling down to within this distance of the end resumes auto-scroll. */
const NEAR_END_PX = 32;
/** `scrollTop` is fractional, whereas `scrollHeight` and `clientHeight` are rounded. */
const END_TOLERANCE_PX = 1;
const NEAR_START_PX = 400;
/** Less than the visible height, so that a line stays in view across pages. */
const PAGE_FRACTION = 0.875;

/**
 * Auto-scrolls to the end of its content until the user scrolls up. It then anchors the visible
 * message while content is added above or below. Native scroll anchoring is missing in Safari, and
 * no browser applies it at `scrollTop` 0, where older messages are inserted.
 */
@Directive({
  selector: '[tsScroller]',
  host: { class: 'ts-scroller', '(click)': 'onClick($event)', '(keydown.end)': 'onEndKey($event)' },
})
export class TsScroller {
  readonly startApproached = output();
  readonly isAutoScrolling = signal(true);

  readonly #host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
  #lastScrollTop = 0;
  #anchor: { readonly element: HTMLElement; readonly offset: number } | undefined;

  constructor() {
    const destroyRef = inject(DestroyRef);
    afterNextRender(() => {
      // Auto-scroll fires scroll events. A host listener would run change detection on every
      // ancestor view for each one.
      fromEvent(this.#host, 'scroll')
        .pipe(takeUntilDestroyed(destroyRef))
        .subscribe(() => this.#onScroll());
      // An app's tests may run in jsdom, which has no layout and no `ResizeObserver`.
      if (typeof ResizeObserver === 'undefined') return;
      const observer = new ResizeObserver(() => this.#updateScrollPosition());
      for (const element of [this.#host, ...this.#host.children]) observer.observe(element);
      destroyRef.onDestroy(() => observer.disconnect());
    });
  }

  /** Scrolls to the end, and enables auto-scroll. */
  startAutoScroll(): void {
    this.isAutoScrolling.set(true);
    this.#updateScrollPosition();
  }

  /** Disables auto-scroll, and anchors the first visible message. */
  stopAutoScroll(): void {
    this.isAutoScrolling.set(false);
    const { scrollTop } = this.#host;
    const element = [...this.#host.querySelectorAll<HTMLElement>('ts-entry')].find(
      ({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > scrollTop,
    );
    this.#anchor = element && { element, offset: element.offsetTop };
  }

  focus(): void {
    this.#host.focus();
  }

  scrollByPage(direction: -1 | 1): void {
    this.#host.scrollTop += direction * this.#host.clientHeight * PAGE_FRACTION;
    // The scroll event is asynchronous, and a token before it would scroll back to the end.
    this.#onScroll();
  }

  /** Expanding a `<details>` stops auto-scroll, so that the start of its content stays visible. */
  protected onClick({ target }: Event): void {
    if ((target as Element).closest('details:not([open]) > summary')) this.stopAutoScroll();
  }

  /** Native smooth scrolling targets the previous end, and so stops short of a streaming reply. */
  protected onEndKey(event: Event): void {
    const target = event.target as HTMLElement;
    const isUsedByTarget =
      target.isContentEditable ||
      target.matches('input, textarea, select') ||
      (target !== this.#host &&
        !target.matches('button, summary, ts-message') &&
        hasVerticalOverflow(target));
    if (isUsedByTarget || event.defaultPrevented) return;
    event.preventDefault();
    this.startAutoScroll();
  }

  #onScroll(): void {
    const { scrollTop } = this.#host;
    const scrollDelta = scrollTop - this.#lastScrollTop;
    // `#scrollTo` has already recorded a programmatic scroll.
    if (!scrollDelta) return;
    this.#lastScrollTop = scrollTop;

    if (this.#isNearEnd(scrollDelta > 0 ? NEAR_END_PX : END_TOLERANCE_PX)) {
      return this.isAutoScrolling.set(true);
    }
    this.#restoreAnchor();
    this.stopAutoScroll();
    if (scrollDelta < 0 && scrollTop < NEAR_START_PX) this.startApproached.emit();
  }

  #updateScrollPosition(): void {
    if (this.isAutoScrolling()) return this.#scrollTo(this.#host.scrollHeight);
    this.#restoreAnchor();
    if (this.#isNearEnd(END_TOLERANCE_PX)) this.isAutoScrolling.set(true);
  }

  #isNearEnd(maxDistancePx: number): boolean {
    const { scrollTop, scrollHeight, clientHeight } = this.#host;
    return scrollHeight - clientHeight - scrollTop <= maxDistancePx;
  }

  #restoreAnchor(): void {
    if (this.isAutoScrolling() || !this.#anchor?.element.isConnected) return;
    const { element, offset } = this.#anchor;
    this.#anchor = { element, offset: element.offsetTop };
    const offsetDelta = element.offsetTop - offset;
    if (offsetDelta) this.#scrollTo(this.#host.scrollTop + offsetDelta);
  }

  #scrollTo(top: number): void {
    this.#host.scrollTop = top;
    this.#lastScrollTop = this.#host.scrollTop;
  }
}
