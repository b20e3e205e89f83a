import { isObject, type Message, type Part, type ToolPart } from 'turnstream';
import { compact } from 'turnstream/internal';
import type { Annotations, Interrupt } from './wire';

/*
 * The agent's output between two user messages is one reply, in which each AG-UI message is a part
 * with that message's id. `native` stores the data needed to split the reply into messages again.
 */

/** The `native` data of a tool part. */
export type CallNative = Annotations & {
  /** The assistant message that contains the call. */
  readonly parent?: Annotations & { readonly id: string };
  /** The last interrupt for this call, which a loaded history needs to ask for it again. */
  readonly interrupt?: Interrupt;
  /** The server's result message. Its content is the part's `output`. */
  readonly result?: Annotations & { readonly id: string };
};

export function getCallNative(call: ToolPart): CallNative {
  return call.native ?? {};
}

/** Merges the annotations of `source` into `previous`. `metadata` is merged by key. */
export function mergeAnnotations(source: Annotations, previous: Annotations = {}): Annotations {
  const { name, encryptedValue, subagentRunId } = source;
  const metadata = isObject(source.metadata) ? { ...previous.metadata, ...source.metadata } : null;
  return { ...previous, ...compact({ name, encryptedValue, subagentRunId, metadata }) };
}

export function withAnnotations<Target extends Part | Message>(
  target: Target,
  source: Annotations,
): Target {
  const native = mergeAnnotations(source, target.native);
  return Object.keys(native).length ? { ...target, native } : target;
}
