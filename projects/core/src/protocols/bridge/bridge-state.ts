import type { ErrorData, ToolErrorCode, ToolStatus } from 'turnstream';
import type { ChatMessage } from './wire';

/** The bridge's view of its conversation. It is deeply frozen, and unchanged items keep their identity. */
export interface BridgeState {
  /** The items to render, in order. */
  readonly timeline: readonly TimelineItem[];
  /** The complete transcript in wire format, including tool calls and untruncated results. */
  readonly messages: readonly ChatMessage[];
  readonly activities: readonly Activity[];
  readonly confirmation: Confirmation | null;
  readonly busy: boolean;
  /** The error of the last turn. Cancellation is not an error. */
  readonly error: ErrorData | null;
}

/** A reference to an entry of `messages` or `activities`. */
export type TimelineItem =
  | { readonly kind: 'message'; readonly index: number }
  | { readonly kind: 'activity'; readonly callId: string };

/** A tool call requested by the model. */
export interface BridgeCall {
  readonly id: string;
  readonly name: string;
  /** `undefined` while the arguments are streaming, or if they are not valid JSON. */
  readonly arguments: unknown;
}

/** A tool call and its status. */
export interface Activity {
  readonly call: BridgeCall;
  readonly status: ToolStatus;
  /** Present once the call has ended, with any outcome. */
  readonly result?: ActivityResult;
}

/** The outcome of a tool call. */
export interface ActivityResult {
  readonly callId: string;
  readonly ok: boolean;
  /** The result text for the model. */
  readonly text: string;
  /** The handler's return value. */
  readonly data?: unknown;
  /**
   * The reason that `ok` is `false`. `turn_ended` means that the turn ended before the call did.
   */
  readonly code?: ToolErrorCode | 'turn_ended';
}

/** A call that awaits user confirmation, with the exact arguments that it will run with. */
export interface Confirmation {
  readonly id: string;
  readonly call: BridgeCall;
  /** The tool's title, or its name if it has no title. */
  readonly title: string;
  readonly description: string;
}
