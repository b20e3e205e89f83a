import { EMPTY, defer, tap, type Observable } from 'rxjs';
import type { Attributes } from './backend';

/** The attribute writes that have not started, so that a later keystroke can replace one. */
export class PendingWrites {
  readonly #writes = new Map<string, Observable<unknown>>();

  /** @param isRetried - Whether the next save repeats it after a failure, unless it has been replaced. */
  add(key: string, name: keyof Attributes, write$: Observable<unknown>, isRetried = true): void {
    const retry = (): void => {
      if (isRetried && !this.has(key, name)) this.add(key, name, write$);
    };
    this.#writes.set(`${key}:${name}`, write$.pipe(tap({ error: retry })));
  }

  has(key: string, name: keyof Attributes): boolean {
    return this.#writes.has(`${key}:${name}`);
  }

  isEmpty(): boolean {
    return !this.#writes.size;
  }

  /** Each stays pending until it is subscribed to, so that a page which unloads can still issue it. */
  getAll(): Observable<unknown>[] {
    return [...this.#writes.keys()].map((id) =>
      defer(() => {
        const write$ = this.#writes.get(id) ?? EMPTY;
        this.#writes.delete(id);
        return write$;
      }),
    );
  }

  clear(): void {
    this.#writes.clear();
  }
}
