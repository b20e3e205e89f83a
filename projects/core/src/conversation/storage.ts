import type { Observable } from 'rxjs';
import type { Agent } from '../agent/agent';
import type { ConversationSummary } from '../model/conversation-summary';
import type { Answer } from '../model/request';
import type { Store } from './store/store';

/* The engine knows only these types, so an app without storage bundles no storage code. */

/** Keeps conversations across reloads. Create one with `createIndexedDbStorage()` or `persist()`. */
export interface ConversationStorage {
  /** Removes everything that is stored, and empties the open conversations in every tab. */
  clear(): Promise<void>;

  /** For the engine. */
  attach(host: StorageHost): StorageLink;
  /** For the pool: emits when another tab has called `clear()`. */
  readonly remoteClears$: Observable<unknown>;
  /** For `openConversationList`. */
  getCatalog(agent: Pick<Agent, 'connection'>): ConversationCatalog;
}

/** What a storage knows of one agent's conversations, without their messages. */
export interface ConversationCatalog {
  /** Emits when `entries$` would give another result, also for a change in another tab. */
  readonly changes$: Observable<'updated' | 'cleared'>;
  readonly entries$: Observable<readonly CatalogEntry[]>;
  rename(id: string, title: string): Observable<never>;
  /** @param isListedByServer - Records the deletion, so that the server's entry stays hidden. */
  delete(id: string, isListedByServer: boolean): Observable<never>;
}

/** A conversation that only the server has may have just a `customTitle`, or `isDeleted`. */
export interface CatalogEntry extends Partial<ConversationSummary> {
  readonly id: string;
  readonly customTitle?: string;
  readonly isDeleted?: true;
}

/** Why a session starts. `discard`: the stored conversation has been deleted from elsewhere. */
export type SessionCause = 'open' | 'reset' | 'discard';

/** The conversation's side. */
export interface StorageHost {
  readonly agent: Pick<Agent, 'connection'>;
  readonly store: Store;
  readonly cause: SessionCause;
  /** The commands that another tab forwards. */
  respond(requestId: string, answer: Answer): Promise<boolean>;
  stop(): void;
  /** Replaces this session with an empty one. */
  discard(): void;
}

/** The storage's side. Errors of the underlying store go to `state.error`. */
export interface StorageLink {
  /** Restores what was stored, completes, and from then on saves each change. */
  readonly restored$: Observable<never>;
  /** Completes when the store holds the current state. It fails if another tab has answered first. */
  readonly saved$: Observable<never>;
  /** Answers in the tab that runs the turn, which may be this one. */
  respond(requestId: string, answer: Answer): Promise<boolean>;
  /** Stops the turns of the other tabs, and resolves when they have ended. */
  stopOtherTabs(): Promise<void>;
  /**
   * Saves the current state, and no later one.
   *
   * @param nextCause - Why the next session starts. Missing when the conversation closes.
   */
  detach(nextCause?: SessionCause): void;
}
