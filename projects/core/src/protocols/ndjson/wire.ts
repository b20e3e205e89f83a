/** One line of the response body. */
export type WireEvent =
  | { readonly type: 'text'; readonly content: string }
  | { readonly type: 'tool'; readonly names: readonly string[] }
  | { readonly type: 'error'; readonly content?: unknown }
  | { readonly type: 'done' };
