import { EMPTY, concat, timer, type Observable } from 'rxjs';
import { NO_CHANGE, combineChanges, type Change } from './replica';

/** A write or a change this recent may have crossed a message from another tab. */
export const RACE_WINDOW_MS = 1000;

/** What a conversation has done that may be in a race with another tab. */
export class RecentActivity {
  /** Of every tab. */
  #changes: { readonly time: number; readonly change: Change }[] = [];
  #pendingWriteCount = 0;
  #lastWriteTime = -Infinity;
  #lastWritten$: Observable<never> = EMPTY;

  addChange(change: Change): void {
    const now = Date.now();
    this.#changes = this.#changes.filter(({ time }) => now - time < RACE_WINDOW_MS);
    this.#changes.push({ time: now, change });
  }

  clearChanges(): void {
    this.#changes = [];
  }

  getChange(): Change {
    return this.#changes.map(({ change }) => change).reduce(combineChanges, NO_CHANGE);
  }

  /** A write counts from now until `RACE_WINDOW_MS` after `written$` has completed. */
  addWrite(written$: Observable<never>): void {
    this.#pendingWriteCount++;
    this.#lastWritten$ = written$;
    written$.subscribe({
      complete: () => {
        this.#pendingWriteCount--;
        this.#lastWriteTime = Date.now();
      },
    });
  }

  /** Emits once the writes so far no longer count. */
  waitForWrites(): Observable<unknown> {
    return concat(this.#lastWritten$, timer(RACE_WINDOW_MS));
  }

  hasWrite(): boolean {
    return this.#pendingWriteCount > 0 || Date.now() - this.#lastWriteTime < RACE_WINDOW_MS;
  }
}
