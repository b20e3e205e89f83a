import { compact } from '../util/omit';
import { StreamError } from './stream-error';

/**
 * Creates the `agent_error` for a failure that the server reports inside a stream.
 *
 * @param reason - The server's error message. A non-string value is serialised as JSON.
 */
export function agentError(
  reason?: unknown,
  { code, retryable }: { readonly code?: unknown; readonly retryable?: boolean | null } = {},
): StreamError {
  const serverCode = typeof code === 'string' || typeof code === 'number' ? `${code}` : undefined;
  return new StreamError('agent_error', formatReason(reason), compact({ serverCode, retryable }));
}

function formatReason(reason: unknown): string {
  if (!reason) return 'The agent failed with no error message.';
  return typeof reason === 'string' ? reason : `The agent failed: ${JSON.stringify(reason)}`;
}
