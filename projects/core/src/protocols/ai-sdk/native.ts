import type { Message, NativeData, Part, ToolPart } from 'turnstream';
import { compact } from 'turnstream/internal';
import type { UiPart } from './wire';

/** A part that is not rendered but must be sent back, such as `step-start`, with its position. */
export interface HiddenPart {
  /** The number of rendered parts that precede it. The field name is part of the stored format. */
  readonly at: number;
  readonly part: UiPart & NativeData;
}

/** The `native` data of a reply. */
export type ReplyNative = {
  readonly hidden?: readonly HiddenPart[];
  /** The number of parts from earlier runs, which a replay of the latest run does not include. */
  readonly kept?: number;
};

/** The `native` data of a tool part: fields of its wire part, and whether it is `dynamic`. */
export type CallNative = NativeData & {
  readonly dynamic?: boolean;
  readonly providerExecuted?: boolean;
  readonly approval?: NativeData & { readonly id: string; readonly requestReason?: string };
  /** `output-denied`, once the server has acknowledged a denial. */
  readonly state?: string;
};

export function getReplyNative(message: Message | undefined): ReplyNative {
  return message?.native ?? {};
}

export function getCallNative(call: ToolPart | undefined): CallNative {
  return call?.native ?? {};
}

/** Returns the hidden parts, excluding those positioned among parts that a retry has removed. */
export function getHiddenParts(message: Message | undefined): readonly HiddenPart[] {
  const partCount = message?.parts.length ?? 0;
  const { hidden = [] } = getReplyNative(message);
  // The list is sorted by `at`, so checking the last entry is sufficient.
  return (hidden.at(-1)?.at ?? 0) > partCount
    ? hidden.filter(({ at: index }) => index <= partCount)
    : hidden;
}

/** Merges the non-nullish `fields` into `part.native`. */
export function withNative<P extends Part>(part: P, fields: NativeData): P {
  const native = { ...part.native, ...compact(fields) };
  return Object.keys(native).length ? { ...part, native } : part;
}
