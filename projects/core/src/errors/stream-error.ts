import type { ErrorCode, ErrorData } from '../model/error-data';
import type { Reply } from '../model/reply';

/** The details of an error besides its code and message. */
export interface ErrorDetails {
  readonly retryable?: boolean;
  /** The HTTP status. */
  readonly status?: number;
  /** The server's error code. */
  readonly serverCode?: string;
  /** The beginning of the error response's body. */
  readonly body?: string;
  /** The delay that the server requested in `Retry-After`. */
  readonly retryAfterMs?: number;
  /** The partial reply received before the turn failed. */
  readonly partial?: Reply;
  /** The JSON value parsed before `collectObject` or `selectPartialObject` failed. */
  readonly partialValue?: unknown;
  readonly cause?: unknown;
}

const TRANSIENT_CODES: readonly ErrorCode[] = [
  'stream_interrupted',
  'stalled',
  'network_error',
  'rate_limited',
  'server_error',
  'timeout',
];
const USER_RETRYABLE_CODES: readonly ErrorCode[] = ['agent_error', 'busy', 'unauthorized'];

/** The error type of every stream, turn and call. */
export class StreamError extends Error implements ErrorData {
  override readonly name = 'StreamError';
  declare readonly code: ErrorCode;
  declare readonly retryable: boolean;
  declare readonly status?: number;
  declare readonly serverCode?: string;
  declare readonly body?: string;
  declare readonly retryAfterMs?: number;
  declare readonly partial?: Reply;
  declare readonly partialValue?: unknown;

  constructor(
    code: ErrorCode,
    message: string,
    { cause, retryable, ...details }: ErrorDetails = {},
  ) {
    super(message, cause === undefined ? undefined : { cause });
    Object.assign(this, details, { code });
    this.retryable = retryable ?? (isTransient(this) || USER_RETRYABLE_CODES.includes(code));
  }
}

/** Type guard for {@link StreamError} that works across the ESM and CJS builds. */
export function isStreamError(value: unknown): value is StreamError {
  const error = value as Partial<StreamError> | null | undefined;
  return error?.name === 'StreamError' && typeof error.code === 'string';
}

/** Whether `error` is transient, so that the same request could succeed later. */
export function isTransient(error: ErrorData): boolean {
  return TRANSIENT_CODES.includes(error.code);
}

/** Returns a {@link StreamError} unchanged, and wraps any other `cause` in one with `code`. */
export function toStreamError(cause: unknown, code: ErrorCode = 'stream_interrupted'): StreamError {
  if (isStreamError(cause)) return cause;
  const message = getErrorMessage(cause);
  const isStackOverflow = /call stack size|too much recursion/.test(message);
  const prefix = isStackOverflow ? 'JSON is nested too deeply: ' : '';
  return new StreamError(code, prefix + message, { cause });
}

/** Returns the message of any thrown value. */
export function getErrorMessage(cause: unknown): string {
  const message = (cause as Partial<Error> | null | undefined)?.message;
  return typeof message === 'string' ? message : String(cause);
}

/** Returns the serialisable fields of an error. */
export function toErrorData({ code, message, retryable }: ErrorData): ErrorData {
  return { code, message, retryable };
}

/** Returns a copy of `error` with `partial` set, because one error can end several turns. */
export function withPartial(error: StreamError, partial: Reply): StreamError {
  const { code, message, cause } = error;
  return Object.assign(new StreamError(code, message, { cause }), error, { partial });
}

export function createAbortedError(cause?: unknown): StreamError {
  return new StreamError('aborted', 'The operation was aborted.', { cause });
}

export function createInterruptedError(cause?: unknown): StreamError {
  return new StreamError(
    'stream_interrupted',
    'The connection ended before the reply did. Try again.',
    { cause },
  );
}
