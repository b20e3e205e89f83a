import { StreamError } from 'turnstream';
import type { DurableEvent } from './events';
import { getPosition, readEntry, type ControlFrame } from './decode';
import type { Chunk, Position } from './wire';

/** The offset before a log's first chunk. */
export const START_OFFSET = '-1';

/** A read position in a log. The fields are valid only together, and with their source state. */
export interface Bookmark {
  readonly offset: string;
  readonly position?: Position | null;
  readonly incarnation?: string | null;
  readonly conversationId?: string | null;
  /** The paging cursor of the oldest loaded message, to which resets are trimmed. */
  readonly before?: string | null;
}

type Emit = (event: DurableEvent) => void;

/** Tracks the read position across connections, and emits each chunk exactly once. */
export class LogCursor {
  offset: string;
  /** A generic Durable Streams server expects this in the next request, for caching. */
  cacheCursor: string | null | undefined;
  isUpToDate = false;
  isClosed = false;
  /** Whether the current connection has delivered a control frame. */
  isConnected = false;
  #position: Position | null | undefined;
  #conversationId: string | null | undefined;
  #incarnation: string | null | undefined;
  readonly #onProgress: () => void;

  constructor(
    readonly start: Bookmark,
    onProgress: () => void,
  ) {
    this.#onProgress = onProgress;
    this.offset = start.offset;
    this.#position = start.position;
    this.#conversationId = start.conversationId;
    this.#incarnation = start.incarnation;
  }

  /** Whether a replaced log is detectable through the server's incarnation. */
  get hasIncarnation(): boolean {
    return !!this.#incarnation;
  }

  disconnect(): void {
    this.isConnected = false;
  }

  processEntries(entries: unknown, emit: Emit): void {
    if (!Array.isArray(entries)) {
      throw new StreamError(
        'protocol_error',
        "The server's updates are not a JSON array. Check the endpoint.",
      );
    }
    for (const raw of entries) {
      const entry = readEntry(raw);
      if (entry.type === 'stream-checkpoint') {
        if (this.#incarnation && this.#incarnation !== entry.incarnation) {
          throw createLogReplacedError();
        }
        if (!this.#incarnation) emit(entry);
        this.#incarnation = entry.incarnation;
        continue;
      }
      if (entry.type !== 'unknown') this.#checkConversation(entry);
      if (this.#advancePosition(getPosition(entry))) emit(entry);
    }
  }

  /** Only a control frame advances `offset`: a disconnect can separate chunks from that frame. */
  processControl(control: ControlFrame, emit: Emit): void {
    this.cacheCursor = control.streamCursor ?? this.cacheCursor;
    this.isUpToDate = control.upToDate === true;
    this.isClosed = control.streamClosed === true;
    if (control.streamNextOffset !== this.offset) {
      this.offset = control.streamNextOffset;
      this.#onProgress();
      emit({ type: 'offset', offset: this.offset });
    }
    if (this.isClosed) emit({ type: 'connection', status: 'closed' });
    else if (!this.isConnected) emit({ type: 'connection', status: 'live' });
    this.isConnected = true;
  }

  #checkConversation({ type, conversationId }: Chunk): void {
    if (!conversationId || conversationId === this.#conversationId) return;
    if (this.#conversationId) {
      if (type !== 'conversation-reset') throw createLogReplacedError();
      // Without an incarnation, the reset may come from a different log with unrelated positions.
      if (!this.#incarnation) this.#position = undefined;
    }
    this.#conversationId = conversationId;
  }

  #advancePosition(nextPosition: Position | undefined): boolean {
    if (!nextPosition) return true;
    const lastPosition = this.#position;
    if (
      lastPosition &&
      (nextPosition.batch - lastPosition.batch || nextPosition.index - lastPosition.index) <= 0
    ) {
      return false;
    }
    this.#position = nextPosition;
    this.#onProgress();
    return true;
  }
}

export function createLogReplacedError(cause?: unknown): StreamError {
  return new StreamError(
    'conflict',
    "The offset does not belong to the server's current log. Reload the history.",
    { cause, retryable: true },
  );
}
