import type { Observable } from 'rxjs';
import type { RuntimeAgent, RuntimeEvent, StreamMessageInput } from 'turnstream/runtime';

/** An RxJS pipeline for one turn. `logEvent` displays a native event on the page. */
export type Recipe = (
  agent: RuntimeAgent,
  message: StreamMessageInput,
  logEvent: (event: RuntimeEvent) => void,
) => Observable<unknown>;
