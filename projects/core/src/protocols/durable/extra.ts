import { upsert, type Draft, type Message } from 'turnstream';
import type { Position, Settlement } from './wire';

/** A send from this client that the server has accepted. */
export interface OwnSend {
  readonly submissionId: string;
  /** The local id of its message. */
  readonly messageId?: string;
  /** The log that was live when the send was accepted, and therefore the log that received it. */
  readonly conversationId?: string;
  /** The conversation has been reported absent once since the send was accepted. */
  readonly missed?: true;
}

/** The type of `state.extra` in a durable conversation. */
export interface DurableExtra {
  /** The server's own id for the conversation. */
  readonly conversationId: string | null;
  readonly incarnation: string | null;
  /** The safe resume offset. Valid only with this state and its `position`. */
  readonly offset: string | null;
  /** The position of the last chunk applied since the history was loaded. */
  readonly position: Position | null;
  /** The cursor for older messages. */
  readonly before: string | null;
  readonly settlements: readonly Settlement[];
  /** The ids of the submissions that have not settled. */
  readonly running: readonly string[];
  /** Signals and the runtime's notices, which are not rendered. */
  readonly hidden: readonly Message[];
  readonly sends: readonly OwnSend[];
}

export type DurableDraft = Draft<DurableExtra>;

export const INITIAL_EXTRA: DurableExtra = {
  conversationId: null,
  incarnation: null,
  offset: null,
  position: null,
  before: null,
  settlements: [],
  running: [],
  hidden: [],
  sends: [],
};

export function upsertMessages(
  messages: readonly Message[],
  updates: readonly Message[],
): readonly Message[] {
  return upsert(messages, updates, ({ id }) => id);
}

export function setRunning(draft: DurableDraft, running: readonly string[]): void {
  draft.setExtra({ running });
  draft.set({ busy: running.length > 0 });
}

export function markRunning(draft: DurableDraft, submissionId: string | undefined): void {
  const { running } = draft.extra;
  if (submissionId && !running.includes(submissionId)) {
    setRunning(draft, [...running, submissionId]);
  }
}

export function findSettlement(
  draft: DurableDraft,
  submissionId: string | undefined,
): Settlement | undefined {
  return draft.extra.settlements.findLast((settlement) => settlement.submissionId === submissionId);
}
