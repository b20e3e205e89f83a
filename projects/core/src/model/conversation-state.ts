import type { ErrorData } from './error-data';
import type { Message } from './message';
import type { TypeMap, TypedMessage } from './type-map';
import type { UserRequest } from './request';
import type { TurnRecord } from './turn-record';

/** The status of the connection, independent of the agent's activity. */
export type ConnectionStatus =
  'idle' | 'connecting' | 'live' | 'reconnecting' | 'absent' | 'error' | 'closed';

/** The features that a user interface can enable. */
export interface Capabilities {
  /** `send` accepts files. */
  readonly files: boolean;
  /** The media types that `send` accepts, such as `application/pdf` or `image/*`. Default: any. */
  readonly fileTypes?: readonly string[];
  /** The size limit of one file. Default: none. */
  readonly maxFileBytes?: number;
  /** `false` if `loadFile` cannot fetch a file that has an `id` and no `url`. */
  readonly downloads?: boolean;
  /** The agent can request approvals or ask questions, which `respond` answers. */
  readonly answers: boolean;
  /** `regenerate` and `edit` work, because the client owns the history or the server forks it. */
  readonly rewrite: boolean;
}

/** A conversation as immutable, serialisable data. Unchanged values keep their identity. */
export interface ConversationState<Extra extends object = object> {
  /** `null` until the conversation is created, if the server assigns the ids. */
  readonly id: string | null;
  readonly capabilities: Capabilities;
  /** The messages to render, in order. */
  readonly messages: readonly Message[];
  /** Whether `loadOlder` has more to load. */
  readonly hasOlder: boolean;
  /** Approvals and questions that await the user's answer. */
  readonly requests: readonly UserRequest[];
  /** Whether a turn is running or awaits the user, including one started in another tab. */
  readonly busy: boolean;
  /** This client's turns that are queued or running, or that ended without completing. */
  readonly turnRecords: readonly TurnRecord[];
  readonly connection: ConnectionStatus;
  /** The last error. Stopping a turn is not an error. */
  readonly error: ErrorData | null;
  /** Protocol-specific state. */
  readonly extra: Extra;
}

/** A `ConversationState` whose messages have the types of a type map. */
export interface TypedState<Types extends TypeMap, Extra extends object = object> extends Omit<
  ConversationState<Extra>,
  'messages'
> {
  readonly messages: readonly TypedMessage<Types>[];
}
