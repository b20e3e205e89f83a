import {
  AsyncSubject,
  EMPTY,
  NEVER,
  asapScheduler,
  auditTime,
  concat,
  concatMap,
  defer,
  exhaustMap,
  filter,
  fromEvent,
  map,
  merge,
  observeOn,
  of,
  take,
  takeUntil,
  takeWhile,
  tap,
  type Observable,
} from 'rxjs';
import type { SessionCause, StorageHost, StorageLink } from '../conversation/storage';
import type { Action } from '../conversation/store/actions';
import type { EngineState } from '../conversation/store/engine-state';
import type { Answer } from '../model/request';
import { ofType } from '../operators/of-type';
import { AttributeSynchronizer } from './attribute-synchronizer';
import type { ReadResult } from './backend';
import { ChangeTracker } from './change-tracker';
import { ConversationSaver } from './conversation-saver';
import { EntryContext } from './entry-context';
import { applyLateReplica, applyReplica } from './reduce-storage';
import { trackLocalMessages, type LocalMessages } from './local-messages';
import { Replica, combineChanges, isEmptyChange, toChange, type Change } from './replica';
import type { StorageContext } from './storage-context';
import type { TabMessage } from './tab-channel';
import { TabCoordinator } from './tab-coordinator';
import { TurnGate } from './turn-gate';

/** How often a watching tab gets the streaming text. */
const BROADCAST_INTERVAL_MS = 50;

/** Restores one conversation, and decides when it is saved and when it reads its entry again. */
export class StorageSynchronizer implements StorageLink {
  readonly #host: StorageHost;
  readonly #entry: EntryContext;
  readonly #replica = new Replica();
  readonly #localMessages: LocalMessages | undefined;
  readonly #tracker: ChangeTracker;
  readonly #attributes: AttributeSynchronizer;
  readonly #tabs: TabCoordinator;
  readonly #saver: ConversationSaver;
  readonly #gate: TurnGate;
  readonly #detached$ = new AsyncSubject<true>();
  #phase: 'restoring' | 'saving' | 'detached' = 'restoring';

  constructor(context: StorageContext, host: StorageHost) {
    const entry = new EntryContext(context, host);
    const replica = this.#replica;
    this.#host = host;
    this.#entry = entry;
    const localMessages = trackLocalMessages(host.store.state, replica);
    this.#localMessages = localMessages;
    this.#tracker = new ChangeTracker(host.store.state, replica, entry.ownerId, localMessages);
    this.#attributes = new AttributeSynchronizer(entry);
    this.#tabs = new TabCoordinator(host, entry, replica, this.#tracker);
    this.#saver = new ConversationSaver(
      entry,
      replica,
      this.#tracker,
      this.#attributes,
      this.#tabs,
    );
    this.#gate = new TurnGate(entry);
    const { reduce } = host.store;
    host.store.reduce = (state, action) => {
      const previousMessages = state.tree.messages;
      if (state.phase !== 'closed' && action.type !== 'eventReceived') this.#reduce(state, action);
      const scope = reduce(state, action);
      if (scope !== 'none') localMessages?.reduce(action, previousMessages);
      return scope;
    };
  }

  readonly restored$ = defer(() => {
    // Messages that arrive during the read apply after it.
    const earlyMessages: TabMessage[] = [];
    this.#entry.messages$
      .pipe(
        tap((message) => isDeletion(message) && this.#discard()),
        observeOn(asapScheduler),
        takeUntil(this.#detached$),
      )
      .subscribe((message) =>
        this.#phase === 'restoring' ? earlyMessages.push(message) : this.#receive(message),
      );
    observePage('pagehide')
      .pipe(takeUntil(this.#detached$))
      .subscribe(() => {
        this.#localMessages?.markUnloading();
        this.#saver.saveOnUnload(this.#phase === 'saving');
      });
    return this.#entry
      .enqueueJob(this.#start(this.#host.cause))
      .pipe(tap({ complete: () => this.#startSaving(earlyMessages) }));
  });

  readonly saved$ = defer(() => (this.#phase === 'saving' ? this.#saver.save(true) : EMPTY)).pipe(
    tap({ complete: () => this.#saver.writer.assertNoConflict() }),
  );

  respond(requestId: string, answer: Answer): Promise<boolean> {
    return this.#tabs.respond(requestId, answer);
  }

  stopOtherTabs(): Promise<void> {
    return this.#tabs.stopOtherTabs();
  }

  detach(nextCause?: SessionCause): void {
    if (this.#phase === 'detached') return;
    // Otherwise it would return in the next new conversation.
    if (nextCause === 'reset' && this.#entry.isNew()) this.#attributes.draft.discard();
    this.#localMessages?.markUnloading();
    const saver = this.#saver;
    const isCleared = this.#entry.isCleared();
    if (isCleared) saver.deleteRecentWrites();
    else if (this.#phase === 'saving') saver.saveOnClose();
    else saver.saveUserInput();
    // Another tab's deletion may be in transit, and the last write would outlast it.
    if (this.#entry.receivesClears() && saver.recent.hasWrite() && !isCleared) {
      this.#entry.messages$
        .pipe(filter(isDeletion), take(1), takeUntil(saver.recent.waitForWrites()))
        .subscribe(() => saver.deleteRecentWrites());
    }
    this.#markDetached();
  }

  #markDetached(): void {
    this.#phase = 'detached';
    this.#detached$.next(true);
    this.#detached$.complete();
  }

  #discard(): void {
    this.#saver.deleteRecentWrites();
    this.#markDetached();
    this.#host.discard();
  }

  #reduce(state: EngineState, action: Action): void {
    const { draft } = state;
    if (action.type === 'restoreStarted' || (action.type === 'opened' && !action.isNew)) {
      this.#entry.markIdChosen();
    }
    if (action.type === 'extraRestored') return draft.setExtra(action.extra);
    if (action.type === 'restoreStarted') draft.set({ connection: 'connecting' });
    if (action.type === 'opened' && draft.connection === 'connecting') {
      draft.set({ connection: 'idle' });
    }
    if (action.type !== 'restored') {
      this.#tabs.reduce(state, action);
      if (action.type === 'opened') this.#gate.blockTurns(state);
      return;
    }
    if (state.phase === 'open') {
      applyLateReplica(state, this.#replica, this.#tabs.usesLock());
      if (this.#replica.nodes.size) this.#tracker.markSynchronized();
      return;
    }
    const hasOwnChanges = state.contents.size > 0 || state.tree.outbox.length > 0;
    if (!state.isHistoryReplaced) applyReplica(state, this.#replica, this.#tabs.usesLock());
    this.#tracker.markSynchronized();
    if (hasOwnChanges || state.isHistoryReplaced) state.tree.firstChangedIndex = -1;
  }

  /** Returns the session's first job. */
  #start(cause: SessionCause): Observable<unknown> {
    const entry = this.#entry;
    const key = entry.getKey();
    if (cause === 'discard') return EMPTY;
    // Conversations without an id share a key, so one must not delete what is under it.
    if (cause === 'reset' && entry.hasId()) {
      entry.post({ type: 'deleted' });
      return entry.backend
        .remove(key)
        .pipe(tap({ complete: () => entry.post({ type: 'listChanged' }) }));
    }
    return entry.backend.read(key).pipe(
      concatMap((result) => {
        if (this.#phase === 'detached') return EMPTY;
        this.#gate.setReadResult(result);
        this.#restore(key, result);
        // Where the backend has just failed, another request would only delay the first send.
        return this.#saver.canRetryRead() ? EMPTY : this.#attributes.read(key);
      }),
      tap((attributes) => this.#attributes.restore(attributes)),
    );
  }

  #restore(key: string, { state, error, isReadOnly }: ReadResult): void {
    const { writer } = this.#saver;
    if (isReadOnly) {
      this.#saver.readError = error;
      this.#tabs.isLive = false;
    }
    if (state) {
      this.#replica.load(state);
      this.#entry.store.dispatch({ type: 'restored' });
    }
    if (error) this.#entry.reportError(error);
    // Only format 1 has an entry for the missing id, which every new conversation would share.
    if (state && key === this.#entry.scope && !isReadOnly) {
      writer.addChange(toChange(state));
      this.#entry.enqueueJob(this.#entry.backend.remove(key));
    } else {
      writer.base = state;
    }
  }

  #startSaving(earlyMessages: readonly TabMessage[]): void {
    if (this.#phase === 'detached') return;
    const { store, backend } = this.#entry;
    this.#phase = 'saving';
    const saves$ = merge(
      store.changes$.pipe(filter(Boolean)),
      this.#selectStreamingChanges().pipe(auditTime(backend.streamingSaveIntervalMs)),
    ).pipe(tap(() => this.#saver.save()));
    const tabs$ =
      this.#saver.canRetryRead() || this.#gate.mayBlock()
        ? concat(
            this.#recoverEntry(),
            defer(() => this.#joinTabs(of(true), [])),
          )
        : // The next action opens the conversation.
          this.#joinTabs(store.actions$.pipe(take(1)), earlyMessages);
    const opened$ = store.actions$.pipe(
      ofType('opened'),
      take(1),
      tap(({ hasState }) => this.#finishOpening(hasState)),
    );
    merge(saves$, tabs$, opened$).pipe(takeUntil(this.#detached$)).subscribe();
  }

  #finishOpening(hasState: boolean): void {
    const entry = this.#entry;
    if (hasState) this.#attributes.refreshHistory();
    if (this.#host.cause === 'open' && entry.isNew() && !this.#saver.readError) {
      entry.enqueueJob(this.#attributes.draft.inherit());
    }
  }

  #selectStreamingChanges(): Observable<boolean> {
    return this.#entry.store.changes$.pipe(filter((isUrgent) => !isUrgent));
  }

  /** @param opened$ - Emits when the conversation can apply the other tabs' messages. */
  #joinTabs(
    opened$: Observable<unknown>,
    earlyMessages: readonly TabMessage[],
  ): Observable<unknown> {
    const tabs = this.#tabs;
    if (!tabs.isLive) return EMPTY;
    return merge(
      observePage('pageshow').pipe(
        filter(({ persisted }) => persisted && tabs.isLive),
        tap(() => this.#catchUp()),
      ),
      this.#selectStreamingChanges().pipe(
        filter(() => tabs.hasPeers()),
        auditTime(BROADCAST_INTERVAL_MS),
        tap(() => this.#saver.collectChange()),
      ),
      tabs.run(() => (this.#saver.writer.base = this.#replica.toState())),
      opened$.pipe(
        tap(() => {
          for (const message of earlyMessages) this.#receive(message);
          if (tabs.isLive) this.#entry.post({ type: 'opened' });
        }),
      ),
    );
  }

  /** Reads the entry again at each command, such as a keystroke or a send, and completes once it has. */
  #recoverEntry(): Observable<unknown> {
    const entry = this.#entry;
    // A turn or a load must not have its history changed.
    const isIdle = (): boolean => {
      const { draft, loads, phase, hasTurnLock } = entry.store.state;
      const isRunning = hasTurnLock && (draft.pendingTurns.length > 0 || !!draft.reply);
      return phase === 'open' && !isRunning && !loads.length;
    };
    const read$ = defer(() => {
      const key = entry.getKey();
      return entry.backend.read(key).pipe(
        filter(({ isReadOnly }) => !isReadOnly),
        // Saving resumes with the merge, so the draft must have been read by then.
        concatMap((result) =>
          this.#attributes.read(key).pipe(map((attributes) => ({ result, attributes }))),
        ),
        filter(() => isIdle() && this.#phase === 'saving'),
        tap(({ result, attributes }) => {
          this.#attributes.restore(attributes);
          this.#mergeEntry(result);
        }),
      );
    });
    return entry.store.changes$.pipe(
      filter((isUrgent) => isUrgent && isIdle()),
      exhaustMap(() => concat(entry.enqueueJob(read$), of(true))),
      takeWhile(() => !!this.#saver.readError),
      // Otherwise `exhaustMap` would ignore a listener's retry of the failed turn.
      observeOn(asapScheduler),
      tap(() => this.#saver.readError && isIdle() && this.#gate.resolveBlockedTurn()),
    );
  }

  /** Shows the stored conversation, followed by what this one has added since the failed read. */
  #mergeEntry({ state, error }: ReadResult): void {
    const entry = this.#entry;
    const saver = this.#saver;
    saver.collectChange();
    saver.writer.rebase(entry.hasId() ? state : undefined);
    saver.readError = undefined;
    this.#tabs.isLive = entry.hasTabChannel();
    saver.broadcastChange(saver.writer.unwrittenChange);
    entry.store.dispatch({ type: 'restored' });
    if (error) entry.reportError(error);
  }

  /** A page in the back/forward cache has missed the other tabs' messages. */
  #catchUp(): void {
    const entry = this.#entry;
    const saver = this.#saver;
    const key = entry.getKey();
    saver.recent.clearChanges();
    const applyStored = ({ state, error }: ReadResult): void => {
      if (error || this.#phase !== 'saving' || !entry.hasId()) return;
      saver.collectChange();
      this.#tabs.receiveChange(
        combineChanges(this.#replica.getChangeTo(state), saver.getLatestChange()),
      );
    };
    entry.enqueueJob(
      concat(entry.backend.read(key).pipe(tap(applyStored)), this.#attributes.catchUp(key)),
    );
  }

  #receive(message: TabMessage): void {
    if (!this.#tabs.isLive) return;
    const saver = this.#saver;
    // The replica must have this tab's changes before it is applied to the conversation.
    saver.collectChange();
    if (message.type === 'opened') {
      this.#entry.post({ type: 'changed', change: saver.getLatestChange() });
      this.#attributes.draft.repeatRecentChange();
    }
    if (message.type === 'changed') saver.recent.addChange(message.change);
    if (message.type === 'draftChanged') {
      this.#attributes.draft.receive(message.key, message.patch, message.isCopyReplaced);
    }
    if (message.type === 'extraChanged') this.#attributes.receiveExtra(message.extra);
    this.#tabs.receive(message);
    const mayBeOverwritten =
      message.type === 'changed' && isStructural(message.change) && saver.recent.hasWrite();
    if (mayBeOverwritten && this.#phase === 'saving') {
      // This tab's last write may have undone that change.
      saver.writer.addChange(saver.recent.getChange());
      saver.save();
    }
  }
}

function observePage(type: 'pagehide' | 'pageshow'): Observable<PageTransitionEvent> {
  return 'addEventListener' in globalThis
    ? fromEvent<PageTransitionEvent>(globalThis, type)
    : NEVER;
}

function isDeletion({ type }: TabMessage): boolean {
  return type === 'cleared' || type === 'deleted';
}

/** Whether a change does more than extend a streaming reply. */
function isStructural(change: Change): boolean {
  const deletions = change.nodes.filter(([, node]) => !node);
  return change.addedIds.length > 0 || !isEmptyChange({ ...change, nodes: deletions });
}
