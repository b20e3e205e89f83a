import { DestroyRef, InjectionToken, inject } from '@angular/core';
import { ConversationPool } from 'turnstream/internal';
import { TURNSTREAM_CONFIG } from './config';
import { pruneAnswers } from './prune-answers';
import { StateTransfer } from './state-transfer';

/** The app's one pool of conversations. */
export const CONVERSATION_POOL = new InjectionToken<ConversationPool>('turnstream pool', {
  factory() {
    const { maxIdle, storage } = inject(TURNSTREAM_CONFIG);
    const stateTransfer = inject(StateTransfer);
    const pool = new ConversationPool({
      maxIdle,
      storage,
      open(agent, options) {
        const chat = stateTransfer.openConversation(agent, options);
        pruneAnswers(chat);
        return chat;
      },
    });
    pool.cleared$.subscribe(() => stateTransfer.clear());
    inject(DestroyRef).onDestroy(() => pool.destroy());
    return pool;
  },
});
