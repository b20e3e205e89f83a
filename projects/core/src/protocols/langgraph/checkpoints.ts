import { concatMap, forkJoin, map, of, type Observable } from 'rxjs';
import { StreamError, type Http, type Message } from 'turnstream';
import { getState, readHistory } from './calls';
import { getMessages, isAiMessage, type LangGraphThreadState } from './wire';

type States = readonly LangGraphThreadState[];

/** Small, because each checkpoint has all the messages. */
const SEARCH_QUERY = { limit: 30 };
const TREE_QUERY = { limit: 1000, select: ['checkpoint', 'parent_checkpoint'] };

export function getCheckpointId(state: LangGraphThreadState | undefined): string | undefined {
  return state?.checkpoint?.checkpoint_id ?? undefined;
}

export function getParentId(state: LangGraphThreadState | undefined): string | undefined {
  return state?.parent_checkpoint?.checkpoint_id ?? undefined;
}

/** Emits the last state of each branch, oldest branch first. One of them is `head`. */
export function loadBranches(
  http: Http,
  threadId: string,
  head: LangGraphThreadState,
): Observable<States> {
  const headId = getCheckpointId(head);
  return readHistory(http, threadId, TREE_QUERY).pipe(
    concatMap((states) => {
      // A run may have added checkpoints since `head` was read.
      const start = states.findIndex((state) => getCheckpointId(state) === headId);
      if (start < 0) return of([head]);
      const tipIds: (string | undefined)[] = [];
      for (const state of states.slice(start).reverse()) {
        const index = tipIds.indexOf(getParentId(state));
        tipIds[index < 0 ? tipIds.length : index] = getCheckpointId(state);
      }
      return forkJoin(
        tipIds.map((id) => (id === headId ? of(head) : getState(http, threadId, id))),
      );
    }),
  );
}

/** Emits the checkpoint at which the message with `messageId` entered the thread. */
export function findFirstCheckpoint(
  http: Http,
  threadId: string,
  messageId: string,
): Observable<LangGraphThreadState> {
  const findOldest = (states: States): LangGraphThreadState | undefined =>
    states.findLast((state) => getMessages(state).some(({ id }) => id === messageId));
  const hasParent = (states: States): boolean => {
    const parentId = getParentId(findOldest(states));
    return !!parentId && states.some((state) => getCheckpointId(state) === parentId);
  };
  return readHistory(http, threadId, SEARCH_QUERY, hasParent).pipe(
    map((states) => {
      const state = findOldest(states);
      if (state) return state;
      const message = `Thread "${threadId}" has no checkpoint with the message "${messageId}" to fork at.`;
      throw new StreamError('conflict', message);
    }),
  );
}

/** Emits the last state of the branch that has `messages`. `isHead`: it is the thread's state. */
export function findBranchTip(
  http: Http,
  threadId: string,
  messages: readonly Message[],
): Observable<{ readonly tip: LangGraphThreadState; readonly isHead: boolean }> {
  const index = messages.findLastIndex(({ role }) => role === 'user');
  const [userMessage, reply] = index < 0 ? [] : messages.slice(index);
  const isOnBranch = (state: LangGraphThreadState): boolean => {
    const stored = getMessages(state);
    const start = stored.findIndex(({ id }) => id === userMessage?.id);
    if (start < 0) return false;
    const next = stored.slice(start + 1).find((item) => item.type === 'human' || isAiMessage(item));
    if (reply && next?.id === (reply.serverId ?? reply.id)) return true;
    // An unfinished reply is not stored, or the server has finished it without this client.
    return reply?.status !== 'complete' && (!reply?.branch || !next || next.type === 'human');
  };
  if (!userMessage) return of({ tip: {}, isHead: true });
  return getState(http, threadId).pipe(
    concatMap((head) => {
      const states$ =
        isOnBranch(head) || !getCheckpointId(head)
          ? of([])
          : readHistory(http, threadId, SEARCH_QUERY, (states) => states.some(isOnBranch));
      return states$.pipe(
        map((states) => states.find(isOnBranch) ?? head),
        map((tip) => ({ tip, isHead: tip === head })),
      );
    }),
  );
}
