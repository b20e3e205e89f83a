import {
  EMPTY,
  catchError,
  endWith,
  filter,
  ignoreElements,
  lastValueFrom,
  of,
  takeUntil,
} from 'rxjs';
import { StreamError, toErrorData, toStreamError } from '../../errors/stream-error';
import type { Answer, ApprovalAnswer, UserRequest } from '../../model/request';
import { isJsonEqual, isObject } from '../../util/json';
import { omit } from '../../util/omit';
import { postToAgent, type DriverContext } from './driver-context';
import { getEditedInput, validateEdit } from './validate-edit';

/** The requests whose edit is being validated. `answering` would mean that the tool may have run. */
const validatingRequests = /* @__PURE__ */ new WeakSet<UserRequest>();

/** Answers an open request once: through the agent's `respond`, or with the turn's next request. */
export async function sendAnswer(
  context: DriverContext,
  requestId: string,
  answer: Answer,
): Promise<boolean> {
  const { store } = context;
  const { definition, draft } = store.state;
  const findRequest = (): UserRequest | undefined =>
    draft.requests.find(({ id }) => id === requestId);
  const request = findRequest();
  if (!request || request.answering || validatingRequests.has(request)) return false;

  const reject = (error: StreamError): false => {
    const rejected = { ...request, error: toErrorData(error) };
    if (findRequest()) store.dispatch({ type: 'requestUpdated', request: rejected });
    return false;
  };
  const isApproval = request.kind === 'approval';
  if (!isObject(answer) || (isApproval && typeof answer.approved !== 'boolean')) {
    const expected = isApproval
      ? '{ approved: true } or { approved: false }'
      : 'an object of values';
    return reject(
      new StreamError(
        'invalid_request',
        `respond(): the answer to "${requestId}" must be ${expected}.`,
      ),
    );
  }

  answer = definition.parseAnswer?.(request, answer) ?? answer;
  let answered = { request, answer };
  // A request that was closed by a stop must not be answered, nor its answer be sent again.
  const cancelled$ = store.changes$.pipe(filter(() => !findRequest()));
  if (isApproval && 'input' in answer) {
    answered = { request, answer: omit(answer, 'input') };
    try {
      const input = getEditedInput(request, answer as ApprovalAnswer);
      if (input !== undefined) {
        validatingRequests.add(request);
        const validated$ = validateEdit(context, request, input).pipe(takeUntil(cancelled$));
        await lastValueFrom(validated$, { defaultValue: undefined });
        if (!isJsonEqual(findRequest(), request)) return false;
        answered = { request, answer: { ...answer, input } };
      }
    } catch (cause) {
      return reject(toStreamError(cause, 'invalid_request'));
    } finally {
      validatingRequests.delete(request);
    }
  }
  if ((isApproval && request.local) || !definition.respond) {
    store.dispatch({ type: 'requestAnswered', answered });
    return true;
  }

  // It stays open until the stream reports that it is resolved.
  const answering = { ...omit(request, 'error'), answering: true } as UserRequest;
  store.dispatch({ type: 'requestUpdated', request: answering });
  const isAccepted$ = postToAgent(
    context,
    (http) => definition.respond?.(answered, store.getSnapshot(), http) ?? EMPTY,
    cancelled$,
  ).pipe(
    ignoreElements(),
    endWith(true),
    catchError((cause: unknown) => {
      const error = toStreamError(cause, 'network_error');
      return error.code === 'aborted' && !findRequest() ? EMPTY : of(reject(error));
    }),
    takeUntil(store.disposed$),
  );
  const isAccepted = await lastValueFrom(isAccepted$, { defaultValue: undefined });
  // A request that closed while its turn continued was answered, although the response was lost.
  return isAccepted ?? (!findRequest() && (draft.outcome?.status ?? 'complete') === 'complete');
}
