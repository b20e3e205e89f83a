import type { Part, ToolPart } from 'turnstream';
import { compact } from 'turnstream/internal';
import { getCallNative } from './native';

/*
 * The protocol has no field for edited arguments, and a route with its own history takes only the
 * decision from a request. So an edit is sent as a denial of the model's call, and a second,
 * approved call with ids that no route has stored. Such a route then runs neither.
 */

/** Nine letters and digits is the only form of a call id that every provider accepts. */
const MIN_EDIT_ID = 36 ** 8;

/** Returns the second call's id, if the user has edited the route's approval of `call`. */
export function getEditId(call: ToolPart): string | undefined {
  const { id } = call.approval ?? {};
  // The toolbox's approvals are not sent, so its edits replace the arguments.
  if (!id || id !== getCallNative(call).approval?.id || !('originalInput' in call)) {
    return undefined;
  }
  let hash = 0;
  for (const character of id) hash = (hash * 131 + character.charCodeAt(0)) % MIN_EDIT_ID;
  return (MIN_EDIT_ID + hash).toString(36);
}

/** Returns the calls that represent `call` in a request. */
export function splitEditedCall(call: ToolPart): ToolPart[] {
  const id = getEditId(call);
  const { approval, originalInput, inputText, native } = call;
  if (!id || !approval) return [call];
  const reason = `The user changed the arguments to ${inputText}`;
  return [
    { ...call, input: originalInput, approval: { ...approval, approved: false, reason } },
    { ...call, id, approval: { ...approval, id }, native: { ...native, approval: { id } } },
  ];
}

/** Reverses `splitEditedCall`. Returns `undefined` unless `call` is the edit of `original`. */
export function joinEditedCall(original: Part | undefined, call: ToolPart): ToolPart | undefined {
  if (original?.type !== 'tool' || !original.approval || !call.approval) return undefined;
  const { approval, state } = getCallNative(original);
  const editedCall: ToolPart = {
    ...call,
    id: original.id,
    inputText: JSON.stringify(call.input),
    originalInput: original.input,
    approval: { ...call.approval, id: original.approval.id },
    native: { ...call.native, approval, ...compact({ state }) },
  };
  return getEditId(editedCall) === call.id ? editedCall : undefined;
}
