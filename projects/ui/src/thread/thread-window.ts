import { computed, linkedSignal, untracked, type Signal, type WritableSignal } from '@angular/core';
import type { MessageRef } from 'turnstream/angular';

/** The rendered suffix of a thread. It extends on demand, so the first render is one page. */
export class ThreadWindow {
  readonly #thread: Signal<readonly MessageRef[]>;
  readonly #pageSize: Signal<number>;
  /** Number of earlier messages that are not rendered. */
  readonly hiddenCount: WritableSignal<number>;
  readonly renderedRefs = computed(() => this.#thread().slice(this.hiddenCount()));

  /** @param isAtEnd - Whether the view is scrolled to the end, where trimming is not visible. */
  constructor(
    thread: Signal<readonly MessageRef[]>,
    pageSize: Signal<number>,
    isAtEnd: () => boolean,
  ) {
    this.#thread = thread;
    this.#pageSize = pageSize;
    this.hiddenCount = linkedSignal<readonly MessageRef[], number>({
      source: thread,
      computation(messages, previous) {
        const lastPageIndex = Math.max(0, messages.length - pageSize());
        const firstId = previous?.source[previous.value]?.id;
        const firstIndex = messages.findIndex(({ id }) => id === firstId);
        if (firstIndex < 0) return lastPageIndex;
        const shouldTrim = lastPageIndex - firstIndex > pageSize() && untracked(isAtEnd);
        return shouldTrim ? lastPageIndex : Math.min(firstIndex, lastPageIndex);
      },
    });
  }

  /** Renders one more page of earlier messages. */
  showPreviousPage(): void {
    this.hiddenCount.set(Math.max(0, this.hiddenCount() - this.#pageSize()));
  }
}
