import { TimeoutError, catchError, defer, isObservable, type Observable } from 'rxjs';
import type { AgentEvent, RunRequest } from '../../agent/agent';
import { StreamError, toStreamError } from '../../errors/stream-error';
import { getToolCalls } from '../../model/messages';
import { isJsonEqual } from '../../util/json';
import type { Middleware, NextHandler } from '../middleware';
import type { DriverContext } from './driver-context';

export type AnyRunRequest = RunRequest<object, object, unknown>;

export function getMiddleware({ options }: DriverContext): Middleware[] {
  return [options.middleware ?? []].flat();
}

/** Passes `request` through the conversation's middleware, outermost first, to `send`. */
export function runMiddlewareChain(
  context: DriverContext,
  request: AnyRunRequest,
  send: NextHandler,
): Observable<AgentEvent> {
  const { messageId, idempotencyKey, answers } = request;
  const sendChecked: NextHandler = (changed) =>
    defer(() => {
      if (!isJsonEqual(getApprovedCalls(changed), getApprovedCalls(request))) {
        throw new Error(
          'middleware must not add, change or remove an approved call that is to run.',
        );
      }
      return send({ ...changed, messageId, idempotencyKey, answers });
    });
  const handler = getMiddleware(context).reduceRight<NextHandler>(
    (next, middleware) => (current) =>
      defer(() => {
        const result = middleware(current, next);
        if (isObservable(result)) return result;
        throw new Error('middleware must return an Observable, such as next(request).');
      }),
    sendChecked,
  );
  return handler(request).pipe(
    catchError((cause: unknown) => {
      throw toStreamError(cause, cause instanceof TimeoutError ? 'timeout' : 'invalid_request');
    }),
  );
}

export function createRepeatError(): StreamError {
  return new StreamError(
    'conflict',
    'middleware called next() again, but the earlier request is running or may have taken effect.',
  );
}

export function createUnsentError(): StreamError {
  return new StreamError('invalid_request', 'middleware completed without a response from next().');
}

/** Some servers run these calls with the arguments that the history has. */
function getApprovedCalls({ messages }: AnyRunRequest): unknown[] {
  return getToolCalls(messages)
    .filter(({ approval, status }) => approval?.approved && status === 'running')
    .map(({ id, name, input, inputText }) => [id, name, input, inputText]);
}
