import {
  AsyncSubject,
  BehaviorSubject,
  EMPTY,
  Subject,
  catchError,
  concatAll,
  defer,
  exhaustMap,
  filter,
  merge,
  of,
  take,
  takeUntil,
  tap,
  type Observable,
} from 'rxjs';
import { acquireLock } from './acquire-lock';
import type { StorageBackend } from './backend';
import { TabChannel } from './tab-channel';
import { timeoutFirst } from './timeout-first';

/** What the conversations and lists of one storage share. */
export class StorageContext {
  readonly channel: TabChannel;
  /** The keys whose ids the app has not chosen. It outlasts `reset()`, which can keep an id. */
  readonly generatedKeys = new Set<string>();
  readonly #isLockSkipped$ = new BehaviorSubject(false);
  readonly #jobs$ = new Subject<Observable<unknown>>();

  constructor(
    readonly backend: StorageBackend,
    readonly prefix: string,
    kind: string,
  ) {
    const hasBrowserApis = (): boolean =>
      'indexedDB' in globalThis && 'BroadcastChannel' in globalThis;
    this.channel = new TabChannel(
      `turnstream:${kind}:${prefix}`,
      () => hasBrowserApis() && backend.isShared(),
      () => hasBrowserApis() && backend.mayBeShared(),
    );
    this.#jobs$.pipe(concatAll()).subscribe();
  }

  /** Runs a job after all earlier ones, whether or not the result is subscribed to. Emits its last value. */
  enqueueJob<T>(createJob: () => Observable<T>): Observable<T> {
    const result$ = new AsyncSubject<T>();
    this.#jobs$.next(
      defer(() => (this.#usesLock() ? this.#runWithLock(createJob) : createJob())).pipe(
        tap(result$),
        catchError(() => EMPTY),
      ),
    );
    return result$;
  }

  /**
   * Runs jobs without the lock until it is next available. A page that unloads would never get it,
   * and behind a frozen tab each queued job would wait for its own timeout.
   */
  skipLock(): void {
    if (!this.#usesLock()) return;
    this.#isLockSkipped$.next(true);
    this.#acquireLock()
      .pipe(
        take(1),
        catchError(() => EMPTY),
      )
      .subscribe({ complete: () => this.#isLockSkipped$.next(false) });
  }

  #usesLock(): boolean {
    return this.backend.needsLock() && !this.#isLockSkipped$.value;
  }

  /** One lock for the prefix, because its conversations share an index. */
  #acquireLock(): Observable<void> {
    return acquireLock(`turnstream-store-lock:${this.prefix}`);
  }

  #runWithLock<T>(createJob: () => Observable<T>): Observable<T> {
    const completed$ = new Subject<void>();
    const lock$ = this.#acquireLock().pipe(
      timeoutFirst(() => (this.skipLock(), EMPTY)),
      // A write that may race is better than none.
      catchError(() => of(undefined)),
    );
    return merge(this.#isLockSkipped$.pipe(filter(Boolean)), lock$).pipe(
      exhaustMap(() => createJob().pipe(tap({ complete: () => completed$.next() }))),
      takeUntil(completed$),
    );
  }
}
