import type { Message, NativeData, PlainMessage } from 'turnstream';
import { isEndedEarly, omit, toWireHistory } from 'turnstream/internal';
import { splitEditedCall } from './edited-call';
import { toUiMessage, type WirePart } from './to-wire';
import type { UiMessage } from './wire';

/** Converts a history for a request, in which providers must accept every reply that ended early. */
export function toRequestMessages(history: readonly (Message | PlainMessage)[]): UiMessage[] {
  return toWireHistory(
    history,
    (message, isLast) => {
      const uiMessage = toUiMessage(message, isLast);
      const parts =
        message.role === 'assistant'
          ? repairParts(uiMessage.parts as WirePart[], message)
          : uiMessage.parts;
      return parts.some(({ type }) => type !== 'step-start') ? [{ ...uiMessage, parts }] : [];
    },
    isReplyMissing,
  );
}

/** Removes blank text, reasoning that led to no output, and the item ids of unfinished output. */
function repairParts(parts: readonly WirePart[], message: Message | PlainMessage): WirePart[] {
  // The provider's stored item has the arguments from before an edit.
  const editedIds: unknown[] = [];
  for (const part of 'parts' in message ? message.parts : []) {
    if ('originalInput' in part) editedIds.push(...splitEditedCall(part).map(({ id }) => id));
  }
  // A provider's own call is unfinished until its result, for which the error is a substitute.
  const isUnfinished = ({ state, providerExecuted, toolCallId }: WirePart): boolean =>
    state === 'streaming' ||
    editedIds.includes(toolCallId) ||
    (!!providerExecuted && state === 'output-error' && isEndedEarly(message));
  const repairedParts: WirePart[] = [];
  const hasOutput = parts.some(isOutput);
  let nextOutput: WirePart | undefined;
  for (const part of parts.toReversed()) {
    const { type, text, providerMetadata } = part;
    if (isOutput(part)) nextOutput = part;
    else if (type === 'reasoning' && !nextOutput) continue;
    // Blank text matters only between two blocks, or for its signature.
    else if (
      type === 'text' &&
      !(text && nextOutput) &&
      !(hasOutput && providerMetadata && !isUnfinished(part))
    ) {
      continue;
    }
    // OpenAI accepts the id of a reasoning item only together with that of the following item.
    const isOrphaned = type === 'reasoning' && nextOutput && isUnfinished(nextOutput);
    repairedParts.push(isUnfinished(part) || isOrphaned ? omitItemIds(part) : part);
  }
  return repairedParts.reverse();
}

/** Whether `part` gives the model's assistant message any content. */
function isOutput({ type, text, toolCallId }: WirePart): boolean {
  return type === 'text' ? !!String(text).trim() : type === 'file' || !!toolCallId;
}

/** A provider does not store an unfinished item, and rejects a reference to it. */
function omitItemIds(part: WirePart): WirePart {
  const field = part['toolCallId'] ? 'callProviderMetadata' : 'providerMetadata';
  const providers = Object.entries((part[field] ?? {}) as Record<string, NativeData>);
  const entries = providers.map(([name, fields]) => [name, omit(fields, 'itemId')] as const);
  return { ...part, [field]: Object.fromEntries(entries) };
}

/**
 * Whether the model would get no assistant message, or a tool result as the last one. A route that
 * ends a reply at a tool's result by design gets the same history as from the SDK's client.
 */
function isReplyMissing({ parts }: UiMessage, message: Message | PlainMessage): boolean {
  const outputIndex = (parts as WirePart[]).findLastIndex(isOutput);
  if (outputIndex < 0 || !isEndedEarly(message)) return outputIndex < 0;
  const stepIndex = parts.slice(0, outputIndex).findLastIndex(({ type }) => type === 'step-start');
  const hasResult = (part: Partial<WirePart>): boolean =>
    !!part['toolCallId'] && !part['providerExecuted'];
  return (parts.slice(stepIndex + 1) as WirePart[]).some(hasResult);
}
