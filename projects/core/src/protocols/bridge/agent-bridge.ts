import { firstValueFrom, map, type Observable } from 'rxjs';
import {
  isStreamError,
  openConversation,
  toolbox,
  type Agent,
  type AgentEvent,
  type Conversation,
  type ToolDescription,
  type ToolboxOptions,
  type Tools,
} from 'turnstream';
import type { BridgeState } from './bridge-state';
import { toBridgeState } from './to-bridge-state';

/** Options of {@link createAgentBridge}. */
export interface AgentBridgeOptions<
  Event extends AgentEvent = AgentEvent,
  Extra extends object = object,
  Options extends object = object,
  Native = never,
> extends ToolboxOptions {
  /** `createWebMCPSource()`, an array of tools, or any other source that `toolbox()` accepts. */
  readonly source: Tools;
  /** Usually `openAICompatible()`. */
  readonly model: Agent<Event, Extra, Options, Native>;
}

/** A headless assistant for one page. Its functions do not use `this`, so they need no binding. */
export interface AgentBridge<Chat = Conversation> {
  /** Emits the current state and each later state. Completes on `dispose()`. */
  readonly state$: Observable<BridgeState>;
  /** Returns the current state. Its identity is stable until the state changes. */
  readonly getState: () => BridgeState;
  /** Calls `listener` immediately and after each change. Returns an unsubscribe function. */
  readonly subscribe: (listener: (state: BridgeState) => void) => () => void;
  /**
   * Resolves when the turn ends, with any failure in `error`. Rejects with `busy` during a turn.
   */
  readonly send: (text: string) => Promise<void>;
  /** Reloads the tool list, as each round does automatically. Rejects with `tools_unavailable`. */
  readonly refreshTools: () => Promise<readonly ToolDescription[]>;
  /** Answers the open confirmation. Any other id is ignored. */
  readonly confirm: (id: string, approved: boolean) => void;
  /** Declines the open confirmation and continues the turn. If none is open, stops the turn. */
  readonly cancel: () => void;
  /** Stops the turn and resets the state. */
  readonly clear: () => void;
  /** Stops the turn and ends every subscription. */
  readonly dispose: () => void;
  /** The underlying conversation, for `retry()`, native events and message statuses. */
  readonly conversation: Chat;
}

/**
 * Lets a model call client-side tools, with user confirmation. All state is in memory only.
 *
 * @example
 * const bridge = createAgentBridge({
 *   source: createWebMCPSource(),
 *   model: openAICompatible({ endpoint: '/api/chat' }),
 * });
 * bridge.subscribe(render);
 * await bridge.send('Archive the finished projects');
 */
export function createAgentBridge<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
>({
  source,
  model,
  ...toolboxOptions
}: AgentBridgeOptions<Event, Extra, Options, Native>): AgentBridge<
  Conversation<Event, Extra, Options, Native>
> {
  const tools = toolbox(source, toolboxOptions);
  const conversation = openConversation(model, { tools, whenBusy: 'reject' });
  const state$ = conversation.state$.pipe(map(toBridgeState));
  const getState = (): BridgeState => toBridgeState(conversation.state);
  const confirm = (id: string, approved: boolean): void =>
    void conversation.respond(id, { approved });

  return {
    conversation,
    state$,
    getState,
    confirm,
    subscribe(listener) {
      const subscription = state$.subscribe(listener);
      return () => subscription.unsubscribe();
    },
    async send(text) {
      await conversation.send(text).catch((error: unknown) => {
        // `partial` is set only if the turn started, in which case the error is already in the
        // state.
        if (!(isStreamError(error) && error.partial)) throw error;
      });
    },
    refreshTools: () => firstValueFrom(tools.list()),
    cancel() {
      const { confirmation } = getState();
      if (confirmation) confirm(confirmation.id, false);
      else void conversation.stop();
    },
    clear: () => conversation.reset(),
    dispose: () => conversation.close(),
  };
}
