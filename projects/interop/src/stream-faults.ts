import { startFaultProxy, type Fault, type FaultProxy } from '../../core/test/fault-proxy.ts';
import type { Fetch } from 'turnstream';

/** Disconnects in mid-reply, a disconnect before the first event, and a lost response. */
export const STREAM_FAULTS: readonly (readonly Fault[])[] = [
  [{ kind: 'reset', offset: 2500 }],
  [
    { kind: 'close', offset: 3000 },
    { kind: 'reset', offset: 3000 },
    { kind: 'refuse', status: 502 },
  ],
  [{ kind: 'close', offset: 5 }],
  [{ kind: 'lose-response' }],
];

/** Starts a proxy to `origin`, and returns a `fetch` that gives each SSE request the next fault. */
export async function startStreamFaults(
  origin: string,
  faults: readonly Fault[],
): Promise<FaultProxy & { fetch: Fetch; remainingFaults: Fault[] }> {
  const remainingFaults = [...faults];
  const proxy = await startFaultProxy(origin, () => remainingFaults.shift() ?? { kind: 'none' });
  const fetchThroughProxy: Fetch = (url, init) => {
    const isStream = new Headers(init.headers).get('accept') === 'text/event-stream';
    return fetch(isStream ? url.replace(origin, proxy.origin) : url, init);
  };
  return { ...proxy, fetch: fetchThroughProxy, remainingFaults };
}
