import { StreamError } from '../errors/stream-error';

/** Throws `capability_disabled` with `message`, unless `isSupported` is truthy. */
export function assertCapability(isSupported: unknown, message: string): asserts isSupported {
  if (!isSupported) throw new StreamError('capability_disabled', message);
}
