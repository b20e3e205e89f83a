import { computed, linkedSignal, type Signal } from '@angular/core';
import { toObservable, toSignal } from '@angular/core/rxjs-interop';
import { map, of, skipWhile, switchMap, timer } from 'rxjs';
import type { ConversationStore } from 'turnstream/angular';

/** Longer than a read from storage, so that a switch between two empty conversations does not flicker. */
const EMPTY_STATE_DELAY_MS = 300;

/**
 * Whether the conversation's messages are still unknown, so that content for an empty or idle
 * thread must wait. Unlike the connection's `connecting`, it does not make that content flicker.
 */
export function injectIsLoading(chat: Signal<ConversationStore>): Signal<boolean> {
  const isEmpty = computed(() => !chat().thread().length);
  const hasLoaded = linkedSignal<{ id: string | null; isConnecting: boolean }, boolean>({
    source: () => ({ id: chat().id(), isConnecting: chat().connection() === 'connecting' }),
    // A conversation without an id has no messages to load.
    computation: ({ id, isConnecting }, previous) =>
      !isConnecting || id === null || (!!previous?.value && previous.source.id === id),
  });
  const phase = computed(() => (hasLoaded() ? (isEmpty() ? 'empty' : 'filled') : 'loading'));
  const wasEmptyStateShown = toSignal(
    toObservable(phase).pipe(
      skipWhile((value) => value !== 'empty'),
      switchMap((value) =>
        value === 'loading'
          ? timer(EMPTY_STATE_DELAY_MS).pipe(map(() => false))
          : of(value === 'empty'),
      ),
    ),
  );
  return computed(() => !hasLoaded() && !(isEmpty() && wasEmptyStateShown()));
}
