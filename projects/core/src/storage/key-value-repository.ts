import {
  EMPTY,
  concat,
  concatMap,
  defer,
  from,
  ignoreElements,
  map,
  noop,
  of,
  type Observable,
} from 'rxjs';

type MaybeAsync<T> = T | PromiseLike<T>;

/** `localStorage`, `sessionStorage`, or any store of that shape, which may be asynchronous. */
export interface KeyValueStore {
  getItem(key: string): MaybeAsync<string | null | undefined>;
  setItem(key: string, value: string): MaybeAsync<unknown>;
  removeItem(key: string): MaybeAsync<unknown>;
}

/** A store's entries under one prefix. With a synchronous store, everything here is synchronous. */
export class KeyValueRepository {
  /** Lists the keys under the prefix, because not every store can enumerate them. */
  readonly #indexKey: string;
  readonly #getStore: () => KeyValueStore;
  #isAsynchronous: boolean | undefined;

  constructor(getStore: () => KeyValueStore, prefix: string) {
    this.#getStore = getStore;
    this.#indexKey = `${prefix}:index`;
  }

  /** The first call reads the index, to find out. */
  isAsynchronous(): boolean {
    this.#isAsynchronous ??= !this.getKeys().subscribe({ error: noop }).closed;
    return this.#isAsynchronous;
  }

  get(key: string): Observable<string | null | undefined> {
    return callStore(() => this.#getStore().getItem(key));
  }

  set(key: string, value: string): Observable<never> {
    const indexed$ = this.#updateIndex((keys) => (keys.includes(key) ? keys : [...keys, key]));
    return concat(
      indexed$,
      callStore(() => this.#getStore().setItem(key, value)),
    ).pipe(ignoreElements());
  }

  remove(key: string): Observable<never> {
    const unindexed$ = this.#updateIndex((keys) => keys.filter((otherKey) => otherKey !== key));
    return concat(
      callStore(() => this.#getStore().removeItem(key)),
      unindexed$,
    ).pipe(ignoreElements());
  }

  getKeys(): Observable<string[]> {
    return this.get(this.#indexKey).pipe(map(parseIndex));
  }

  /** @param otherKeys - Keys to remove even if the index lacks them. */
  clear(otherKeys: readonly string[]): Observable<unknown> {
    return this.getKeys().pipe(
      concatMap((keys) => new Set([...keys, ...otherKeys, this.#indexKey])),
      concatMap((key) => callStore(() => this.#getStore().removeItem(key))),
    );
  }

  #updateIndex(change: (keys: readonly string[]) => readonly string[]): Observable<unknown> {
    return this.get(this.#indexKey).pipe(
      concatMap((index) => {
        const next = change(parseIndex(index)).join('\n');
        if (next === (index ?? '')) return EMPTY;
        return callStore(() =>
          next
            ? this.#getStore().setItem(this.#indexKey, next)
            : this.#getStore().removeItem(this.#indexKey),
        );
      }),
    );
  }
}

function parseIndex(index: string | null | undefined): string[] {
  return index ? index.split('\n') : [];
}

function callStore<T>(call: () => MaybeAsync<T>): Observable<T> {
  return defer(() => {
    const result = call();
    const isAsync = typeof (result as Partial<PromiseLike<T>> | undefined)?.then === 'function';
    return isAsync ? from(result as PromiseLike<T>) : of(result as T);
  });
}
