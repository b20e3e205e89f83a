import type { Observable } from 'rxjs';

/**
 * Adapts an Observable to `for await`. Each loop subscribes on entry and unsubscribes on exit.
 * Values are buffered in order for a slow consumer, and an error is thrown after the buffered
 * values.
 */
export function toAsyncIterable<T>(source$: Observable<T>): AsyncIterable<T> {
  return {
    [Symbol.asyncIterator]() {
      let inputStack: T[] = [];
      /** The oldest values, reversed. Popping releases them even if the queue never drains. */
      let outputStack: T[] = [];
      let termination: { readonly error: unknown } | 'complete' | undefined;
      let notification: Promise<void> | undefined;
      let resolveNotification: (() => void) | undefined;

      const notifyConsumer = (): void => {
        resolveNotification?.();
        notification = resolveNotification = undefined;
      };
      const terminate = (reason: typeof termination): void => {
        termination = reason;
        notifyConsumer();
      };
      const subscription = source$.subscribe({
        next(value) {
          inputStack.push(value);
          notifyConsumer();
        },
        error: (error: unknown) => terminate({ error }),
        complete: () => terminate('complete'),
      });

      // A generator's `return` would wait for the next value before unsubscribing.
      return {
        async next(): Promise<IteratorResult<T>> {
          while (!outputStack.length && !inputStack.length) {
            if (termination === 'complete') return { done: true, value: undefined };
            if (termination) throw termination.error;
            await (notification ??= new Promise((resolve) => (resolveNotification = resolve)));
          }
          if (!outputStack.length) [outputStack, inputStack] = [inputStack.reverse(), outputStack];
          return { done: false, value: outputStack.pop() as T };
        },
        return(): Promise<IteratorResult<T>> {
          subscription.unsubscribe();
          outputStack.length = inputStack.length = 0;
          terminate('complete');
          return Promise.resolve({ done: true, value: undefined });
        },
      };
    },
  };
}
