import { Service, inject } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import type { Agent, ComposerDraft, Conversation, ConversationStorage } from 'turnstream';
import { CONVERSATION_POOL } from './conversation-pool';

type DraftOwner = Pick<Conversation, 'state' | 'composerDraft' | 'updateComposerDraft'>;

interface Entry {
  readonly id: string | null;
  readonly draft: ComposerDraft;
  /** Another storage may be another user's. */
  readonly storage: ConversationStorage | undefined;
}

/**
 * Keeps the draft of a conversation that was opened without an id and has no messages. The app
 * cannot reopen that conversation, so the agent's next new conversation takes the draft. A
 * working storage does this itself, and knows if another tab has sent the draft meanwhile.
 */
@Service()
export class NewConversationDrafts {
  readonly #entries = new Map<Agent, Entry>();

  constructor() {
    inject(CONVERSATION_POOL)
      .cleared$.pipe(takeUntilDestroyed())
      .subscribe(() => this.#entries.clear());
  }

  /** Call it before releasing a conversation that was opened without an id. */
  saveDraft(
    agent: Agent,
    storage: ConversationStorage | undefined,
    { state, composerDraft: draft }: DraftOwner,
  ): void {
    const isUnused = !state.messages.length && state.connection !== 'closed';
    const isStored = storage && !state.error;
    if (isUnused && !isStored && (draft.text || draft.files.length)) {
      this.#entries.set(agent, { id: state.id, draft, storage });
    }
  }

  /** Call it after acquiring `chat` with `requestedId`. */
  restoreDraft(
    agent: Agent,
    storage: ConversationStorage | undefined,
    requestedId: string | undefined,
    chat: DraftOwner,
  ): void {
    const entry = this.#entries.get(agent);
    if (!entry || entry.storage !== storage) return;
    if (requestedId === undefined) chat.updateComposerDraft(entry.draft);
    // An app that requests the generated id has the original conversation, with its draft.
    if (requestedId === undefined || requestedId === entry.id) this.#entries.delete(agent);
  }
}
