import {
  EMPTY,
  catchError,
  defer,
  first,
  firstValueFrom,
  fromEvent,
  of,
  takeUntil,
  type Observable,
} from 'rxjs';
import { StreamError, createAbortedError, toStreamError } from '../errors/stream-error';
import { endMessage } from '../model/end-message';
import type { FilePart, Message, Part } from '../model/message';
import { isOpen } from '../model/messages';
import { fromDataUrl } from '../util/base64';
import { createId } from '../util/create-id';
import { omit } from '../util/omit';
import { assertCapability } from './assert-capability';
import type { MessageHistory, SendOptions, Turn } from './conversation';
import { callAgent, dispatchAction, dispatchEvents, runTask } from './drivers/driver-context';
import { resolveSendOptions } from './send-options';
import type { Session } from './session';
import type { Submission } from './store/actions';
import { selectUnfinishedTurn, selectUnfinishedTurns } from './store/selectors';
import type { Store } from './store/store';
import { findTurnByMessage } from './store/turn-records';
import { createEdit, createRegeneration, createRetry, createSend, toMessages } from './submissions';
import { createRejectedTurn, observeTurn } from './turn-handle';

/* Each command checks its arguments against the state, and dispatches one action. */

export function send(session: Session, input: unknown, options?: SendOptions): Turn {
  const { store } = session;
  const { whenBusy } = session.options;
  return submit(session, 'send', options, (turnOptions) => {
    const submission = createSend(store.state, input, {
      ...resolveSendOptions(session.options),
      ...turnOptions,
    });
    if (whenBusy === 'reject') assertIdle(store, 'send');
    if (whenBusy === 'interrupt' && store.getSnapshot().busy) void stop(session);
    return submission;
  });
}

export function edit(
  session: Session,
  messageId: string,
  input: unknown,
  options?: SendOptions,
): Turn {
  const { store } = session;
  return submit(session, 'edit', options, (turnOptions) => {
    assertRewritable(store, 'edit');
    const message = getUserMessage(store, 'edit', messageId);
    return createEdit(store.state, message, input, {
      ...resolveSendOptions(session.options, message.sendOptions),
      idempotencyKey: undefined,
      ...turnOptions,
    });
  });
}

export function regenerate(session: Session, messageId?: string, options?: SendOptions): Turn {
  const { store } = session;
  return submit(session, 'regenerate', options, (turnOptions) => {
    assertRewritable(store, 'regenerate');
    const message = getUserMessage(store, 'regenerate', messageId);
    return createRegeneration(
      store.state,
      message,
      {
        ...resolveSendOptions(session.options, message.sendOptions),
        idempotencyKey: createId(),
        ...turnOptions,
      },
      messageId,
    );
  });
}

export function retry({ store, options }: Session, messageId?: string): Turn | undefined {
  const { state } = store;
  if (state.phase === 'closed') return undefined;
  let submissions: Submission[];
  try {
    const message = messageId === undefined ? undefined : getUserMessage(store, 'retry', messageId);
    const turns = message
      ? [selectUnfinishedTurn(state, message) ?? []].flat()
      : selectUnfinishedTurns(state);
    submissions = turns.flatMap(
      (turn) => createRetry(state, turn, (previous) => resolveSendOptions(options, previous)) ?? [],
    );
  } catch (cause) {
    return createRejectedTurn(cause);
  }
  const handle = submissions[0] && observeTurn(store, submissions[0].turn.id);
  if (handle) store.dispatch({ type: 'turnsSubmitted', submissions });
  else if (state.draft.connection === 'error') store.dispatch({ type: 'refreshRequested' });
  return handle;
}

export async function stop(session: Session): Promise<void> {
  await Promise.all([session.storage?.stopOtherTabs(), stopOwnTurns(session)]);
}

/** @param abortedTurnId - Stops only this turn, for its `signal`. */
export async function stopOwnTurns({ store }: Session, abortedTurnId?: string): Promise<void> {
  const { state } = store;
  if (state.phase === 'closed') return;
  const turns = state.draft.pendingTurns.filter(({ id }) => id === (abortedTurnId ?? id));
  const request = state.driver.selectStopRequest(state, turns, abortedTurnId !== undefined);
  const isFinished = firstValueFrom(
    store.actions$.pipe(
      first((action) => action.type === 'stopFinished' && action.stop === request),
    ),
  );
  store.dispatch({ type: 'stopRequested', stop: request });
  await isFinished;
}

export function selectBranch({ store }: Session, messageId: string, index: number): void {
  assertRewritable(store, 'selectBranch');
  const { id, branch: { count } = { count: 1 } } = getMessage(store, 'selectBranch', messageId);
  if (!Number.isInteger(index) || index < 0 || index >= count) {
    throw new StreamError(
      'invalid_request',
      `selectBranch(): index must be from 0 to ${count - 1} for message "${messageId}", not ${index}.`,
    );
  }
  store.dispatch({ type: 'branchSelected', messageId: id, index });
}

export function removeMessage({ store }: Session, messageId: string): void {
  const { id, undelivered, status, branch } = getMessage(store, 'removeMessage', messageId);
  const turn = findTurnByMessage(store.state, id);
  const isInFlight =
    turn?.status === 'running' ||
    (turn?.status === 'remote' && status === 'sending') ||
    (status === 'queued' && store.state.driver.queuesOnServer && turn?.delivery !== 'no');
  if (!undelivered || isInFlight) {
    throw new StreamError(
      'conflict',
      `removeMessage(): message "${id}" has been sent to the agent.`,
    );
  }
  // Removing a branch selects another.
  if (branch) assertIdle(store, 'removeMessage');
  store.dispatch({ type: 'messageRemoved', messageId: id });
}

export function setMessages({ store }: Session, history: MessageHistory): void {
  assertClientHistory(store, 'setMessages');
  assertIdle(store, 'setMessages');
  store.dispatch({ type: 'messagesSet', messages: toMessages(history, 'setMessages()') });
}

export function appendMessages({ store }: Session, history: MessageHistory, extra?: object): void {
  assertClientHistory(store, 'appendMessages');
  // No turn would ever end a message or a call that is still open.
  const messages = toMessages(history, 'appendMessages()').map((message) =>
    message.status === 'streaming' || message.parts.some(isOpen)
      ? endMessage(message, 'stopped')
      : message,
  );
  store.dispatch({ type: 'messagesAppended', messages, extra });
}

export function loadFile(session: Session, file: FilePart): Observable<Blob> {
  const { agent, store } = session;
  const { contents, draft } = store.state;
  return defer(() => {
    if (file.url?.startsWith('data:')) return of(fromDataUrl(file.url, file.mediaType));
    // The files of an unsent message are still as they were given to `send`.
    for (const [messageId, { input }] of contents) {
      const message = draft.message(messageId);
      if (!message?.undelivered) continue;
      const fileParts: readonly Part[] = message.parts.filter(({ type }) => type === 'file');
      const blob = input.files[fileParts.indexOf(file)];
      if (blob) return of(blob);
    }
    return callAgent(session, (http) => {
      const blob$ = agent.definition.loadFile?.(file, store.getSnapshot(), http);
      assertCapability(blob$, 'loadFile(): this agent serves no attachments.');
      return blob$;
    });
  });
}

export async function loadOlder(session: Session): Promise<void> {
  const { agent, store } = session;
  const loaded$ = callAgent(
    session,
    (http) => agent.definition.loadOlder?.(store.getSnapshot(), http) ?? EMPTY,
  ).pipe(
    dispatchEvents(session, 'call'),
    takeUntil(store.disposed$),
    catchError((error: unknown) => {
      if (toStreamError(error).code !== 'conflict') throw error;
      return dispatchAction(session, { type: 'refreshRequested' });
    }),
  );
  await firstValueFrom(runTask(session, loaded$), { defaultValue: undefined });
}

/** Whatever prevents a turn from starting rejects that turn, and leaves the state unchanged. */
function submit(
  session: Session,
  method: string,
  options: SendOptions = {},
  createSubmission: (turnOptions: SendOptions) => Submission,
): Turn {
  const { store } = session;
  const { signal } = options;
  try {
    assertOpen(store, method);
    if (signal?.aborted) throw createAbortedError(signal.reason);
    const submission = createSubmission(omit(options, 'signal'));
    // Under `interrupt`, a listener to the stop may have closed it.
    assertOpen(store, method);
    const turnId = submission.turn.id;
    const turn = observeTurn(store, turnId);
    if (signal) {
      fromEvent(signal, 'abort')
        .pipe(takeUntil(turn.reply$.pipe(catchError(() => of(true)))))
        .subscribe(() => void stopOwnTurns(session, turnId));
    }
    store.dispatch({ type: 'turnsSubmitted', submissions: [submission] });
    return turn;
  } catch (cause) {
    return createRejectedTurn(cause);
  }
}

function assertOpen(store: Store, method: string): void {
  if (store.state.phase !== 'closed') return;
  throw new StreamError(
    'invalid_request',
    `${method}(): the conversation is closed. Open it again.`,
  );
}

function assertIdle(store: Store, method: string): void {
  if (!store.getSnapshot().busy) return;
  throw new StreamError('busy', `${method}(): a turn is running. Wait for it, or call stop().`);
}

function assertRewritable(store: Store, method: string): void {
  assertOpen(store, method);
  assertCapability(
    store.getSnapshot().capabilities.rewrite,
    `${method}() needs capabilities.rewrite, which this agent lacks.`,
  );
  assertIdle(store, method);
}

/** The next run or load would undo a local change to a server history. */
function assertClientHistory(store: Store, method: string): void {
  assertOpen(store, method);
  assertCapability(
    store.state.definition.history === 'client',
    `${method}() needs an agent with history: 'client'.`,
  );
}

function getMessage(store: Store, method: string, messageId: string | undefined): Message {
  const { id, messages } = store.getSnapshot();
  const message = messages.findLast((item) => messageId === undefined || item.id === messageId);
  if (message) return message;
  const subject = messageId === undefined ? 'no message' : `no message with the id "${messageId}"`;
  throw new StreamError('not_found', `${method}(): conversation "${id}" has ${subject}.`);
}

/** The user message that this message is or answers. Default: the last. */
function getUserMessage(store: Store, method: string, messageId: string | undefined): Message {
  const { messages } = store.getSnapshot();
  const message = getMessage(store, method, messageId);
  const userMessage = messages
    .slice(0, messages.lastIndexOf(message) + 1)
    .findLast(({ role }) => role === 'user');
  if (userMessage) return userMessage;
  throw new StreamError(
    'not_found',
    `${method}(): no user message precedes message "${message.id}".`,
  );
}
