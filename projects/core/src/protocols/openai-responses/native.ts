import type { Message, Part } from 'turnstream';
import type { ToolAliases } from './events';
import type { ResponsesItem } from './wire';

/** The `native` of a reply. */
export type MessageNative = {
  readonly responseId?: string;
  /** For the calls that arrive after a reload, when the request's tools are not known. */
  readonly toolAliases?: ToolAliases;
  /** The server has ended the response, so there is nothing to resume or cancel. */
  readonly hasEnded?: boolean;
  /** The response is complete and stored, so it can be a `previous_response_id`. */
  readonly isStored?: boolean;
  /** Finished items without a part of their own, which the next finished part takes. */
  readonly pendingItems?: readonly ResponsesItem[];
};

/** The `native` of a text or tool part. */
export type PartNative = {
  /** The type of a call's item. */
  readonly itemType?: string;
  /** The finished item. */
  readonly item?: ResponsesItem;
  /** Such as reasoning, which the server rejects without the item that follows it. */
  readonly precedingItems?: readonly ResponsesItem[];
  /** The `mcp_call` that ran after this approval request. */
  readonly resultItem?: ResponsesItem;
};

export function getMessageNative(message: Message | undefined): MessageNative {
  return message?.native ?? {};
}

export function getPartNative(part: Part): PartNative {
  return part.native ?? {};
}
