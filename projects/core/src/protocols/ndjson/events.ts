import type { StreamError, UnknownEvent } from 'turnstream';

/** An event of an NDJSON turn. */
export type NdjsonEvent =
  | { readonly type: 'text'; readonly delta: string }
  /** These server-side tools have started. The protocol does not report their outcome. */
  | { readonly type: 'tool'; readonly names: readonly string[] }
  | { readonly type: 'error'; readonly error: StreamError }
  | { readonly type: 'done' }
  | UnknownEvent;
