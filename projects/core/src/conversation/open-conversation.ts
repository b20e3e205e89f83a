import {
  BehaviorSubject,
  distinctUntilChanged,
  map,
  mergeAll,
  mergeMap,
  of,
  startWith,
  type Observable,
} from 'rxjs';
import type { Agent, AgentEvent } from '../agent/agent';
import type { TypeMap } from '../model/type-map';
import { emitPerBurst } from '../operators/emit-per-burst';
import { compact } from '../util/omit';
import {
  appendMessages,
  edit,
  loadFile,
  loadOlder,
  regenerate,
  removeMessage,
  retry,
  selectBranch,
  send,
  setMessages,
  stop,
  stopOwnTurns,
} from './commands';
import type {
  Conversation,
  ConversationOptions,
  TypedConversation,
  TypesOption,
} from './conversation';
import { sendAnswer } from './drivers/send-answer';
import { startSession, type Session } from './session';
import type { SessionCause } from './storage';
import type { AnyAgent } from './store/engine-state';
import type { Store } from './store/store';

/**
 * Opens a hot, shared conversation with an agent. It loads or follows at once where the server
 * holds the history, so `close()` it when you are done.
 *
 * @example
 * const chat = openConversation(agent, { id: 'ticket-42' });
 * chat.state$.subscribe(render);
 * const reply = await chat.send('Weather in Paris?');
 */
export function openConversation<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
  Types extends TypeMap = never,
>(
  agent: Agent<Event, Extra, Options, Native>,
  options: ConversationOptions<NoInfer<Extra>, NoInfer<Event>, NoInfer<Options>> &
    TypesOption<Types> = {},
): TypedConversation<Types, Conversation<Event, Extra, Options, Native>> {
  // Every event, option and `extra` that the engine passes on has come from this agent.
  return createConversation(agent, options as ConversationOptions) as TypedConversation<
    Types,
    Conversation<Event, Extra, Options, Native>
  >;
}

function createConversation(
  agent: AnyAgent,
  options: ConversationOptions,
): Conversation<AgentEvent, object, object, unknown> {
  const { definition } = agent;
  const storageCommands = {
    stop: (target: Session) => void stopOwnTurns(target),
    discard: () => replaceSession('discard'),
  };
  let session = startSession(agent, options, 'open', storageCommands);
  let olderPageLoad: Promise<void> | undefined;
  const sessions$ = new BehaviorSubject(session);
  /** A store's streams complete when it closes, after the results of the turns that this stops. */
  const mergeSessions = <T>(select: (store: Store) => Observable<T>): Observable<T> =>
    sessions$.pipe(mergeMap(({ store }) => select(store)));
  const changes$ = sessions$.pipe(
    map(({ store }): Observable<boolean> => store.changes$),
    // Before the merge, where it costs nothing per token.
    startWith(of(true)),
    mergeAll(),
  );

  function replaceSession(cause: SessionCause): void {
    const previous = session;
    if (isClosed(previous)) return;
    const { id, busy } = previous.store.getSnapshot();
    const nextId = definition.history === 'client' ? (id ?? undefined) : undefined;
    const nextOptions = { ...options, id: nextId, state: undefined, messages: undefined };
    previous.storage?.detach(cause);
    // The new session comes first, so that a listener's send during the stop goes to it.
    session = startSession(agent, nextOptions, cause, storageCommands);
    sessions$.next(session);
    const { turnsOutlastSession } = previous.store.state.driver;
    if (busy && (cause === 'reset' || !turnsOutlastSession)) void stopOwnTurns(previous);
    previous.store.dispatch({ type: 'closed' });
  }

  return {
    get state() {
      return session.store.getSnapshot();
    },
    state$: changes$.pipe(emitPerBurst(() => session.store.getSnapshot(), Boolean)),
    get composerDraft() {
      return session.store.state.composerDraft;
    },
    composerDraft$: changes$.pipe(
      map(() => session.store.state.composerDraft),
      distinctUntilChanged(),
    ),
    events$: mergeSessions(({ events$ }) => events$),
    turns$: mergeSessions(({ results$ }) => results$).pipe(
      map(({ status, reply: { text, finishReason }, error, metrics }) =>
        compact({
          status,
          text,
          finishReason,
          durationMs: 0,
          reconnectCount: 0,
          ...metrics,
          error: status === 'stopped' ? undefined : error,
        }),
      ),
    ),
    tools$: options.tools?.tools$ ?? of([]),

    send: (input, sendOptions) => send(session, input, sendOptions),
    edit: (messageId, input, sendOptions) => edit(session, messageId, input, sendOptions),
    regenerate: (messageId, sendOptions) => regenerate(session, messageId, sendOptions),
    retry: (messageId) => retry(session, messageId),
    stop: () => stop(session),
    respond: (requestId, answer) =>
      session.storage?.respond(requestId, answer) ?? sendAnswer(session, requestId, answer),
    updateComposerDraft: (patch) => session.store.dispatch({ type: 'composerDraftUpdated', patch }),
    selectBranch: (messageId, index) => selectBranch(session, messageId, index),
    removeMessage: (messageId) => removeMessage(session, messageId),
    setMessages: (messages) => setMessages(session, messages),
    appendMessages: (messages, extra) => appendMessages(session, messages, extra),
    refresh: () => session.store.dispatch({ type: 'refreshRequested' }),
    suspend: () => session.store.dispatch({ type: 'suspended' }),
    resume: () => session.store.dispatch({ type: 'resumed' }),

    loadOlder() {
      if (!session.store.getSnapshot().hasOlder || isClosed(session)) return Promise.resolve();
      return (olderPageLoad ??= loadOlder(session).finally(() => (olderPageLoad = undefined)));
    },

    loadFile: (file) => loadFile(session, file),
    reset: () => replaceSession('reset'),

    close() {
      // First, so that an open request is still open when the conversation is restored.
      session.storage?.detach();
      session.store.dispatch({ type: 'closed' });
      sessions$.complete();
    },
  };
}

function isClosed({ store }: Session): boolean {
  return store.state.phase === 'closed';
}
