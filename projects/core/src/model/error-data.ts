/** The error codes that a caller can branch on. */
export type ErrorCode =
  | 'aborted'
  | 'stream_interrupted'
  | 'stalled'
  | 'network_error'
  | 'protocol_error'
  | 'too_large'
  | 'agent_error'
  | 'invalid_output'
  | 'busy'
  | 'invalid_request'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'rate_limited'
  | 'server_error'
  | 'capability_disabled'
  | 'turn_limit'
  | 'timeout'
  | 'tools_unavailable'
  | 'storage_error';

/** An error as plain data, as stored in the state. */
export interface ErrorData {
  readonly code: ErrorCode;
  /** Describes the cause and the fix. */
  readonly message: string;
  /** Whether a retry by the user can succeed. */
  readonly retryable: boolean;
}
