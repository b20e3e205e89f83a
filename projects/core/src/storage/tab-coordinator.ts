import {
  EMPTY,
  Subject,
  asapScheduler,
  catchError,
  concat,
  concatMap,
  defer,
  delay,
  distinctUntilChanged,
  filter,
  firstValueFrom,
  ignoreElements,
  map,
  merge,
  observeOn,
  of,
  repeat,
  startWith,
  take,
  takeUntil,
  tap,
  timer,
  type Observable,
} from 'rxjs';
import type { StorageHost } from '../conversation/storage';
import type { Action } from '../conversation/store/actions';
import type { EngineState } from '../conversation/store/engine-state';
import { recoverTurns } from '../conversation/drivers/request/reduce-load';
import { findPendingTurn } from '../conversation/store/turn-records';
import { StreamError } from '../errors/stream-error';
import type { ErrorData } from '../model/error-data';
import type { Answer } from '../model/request';
import { createId } from '../util/create-id';
import { isJsonEqual } from '../util/json';
import { acquireLock } from './acquire-lock';
import { isSamePosition, type ChangeTracker } from './change-tracker';
import type { EntryContext } from './entry-context';
import { hashText } from './format';
import {
  adoptTurns,
  applyMessages,
  applyOutbox,
  applyReplica,
  replayWaitingTurn,
} from './reduce-storage';
import { isEmptyChange, type Change, type Replica } from './replica';
import { selectLockClaim, type LockClaim } from './select-lock-claim';
import type { TabMessage } from './tab-channel';
import { timeoutFirst } from './timeout-first';

/** How long a tab with a queued turn has to take the free lock, before it counts as closed. */
const QUEUED_OWNER_TIMEOUT_MS = 1000;
/** Lets the last messages of the lock's previous holder arrive. */
const HANDOVER_DELAY_MS = 20;

/** Makes the tabs that have one conversation open act as one client: one runs a turn, and the others watch. */
export class TabCoordinator {
  /** Whether the other tabs' changes arrive. Otherwise they are merged when writing. */
  isLive: boolean;
  readonly #peerIds = new Set<string>();
  readonly #responses$ = new Subject<{ id: string; isAccepted: boolean }>();
  /** The replica has changes that the conversation cannot take while it writes a reply. */
  #isBehind = false;
  readonly #host: StorageHost;
  readonly #entry: EntryContext;
  readonly #replica: Replica;
  readonly #tracker: ChangeTracker;

  constructor(host: StorageHost, entry: EntryContext, replica: Replica, tracker: ChangeTracker) {
    this.#host = host;
    this.#replica = replica;
    this.#tracker = tracker;
    this.#entry = entry;
    this.isLive = entry.hasTabChannel();
  }

  /** A server orders the turns of its own history. */
  usesLock(): boolean {
    return this.isLive && this.#host.store.state.definition.history === 'client';
  }

  hasPeers(): boolean {
    return this.#peerIds.size > 0;
  }

  /** A turn's error goes with its record, so that every tab shows why it failed. */
  postChange(change: Change): void {
    const { state } = this.#host.store;
    const sharedError = isLocalError(state) ? null : state.draft.snapshot().error;
    this.#entry.post({
      type: 'changed',
      change,
      error: change.turns.length ? sharedError : undefined,
    });
  }

  /** @param onIsolated - Called if the lock fails, after which this tab acts as if it were alone. */
  run(onIsolated: () => void): Observable<never> {
    const { store } = this.#host;
    if (!this.usesLock()) {
      return store.results$.pipe(
        tap(() => this.#entry.post({ type: 'serverHistoryChanged' })),
        ignoreElements(),
      );
    }
    const catchUps$ = store.changes$.pipe(
      filter((isUrgent) => isUrgent && this.#isBehind && !isWritingReply(store.state)),
      tap(() => store.dispatch({ type: 'synchronized', messageIds: undefined })),
    );
    const locks$ = defer(() =>
      this.#holdLock(`turnstream-lock:${hashText(this.#entry.getKey())}`),
    ).pipe(
      repeat({ delay: () => (store.state.phase === 'closed' ? EMPTY : of(true)) }),
      catchError(() => {
        this.isLive = false;
        onIsolated();
        store.dispatch({ type: 'lockAcquired', deadOwnerId: undefined });
        return EMPTY;
      }),
    );
    return merge(catchUps$, locks$).pipe(ignoreElements());
  }

  reduce(state: EngineState, action: Action): void {
    const replica = this.#replica;
    const tracker = this.#tracker;
    switch (action.type) {
      case 'opened':
      case 'lockReleased':
        state.hasTurnLock = !this.usesLock();
        return;
      case 'lockAcquired': {
        const { deadOwnerId } = action;
        state.hasTurnLock = true;
        if (deadOwnerId !== undefined || (!this.isLive && state.draft.hasRemoteTurns)) {
          return adoptTurns(state, replica, deadOwnerId, this.#peerIds.has(deadOwnerId ?? ''));
        }
        const hasSuspendedTurn = state.draft.turnRecords.some(
          ({ status }) => status === 'suspended',
        );
        return hasSuspendedTurn && !state.loads.length ? recoverTurns(state) : undefined;
      }
      case 'turnStarted': {
        // Another tab has switched branches while this turn was queued.
        const messageId = findPendingTurn(state, action.turnId)?.messageId ?? '';
        if (!this.usesLock() || state.draft.message(messageId) || !replica.nodes.has(messageId)) {
          return;
        }
        applyReplica(state, replica, true, messageId);
        tracker.markSynchronized();
        state.tree.firstChangedIndex = -1;
        return;
      }
      case 'refreshRequested':
        return replayWaitingTurn(state);
      case 'synchronized':
        if (this.usesLock() && isWritingReply(state)) {
          this.#isBehind = true;
          return tracker.markSynchronized(applyOutbox(state, replica));
        }
        if (action.messageIds && !this.#isBehind) {
          applyMessages(state, replica, action.messageIds);
          return tracker.markSynchronized(action.messageIds);
        }
        this.#isBehind = false;
        applyReplica(state, replica, this.usesLock());
        if (action.error !== undefined && !isLocalError(state)) {
          state.draft.set({ error: action.error });
        }
        return tracker.markSynchronized();
    }
  }

  receive(message: TabMessage): void {
    const host = this.#host;
    const { state } = host.store;
    this.#peerIds.add(message.senderId);
    switch (message.type) {
      case 'changed':
        return this.receiveChange(message.change, message.error);
      case 'serverHistoryChanged':
        return this.#refresh();
      case 'stop':
        return host.stop();
      case 'responded':
        return this.#responses$.next(message);
      case 'respond': {
        const { id, ownerId, requestId, answer } = message;
        if (ownerId !== this.#entry.ownerId) return;
        void Promise.resolve(state.hasTurnLock && host.respond(requestId, answer)).then(
          (isAccepted) => this.#entry.post({ type: 'responded', id, isAccepted }),
        );
      }
    }
  }

  /** Only the tab that holds the lock takes answers, one at a time, so a request is answered once. */
  async respond(requestId: string, answer: Answer): Promise<boolean> {
    const host = this.#host;
    const { state } = host.store;
    const isOpen = (): boolean => state.draft.requests.some(({ id }) => id === requestId);
    if (state.hasTurnLock || !isOpen()) return host.respond(requestId, answer);
    const id = createId();
    const forwards$ = this.#observe(
      () =>
        state.isWatching &&
        [...this.#replica.turns.values()].find(({ status }) => status === 'running')?.ownerId,
    ).pipe(
      filter(Boolean),
      tap((ownerId) => this.#entry.post({ type: 'respond', id, ownerId, requestId, answer })),
      ignoreElements(),
    );
    // The owner may have closed. A client-side tool then asks again, under the same id.
    const takenOver$ = this.#observe(
      () => state.hasTurnLock && (isOpen() || !state.draft.pendingTurns.length),
    ).pipe(
      filter(Boolean),
      observeOn(asapScheduler),
      concatMap(() => host.respond(requestId, answer)),
    );
    const response$ = this.#responses$.pipe(
      filter((response) => response.id === id),
      map(({ isAccepted }) => isAccepted),
    );
    const result$ = merge(response$, takenOver$, forwards$).pipe(
      takeUntil(host.store.disposed$),
      timeoutFirst(() => (isOpen() && this.#reportUnresponsiveTab(), EMPTY)),
    );
    return firstValueFrom(result$, { defaultValue: false });
  }

  async stopOtherTabs(): Promise<void> {
    const { draft } = this.#host.store.state;
    if (!this.usesLock()) return;
    this.#entry.post({ type: 'stop' });
    const stopped$ = this.#observe(() => draft.hasRemoteTurns).pipe(
      filter((hasRemoteTurns) => !hasRemoteTurns),
      timeoutFirst(() => (this.#reportUnresponsiveTab(), EMPTY)),
    );
    await firstValueFrom(stopped$, { defaultValue: undefined });
  }

  receiveChange(change: Change, error?: ErrorData | null): void {
    const replica = this.#replica;
    const host = this.#host;
    if (isEmptyChange(change)) return;
    const isContentOnly =
      !change.turns.length &&
      !change.requests.length &&
      !change.extra &&
      this.usesLock() &&
      change.nodes.every(([id, node]) => {
        const known = replica.nodes.get(id);
        return (
          node &&
          known &&
          isSamePosition(node, known) &&
          node.message.status === known.message.status
        );
      });
    replica.apply(change);
    host.store.dispatch({
      type: 'synchronized',
      messageIds: isContentOnly ? change.nodes.map(([id]) => id) : undefined,
      error,
    });
    // A message leaves the storage when its server has it.
    if (change.nodes.some(([, node]) => !node)) this.#refresh();
  }

  /** A server without a followed stream shows another tab's turn only to a load. */
  #refresh(): void {
    const { store } = this.#host;
    const { definition } = store.state;
    if (definition.history === 'server' && !definition.follow) {
      store.dispatch({ type: 'refreshRequested' });
    }
  }

  /** Waits for a claim, and holds the lock for as long as it lasts. */
  #holdLock(name: string): Observable<unknown> {
    const { store } = this.#host;
    const selectClaim = (): LockClaim | undefined => selectLockClaim(store.state, this.#replica);
    const hold = (claim: LockClaim): Observable<unknown> => {
      const { ownerId, isQueued } = claim;
      const ended$ = store.changes$.pipe(
        filter((isUrgent) => {
          if (!isUrgent) return false;
          const current = selectClaim();
          // A turn that this tab has taken over continues under the same lock.
          const isOwn = current && current.ownerId === undefined && store.state.hasTurnLock;
          return !isOwn && !isJsonEqual(current, claim);
        }),
      );
      const lock$ =
        ownerId === undefined
          ? acquireLock(name).pipe(timeoutFirst())
          : concat(
              timer(isQueued ? QUEUED_OWNER_TIMEOUT_MS : 0).pipe(ignoreElements()),
              acquireLock(name),
            ).pipe(delay(HANDOVER_DELAY_MS));
      return concat(
        lock$.pipe(
          tap(() => store.dispatch({ type: 'lockAcquired', deadOwnerId: ownerId })),
          takeUntil(ended$),
        ),
        defer(() => (store.state.hasTurnLock && store.dispatch({ type: 'lockReleased' }), EMPTY)),
      );
    };
    return this.#observe(selectClaim).pipe(filter(Boolean), take(1), concatMap(hold));
  }

  /** Emits the selected value now, and after each urgent change that alters it. */
  #observe<T>(select: () => T): Observable<T> {
    return this.#host.store.changes$.pipe(
      filter(Boolean),
      startWith(true),
      map(select),
      distinctUntilChanged(),
    );
  }

  #reportUnresponsiveTab(): void {
    const error = new StreamError(
      'conflict',
      'This reply is running in another tab, which is not responding. Switch to that tab, or close it.',
    );
    this.#host.store.dispatch({ type: 'errorReported', error });
  }
}

function isWritingReply({ draft, loads, isWatching, hasTurnLock }: Readonly<EngineState>): boolean {
  const isLoading = loads.length > 0 && !isWatching && draft.connection !== 'idle';
  return isLoading || (hasTurnLock && draft.pendingTurns[0]?.status === 'running');
}

/** Whether the error is of this tab's own load or save, and so says nothing of a turn. */
function isLocalError({ draft, hasLoadFailed }: Readonly<EngineState>): boolean {
  return hasLoadFailed || draft.snapshot().error?.code === 'storage_error';
}
