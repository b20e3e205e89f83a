import { signal } from '@angular/core';
import { withFaults } from 'turnstream/testing';

/** While it is set, the next request gets a 503 instead of being sent. */
export const isFailurePending = signal(false);

/** Sends all agent requests. Injected faults affect only this tab. */
export const faultyFetch = withFaults((request) => {
  if (!isFailurePending()) return fetch(request);
  isFailurePending.set(false);
  return new Response(null, { status: 503 });
});

/** Longer than the sample server's heartbeat interval, but short enough to detect a stall quickly. */
export const IDLE_TIMEOUT_MS = 5000;
