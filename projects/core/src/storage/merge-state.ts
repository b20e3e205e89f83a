import { getToolCalls, isWaiting, textOf } from '../model/messages';
import { isJsonEqual } from '../util/json';
import { toChange, type Change, type Replica, type StoredNode, type StoredState } from './replica';

/* Merges a state into a stored conversation that it was not derived from. */

/** The change that adds the messages which `replica` lacks, or has only unfinished. */
export function selectMissing(state: StoredState, replica: Replica): Change {
  const nodes = state.nodes.flatMap((node) => {
    const known = replica.nodes.get(node.message.id);
    if (!known) return { ...node, sequence: replica.lastSequence + node.sequence };
    const isNewer = known.message.status !== 'complete' && node.message.status === 'complete';
    return isNewer ? { ...known, message: node.message } : [];
  });
  if (!replica.nodes.size) return toChange({ ...state, nodes });
  const messages = nodes.map(({ message }) => message);
  const calls = getToolCalls(messages);
  const isWaitingByCallId = new Map(calls.map((call) => [call.id, isWaiting(call)]));
  const turns = state.turns.filter(({ messageId }) => messages.some(({ id }) => id === messageId));
  // A request is open or closed as the imported copy of its call says.
  const requests = [...replica.requests.values(), ...state.requests].flatMap((request) => {
    const isOpen = isWaitingByCallId.get(('toolCallId' in request && request.toolCallId) || '');
    return isOpen === undefined ? [] : [[request.id, isOpen ? request : null] as const];
  });
  return { ...toChange({ nodes, turns, requests: [] }), requests };
}

/**
 * Omits the messages that `replica` has under another id. A starting or loaded history without ids
 * gets new ones on each page.
 *
 * @param startTime - A message that was created since then is new, whatever its text.
 */
export function omitCopies(state: StoredState, replica: Replica, startTime: number): StoredState {
  const getContentKey = ({ parentId, message }: StoredNode): string =>
    `${parentId ?? ''}:${message.role}:${textOf(message)}`;
  const idsByContent = new Map([...replica.nodes].map(([id, node]) => [getContentKey(node), id]));
  const storedIds = new Map<unknown, string>();
  const nodes = state.nodes.flatMap((original) => {
    const { id, createdAt = 0 } = original.message;
    const parentId = storedIds.get(original.parentId);
    const node = parentId ? { ...original, parentId } : original;
    const mayBeCopy = createdAt < startTime && !replica.nodes.has(id);
    const storedId = mayBeCopy && idsByContent.get(getContentKey(node));
    if (!storedId) return node;
    storedIds.set(id, storedId);
    return [];
  });
  return { ...state, nodes };
}

/** A field that still has its `initial` value in `current` keeps its `stored` value. */
export function mergeExtra(
  stored: object | undefined,
  current: object | undefined,
  initial: object = {},
): object | undefined {
  if (!stored || !current) return current;
  const changedFields = Object.entries(current).filter(
    ([name, value]) => !isJsonEqual(value, (initial as Record<string, unknown>)[name]),
  );
  return changedFields.length ? { ...stored, ...Object.fromEntries(changedFields) } : undefined;
}
