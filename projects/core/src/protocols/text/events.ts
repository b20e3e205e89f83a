import type { StreamError, UnknownEvent } from 'turnstream';

/** An event of a text turn. For `unknown`, `raw` is `{ event, data }`. */
export type TextEvent =
  | { readonly type: 'text'; readonly delta: string }
  /** All the earlier text, with the spaces that had been taken for part of the `data:` prefix. */
  | { readonly type: 'text-replaced'; readonly text: string }
  | { readonly type: 'error'; readonly error: StreamError }
  | { readonly type: 'done' }
  | UnknownEvent;
