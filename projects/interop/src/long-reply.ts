/** A reply that lasts long enough for a disconnect, a reload or a stop. */
export const LONG_REPLY_DELTAS = Array.from({ length: 40 }, (_, index) => `wörd${index} 世界 `);
export const LONG_REPLY = LONG_REPLY_DELTAS.join('');
