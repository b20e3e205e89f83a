import type { Fetch } from './connection-options';

/** The fields that `Response` and Angular's responses share. */
interface ResponseHead {
  readonly status: number;
  readonly headers: Pick<Headers, 'has'>;
  readonly redirected?: boolean;
}

/** A `fetch` that may send any number of requests, as interceptors do, and so records its own. */
export interface RecordingFetch extends Fetch {
  readonly withDeliveryLog?: (log: DeliveryLog) => Fetch;
}

/** Records every attempt of one call where it is sent, to know whether the server may have it. */
export class DeliveryLog {
  /** The error of the latest write. Any other error may follow a send that bypassed `http`. */
  writeError: unknown;
  #unrefusedCount = 0;

  /** Call it before sending. Until a refusal is passed to the result, the attempt may have arrived. */
  startAttempt(): (response: ResponseHead) => void {
    this.#unrefusedCount++;
    return ({ status, headers, redirected }) => {
      // After a redirect, the status may be that of a later request.
      if (!redirected && isRefusal(status, headers.has('retry-after'))) this.#unrefusedCount--;
    };
  }

  recordFetch(send: RecordingFetch): Fetch {
    return (
      send.withDeliveryLog?.(this) ??
      (async (url, init) => {
        const endAttempt = this.startAttempt();
        const response = await send(url, init);
        endAttempt(response);
        return response;
      })
    );
  }

  /** Whether the call that failed with `error` sent nothing, or only requests that were refused. */
  isUndelivered(error: unknown): boolean {
    return !!error && error === this.writeError && !this.#unrefusedCount;
  }
}

/**
 * Whether `status` proves that a request had no effect. 408, 499 and any other 5xx can come from a
 * gateway that timed out while the agent continued.
 */
export function isRefusal(status: number, hasRetryAfter: boolean): boolean {
  return status === 503 ? hasRetryAfter : status >= 400 && status < 499 && status !== 408;
}
