import { Component, NgZone, inject } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { map, timer } from 'rxjs';
import { injectLabels } from '../config/chat-ui';

const SLOW_REPLY_MS = 5000;

/** Shows that the agent is working and, after `SLOW_REPLY_MS` without output, for how long. */
@Component({
  selector: 'ts-waiting',
  template: `
    <span role="img" [attr.aria-label]="labels().working"><i></i><i></i><i></i></span>
    @if (elapsedSeconds(); as seconds) {
      <span role="timer">{{ labels().elapsedTime(seconds) }}</span>
    }
  `,
  host: { class: 'ts-waiting' },
})
export class TsWaiting {
  readonly #startedAt = Date.now();
  protected readonly labels = injectLabels();
  /** Inside the zone, the timer would keep the app unstable. */
  protected readonly elapsedSeconds = inject(NgZone).runOutsideAngular(() =>
    toSignal(
      // Ticks are not counted, because a background tab throttles them.
      timer(SLOW_REPLY_MS, 1000).pipe(map(() => Math.round((Date.now() - this.#startedAt) / 1000))),
    ),
  );
}
