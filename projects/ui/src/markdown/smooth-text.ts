import { DOCUMENT, computed, inject, type Signal } from '@angular/core';
import { toObservable, toSignal } from '@angular/core/rxjs-interop';
import { of, switchMap } from 'rxjs';
import { CHAT_UI } from '../config/chat-ui';
import { revealEvenly } from './reveal-evenly';

/** Returns the prefix of `text` to render while it streams, and all of it otherwise. */
export function injectSmoothText(text: Signal<string>, streaming: Signal<boolean>): Signal<string> {
  const { smooth = true } = inject(CHAT_UI);
  if (!smooth) return text;

  // A server and jsdom have no `matchMedia`.
  const view: Partial<Window> | null = inject(DOCUMENT).defaultView;
  const isAnimated = computed(
    () => streaming() && !!view?.matchMedia?.('(prefers-reduced-motion: no-preference)').matches,
  );
  const text$ = toObservable(text);
  const visibleLength = toSignal(
    toObservable(isAnimated).pipe(
      switchMap((isEnabled) => (isEnabled ? text$.pipe(revealEvenly()) : of(undefined))),
    ),
  );
  return computed(() => (isAnimated() ? text().slice(0, visibleLength()) : text()));
}
