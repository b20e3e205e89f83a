import type { InteractionResponse } from './wire';

/** The common input of every mutating call. */
export interface Keyed {
  /** Default: a random key, generated with the Observable and reused for every subscription. */
  readonly idempotencyKey?: string;
}

/** An input whose `idempotencyKey` is set. */
export type WithKey<Input extends Keyed> = Input & Required<Keyed>;

/** The options of a turn. They are sent to the server unchanged. */
export interface RuntimeTurnOptions {
  readonly streamProfile?: string;
  readonly outputModuleTypes?: readonly string[];
  readonly providerGroundingDisplay?: unknown;
  readonly hostContext?: Readonly<Record<string, unknown>>;
  /** The refs of previously uploaded files. */
  readonly fileRefs?: readonly string[];
}

/** The options of `send` in an open conversation. */
export interface RuntimeSendOptions extends RuntimeTurnOptions {
  /** The conversation's title, if this send creates it. */
  readonly title?: string;
}

/** The input of `createConversation`. */
export interface CreateConversationInput extends Keyed {
  readonly title?: string;
}

/** The input of `listConversations`. */
export interface ListConversationsInput {
  /** The `nextCursor` of the previous page. */
  readonly cursor?: string | null;
}

/** The input of `streamMessage`. */
export interface StreamMessageInput extends RuntimeTurnOptions, Keyed {
  readonly conversationRef: string;
  readonly content: string;
}

/** The input of `respondToInteraction`. */
export interface InteractionInput extends Keyed {
  readonly conversationRef: string;
  readonly interactionRef: string;
  readonly response: InteractionResponse;
}

/** The input of `respondToApproval`. */
export interface ApprovalInput extends Keyed {
  readonly conversationRef: string;
  readonly approvalRef: string;
  readonly decision: 'approved' | 'denied';
  readonly reason?: string;
}

/** The input of `uploadFile`. */
export interface UploadInput extends Keyed {
  readonly file: Blob;
}
