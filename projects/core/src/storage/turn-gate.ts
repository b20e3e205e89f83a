import type { EngineState } from '../conversation/store/engine-state';
import type { ReadResult } from './backend';
import type { EntryContext } from './entry-context';
import { createUnreadHistoryError, isPermanentError } from './storage-error';

/**
 * Blocks turns while the history that they need is unreadable. The first turn fails, and the next
 * attempt is sent, because the storage may never recover.
 */
export class TurnGate {
  /** Why the first read has returned nothing, if a later read or a reload may succeed. */
  #readError: unknown;
  #hasFailedTurn = false;
  readonly #entry: EntryContext;

  constructor(entry: EntryContext) {
    this.#entry = entry;
  }

  setReadResult({ state, error, isReadOnly }: ReadResult): void {
    this.#readError = isReadOnly && !state && !isPermanentError(error) ? error : undefined;
  }

  mayBlock(): boolean {
    return !!this.#readError;
  }

  /** Call it from the reducer, when the conversation opens. */
  blockTurns(state: EngineState): void {
    if (this.#isHistoryUnread()) state.hasTurnLock = false;
  }

  /** Call it when another read has failed. */
  resolveBlockedTurn(): void {
    const { store } = this.#entry;
    const [turn] = store.state.draft.pendingTurns;
    if (!turn || store.state.hasTurnLock) return;
    if (this.#hasFailedTurn || !this.#isHistoryUnread()) {
      return store.dispatch({ type: 'lockAcquired', deadOwnerId: undefined });
    }
    this.#hasFailedTurn = true;
    const error = createUnreadHistoryError(this.#readError);
    store.dispatch({ type: 'turnFailed', turnId: turn.id, error, isUndelivered: true });
  }

  #isHistoryUnread(): boolean {
    const { definition, hasMessageLoader, isHistoryReplaced } = this.#entry.store.state;
    const needsEntry =
      definition.history === 'client'
        ? !hasMessageLoader && !isHistoryReplaced
        : !!definition.selectStoredExtra;
    return this.mayBlock() && needsEntry && !this.#entry.isIdGenerated();
  }
}
