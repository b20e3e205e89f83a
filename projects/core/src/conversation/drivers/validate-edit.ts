import { EMPTY, catchError, defer, ignoreElements, type Observable } from 'rxjs';
import { StreamError, getErrorMessage } from '../../errors/stream-error';
import type { ApprovalAnswer, ApprovalRequest } from '../../model/request';
import { cloneJson } from '../../util/clone-json';
import { isJsonEqual, isObject } from '../../util/json';
import { assertCapability } from '../assert-capability';
import type { DriverContext } from './driver-context';

/** Returns a copy of the answer's `input`, or `undefined` if it does not change what runs. */
export function getEditedInput(request: ApprovalRequest, answer: ApprovalAnswer): unknown {
  const input = answer.approved ? cloneJson(answer.input) : undefined;
  return isJsonEqual(input, request.input) ? undefined : input;
}

/** Completes if the request's tool can run with `input`, and otherwise throws or fails. */
export function validateEdit(
  { agent, options }: DriverContext,
  request: ApprovalRequest,
  input: unknown,
): Observable<never> {
  assertCapability(
    request.editable,
    `respond(): request "${request.id}" is not editable. Approve it without input, or decline it.`,
  );
  return defer(() => {
    if (!isObject(input)) throw new Error('input must be an object of arguments.');
    const result$ = request.local
      ? options.tools?.validateInput?.(request.toolName ?? '', input)
      : agent.definition.validateInput?.(request, input);
    return result$ ?? EMPTY;
  }).pipe(
    ignoreElements(),
    catchError((cause: unknown) => {
      throw new StreamError('invalid_request', getErrorMessage(cause), { cause });
    }),
  );
}
