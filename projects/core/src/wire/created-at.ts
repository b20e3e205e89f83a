import type { Message } from '../model/message';

/** No date in milliseconds after 1973 is smaller, and none in seconds before 5138 is larger. */
const MIN_EPOCH_MS = 1e11;

/** `createdAt` from an ISO date, or from epoch seconds or milliseconds. Anything else gives none. */
export function toCreatedAtField(time: unknown): Pick<Message, 'createdAt'> {
  const value = typeof time === 'string' ? Date.parse(time) : time;
  if (typeof value !== 'number' || !(value > 0)) return {};
  return { createdAt: Math.round(value < MIN_EPOCH_MS ? value * 1000 : value) };
}
