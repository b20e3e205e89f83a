import { EMPTY, takeUntil } from 'rxjs';
import { initialState } from '../agent/initial-state';
import type { ConversationState } from '../model/conversation-state';
import { createId } from '../util/create-id';
import { assertCapability } from './assert-capability';
import type { ConversationOptions } from './conversation';
import type { DriverContext } from './drivers/driver-context';
import { requestDriver } from './drivers/request/request-driver';
import { sendAnswer } from './drivers/send-answer';
import { subscriptionDriver } from './drivers/subscription/subscription-driver';
import type { SessionCause, StorageLink } from './storage';
import { createEngineState, type AnyAgent } from './store/engine-state';
import { importHistory } from './store/reduce-history';
import { Store } from './store/store';
import { toMessages } from './submissions';

/** A conversation between two resets. Each has its own store, which late events cannot leave. */
export interface Session extends DriverContext {
  readonly storage: StorageLink | undefined;
}

/** @param commands - What the storage may do to the conversation. */
export function startSession(
  agent: AnyAgent,
  options: ConversationOptions,
  cause: SessionCause,
  commands: { readonly stop: (session: Session) => void; readonly discard: () => void },
): Session {
  const { definition } = agent;
  const driver = definition.follow ? subscriptionDriver : requestDriver;
  const { id, state, loadMessages, recheckAbsent } = options;
  assertCapability(
    !loadMessages || definition.history === 'client',
    "The loadMessages option needs an agent with history: 'client'.",
  );
  const store = new Store(
    createEngineState(definition, driver, createInitialState(agent, options), options),
  );
  const storage: StorageLink | undefined = options.storage?.attach({
    agent,
    store,
    cause,
    respond: (requestId, answer) => sendAnswer(session, requestId, answer),
    stop: () => commands.stop(session),
    discard: commands.discard,
  });
  const session: Session = { agent, options, store, storage, saved$: storage?.saved$ ?? EMPTY };

  driver.run(session).pipe(takeUntil(store.disposed$)).subscribe();

  const isNew = cause !== 'open' || (id === undefined && !state);
  const isAbsent = (state ? state.connection === 'absent' : isNew) && !recheckAbsent;
  (storage?.restored$ ?? EMPTY).subscribe({
    complete: () => store.dispatch({ type: 'opened', hasState: !!state, isNew, isAbsent }),
  });
  if (store.state.phase === 'restoring' && !isNew) store.dispatch({ type: 'restoreStarted' });
  return session;
}

function createInitialState(
  agent: AnyAgent,
  { id, state, messages = [] }: ConversationOptions,
): ConversationState {
  if (state) {
    return { ...state, ...importHistory(state.messages, state.turnRecords), connection: 'idle' };
  }
  return {
    ...initialState(agent),
    ...importHistory(toMessages(messages, 'messages')),
    id: id ?? (agent.definition.serverNamesConversations ? null : createId()),
  };
}
