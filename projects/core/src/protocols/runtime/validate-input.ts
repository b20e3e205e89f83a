import { StreamError, isObject } from 'turnstream';
import type { RuntimeCapability, RuntimePolicy } from './wire';

export function assertCapability(policy: RuntimePolicy, capability: RuntimeCapability): void {
  if (policy.capabilities?.[capability]) return;
  throw new StreamError(
    'capability_disabled',
    `The server's policy does not allow ${capability}: capabilities.${capability} must be true.`,
  );
}

/** JSON would silently serialize a `Map` as `{}`, and `NaN` as `null`. */
export function assertScalarFields(response: unknown): void {
  if (!isObject(response) || Symbol.toStringTag in response || 'toJSON' in response) {
    throw createInputError(
      'respondToInteraction(): response must be a plain object without toJSON',
      describeValue(response),
    );
  }
  for (const [name, value] of Object.entries(response)) {
    if (isScalar(value)) continue;
    throw createInputError(
      `respondToInteraction(): response["${name}"] must be a string, finite number, boolean or null`,
      describeValue(value),
    );
  }
}

export function assertDecision(decision: unknown): void {
  if (decision !== 'approved' && decision !== 'denied') {
    throw createInputError(
      'respondToApproval(): decision must be "approved" or "denied"',
      typeof decision === 'string' ? `"${decision}"` : describeValue(decision),
    );
  }
}

export function assertContent(content: unknown): void {
  if (typeof content !== 'string') {
    throw createInputError('streamMessage(): content must be a string', describeValue(content));
  }
}

/** `FormData` would upload anything else as the text "[object Object]". */
export function assertFile(file: unknown): void {
  if (!isObject(file) || typeof file['size'] !== 'number' || !('slice' in file)) {
    throw createInputError('uploadFile(): file must be a File or a Blob', describeValue(file));
  }
}

function isScalar(value: unknown): boolean {
  return value == null || Number.isFinite(value) || ['string', 'boolean'].includes(typeof value);
}

/** Returns `NaN`, `Infinity` or a type name, because the value itself may be private user input. */
function describeValue(value: unknown): string {
  if (typeof value === 'number' && !Number.isFinite(value)) return `${value}`;
  return Object.prototype.toString.call(value).slice(8, -1);
}

function createInputError(requirement: string, actual: string): StreamError {
  return new StreamError('invalid_request', `${requirement}, but got ${actual}.`);
}
