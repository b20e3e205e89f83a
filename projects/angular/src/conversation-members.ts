import { NgZone, inject, untracked } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { EMPTY, catchError } from 'rxjs';
import type { AgentEvent, ConversationState } from 'turnstream';
import type { ConversationBinding } from './conversation-binding';
import type { ConversationMethods, ConversationProps } from './conversation-store';
import { MessageRefList } from './message-ref-list';

/**
 * Starts `binding`, and creates the members that are derived from it. Needs an injection context.
 *
 * @param setState - Writes each published state to the store's signals.
 */
export function createConversationProps<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
>(
  binding: ConversationBinding<Event, Extra, Options, Native>,
  setState: (state: ConversationState<Extra>) => void,
): ConversationProps<Event> {
  const messageRefs = new MessageRefList();
  inject(NgZone).runOutsideAngular(() =>
    binding.state$.subscribe((state) =>
      untracked(() => {
        messageRefs.update(state.messages);
        setState(state);
      }),
    ),
  );
  binding.start();
  return {
    thread: messageRefs.refs.asReadonly(),
    // A tool source's error is reported by the turn that uses the source.
    tools: toSignal(
      binding.selectStream(({ tools$ }) => tools$.pipe(catchError(() => EMPTY))),
      { initialValue: [] },
    ),
    composerDraft: toSignal(binding.composerDraft$, { requireSync: true }),
    events$: binding.selectStream(({ events$ }) => events$),
    turns$: binding.selectStream(({ turns$ }) => turns$),
  };
}

/** Creates the commands, each of which applies to the conversation that is current at its call. */
export function createConversationMethods<
  Event extends AgentEvent,
  Extra extends object,
  Options extends object,
  Native,
>(
  binding: ConversationBinding<Event, Extra, Options, Native>,
): ConversationMethods<Event, Extra, Options, Native> {
  return {
    send: (input, sendOptions) => binding.activateConversation().send(input, sendOptions),
    retry: (messageId) => binding.activateConversation().retry(messageId),
    selectBranch: (messageId, index) =>
      binding.activateConversation().selectBranch(messageId, index),
    removeMessage: (messageId) => binding.activateConversation().removeMessage(messageId),
    setMessages: (messages) => binding.activateConversation().setMessages(messages),
    appendMessages: (messages, extra) =>
      binding.activateConversation().appendMessages(messages, extra),
    updateComposerDraft: (patch) => binding.getConversation().updateComposerDraft(patch),
    respond: (requestId, answer) => binding.activateConversation().respond(requestId, answer),
    regenerate: (messageId, sendOptions) =>
      binding.activateConversation().regenerate(messageId, sendOptions),
    edit: (messageId, input, sendOptions) =>
      binding.activateConversation().edit(messageId, input, sendOptions),
    reset: () => binding.activateConversation().reset(),
    refresh: () => binding.activateConversation().refresh(),
    loadOlder: () => binding.activateConversation().loadOlder(),
    loadFile: (file) => binding.getConversation().loadFile(file),
    stop: () => binding.stop(),
    close: () => binding.close(),
    connect: (events$) => binding.connect(events$),
  };
}
