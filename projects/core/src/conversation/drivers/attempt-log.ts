import { tap, type Observable } from 'rxjs';
import { DeliveryLog } from '../../transport/delivery-log';

/** Records whether the server may have a request, which middleware can send any number of times. */
export class AttemptLog {
  #unrefusedCount = 0;

  /** Whether nothing was sent, or every attempt was refused. */
  readonly isUndelivered = (): boolean => !this.#unrefusedCount;

  /** Call it on subscription. The attempt may have arrived, unless its error shows otherwise. */
  record<T>(send: (log: DeliveryLog) => Observable<T>): Observable<T> {
    const log = new DeliveryLog();
    this.#unrefusedCount++;
    return send(log).pipe(
      tap({
        error: (cause: unknown) => {
          if (log.isUndelivered(cause)) this.#unrefusedCount--;
        },
      }),
    );
  }
}
