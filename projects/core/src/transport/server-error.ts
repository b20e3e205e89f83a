import { agentError } from '../errors/agent-error';
import { getServerMessage } from '../errors/server-message';
import type { StreamError } from '../errors/stream-error';
import { isObject } from '../util/json';

/** Creates the `agent_error` for text or JSON in a stream, such as `{ error: { message, code } }`. */
export function toServerError(body: unknown): StreamError {
  const failure = (isObject(body) && body['error']) || body;
  const { code, type } = isObject(failure) ? failure : {};
  return agentError(getServerMessage(body) || failure, { code: code ?? type });
}
