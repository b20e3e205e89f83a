import type { AgUiMessage } from './wire';

/**
 * The messages of the request that each snapshot answers, by the snapshot's `messages`. Outside a
 * conversation, the reducer has no other record of the prompt, and events must stay unchanged.
 */
export const sentMessagesBySnapshot = /* @__PURE__ */ new WeakMap<object, readonly AgUiMessage[]>();
