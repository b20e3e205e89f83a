import type { Draft, Message } from 'turnstream';
import { applyPatch } from './apply-patch';
import type { AgUiExtra } from './extra';
import { invertChanges, splitChange, toPatch, type JsonChange } from './json-changes';

/*
 * Each reply records how it changed the shared state, so that the state can follow the branch.
 * During a run that is one change of the complete document, so that an event costs no comparison.
 */

type StateDraft = Draft<AgUiExtra>;

/** @param getNextState - Returns `undefined` if the event is invalid for `state`. */
export function updateState(draft: StateDraft, getNextState: (state: unknown) => unknown): void {
  const reply = getLatestReply(draft);
  const changes = getStateChanges(reply);
  const openChange = getOpenChange(changes);
  // Reading `draft.extra` protects `before` from in-place edits.
  const before = openChange ? openChange.before : draft.extra.state;
  const after = getNextState(draft.peekExtra('state'));
  if (after === undefined) return draft.setExtra({ stale: true });
  draft.setExtra({ state: after });
  // After an in-place edit the record is current, and updating the reply would copy its parts.
  if (openChange?.after === after) return;
  setChanges(draft, reply, [
    ...(openChange ? changes.slice(0, -1) : changes),
    { path: '', before, after },
  ]);
}

/** Reduces the reply's record to the values that differ, so that it stores no copy of the state. */
export function compactStateChanges(draft: Draft, reply = draft.reply): void {
  const changes = getStateChanges(reply);
  draft.endEdits();
  if (getOpenChange(changes)) setChanges(draft, reply, changes.flatMap(splitChange));
}

/** Undoes the changes of the replies that leave the path, and applies those of the replies that join it. */
export function rebaseExtra<State>(
  extra: AgUiExtra<State>,
  previousPath: readonly Message[],
  path: readonly Message[],
): AgUiExtra<State> {
  const previousChanges = previousPath.flatMap(getStateChanges);
  const changes = path.flatMap(getStateChanges);
  const forkIndex = previousChanges.findIndex((change, index) => change !== changes[index]);
  const start = forkIndex < 0 ? previousChanges.length : forkIndex;
  const patch = [...invertChanges(previousChanges.slice(start)), ...changes.slice(start)]
    .flatMap(splitChange)
    .flatMap(toPatch);
  if (!patch.length) return extra;
  const state = applyPatch(extra.state, patch) as State | undefined;
  // The app has since changed one of these values, and its change is kept.
  return state === undefined ? { ...extra, stale: true } : { ...extra, state };
}

export function getStateChanges(message: Message | undefined): readonly JsonChange[] {
  return (message?.native?.['stateChanges'] as readonly JsonChange[] | undefined) ?? [];
}

/** Returns the change of the complete document, if the record has not been compacted. */
function getOpenChange(changes: readonly JsonChange[]): JsonChange | undefined {
  const change = changes.at(-1);
  return change?.path === '' ? change : undefined;
}

/** A state event can follow the end of its run. */
function getLatestReply({ reply, messages }: Draft): Message | undefined {
  const message = reply ?? messages.at(-1);
  return message?.role === 'assistant' ? message : undefined;
}

/** Without a `reply`, it starts one. */
function setChanges(
  draft: Draft,
  reply: Message | undefined,
  stateChanges: readonly JsonChange[],
): void {
  draft.updateMessage({ native: { ...reply?.native, stateChanges } }, reply?.id);
}
