import { isObject, type Message, type NativeData, type Part, type ToolPart } from 'turnstream';
import { compact, isPlaceholder } from 'turnstream/internal';
import { joinEditedCall } from './edited-call';
import { DENIED_CALL, hasPendingApproval } from './requests';
import { withNative, type HiddenPart } from './native';
import { TRUNCATED_CALL } from './reduce-tools';
import { toContinuationField, toDataPart, toFilePart, toSourcePart } from './parts';
import type { Chunk, DataChunk, UiMessage, UiPart } from './wire';

interface UiText extends UiPart {
  readonly text: string;
  readonly id?: string;
  readonly providerMetadata?: NativeData;
  readonly citations?: unknown;
  readonly state?: string;
}

interface UiCall extends UiPart, NativeData {
  readonly toolCallId: string;
  readonly toolName?: string;
  readonly title?: string;
  readonly state: string;
  readonly errorText?: string;
  readonly approval?: { id: string; approved?: boolean; reason?: string };
}

/**
 * Converts stored AI SDK messages to an initial history for `openConversation`. A pending approval
 * in the last message is requested again. Any other tool call without a result has the status
 * `unknown`.
 */
export function fromUiMessages(messages: readonly UiMessage[]): Message[] {
  return messages
    .filter((message) => !isPlaceholder(message))
    .map(({ id, role, metadata, parts: uiParts }) => {
      const parts: Part[] = [];
      const hiddenParts: HiddenPart[] = [];
      for (const uiPart of uiParts) {
        const part = toPart(uiPart);
        const editedCall = part?.type === 'tool' && joinEditedCall(parts.at(-1), part);
        if (editedCall) parts[parts.length - 1] = editedCall;
        else if (part?.type === 'text') {
          const providerMetadata = part.native?.['providerMetadata'];
          parts.push({ ...part, ...toContinuationField(parts, hiddenParts, providerMetadata) });
        } else if (part) parts.push(part);
        else hiddenParts.push({ at: parts.length, part: { ...uiPart } });
      }
      // A stream with this message's id is a continuation after a tool call, and otherwise a replay.
      const keptPartCount =
        parts.at(-1)?.type === 'tool' || parts.some(hasPendingApproval) ? parts.length : 0;
      return {
        id,
        role,
        parts,
        status: 'complete',
        ...(isObject(metadata) && { metadata }),
        ...(role === 'assistant' && { native: { hidden: hiddenParts, kept: keptPartCount } }),
      };
    });
}

function toPart(part: UiPart): Part | undefined {
  const { type } = part;
  if (type === 'text' || type === 'reasoning') {
    const { id, text, providerMetadata, citations, state } = part as UiText;
    return withNative<Part>(
      { type, ...compact({ id, text }) },
      { providerMetadata, citations, state: providerMetadata && state },
    );
  }
  if (type === 'file' || type === 'reasoning-file') {
    const { providerReference } = part as UiPart & NativeData;
    return withNative(toFilePart(part as Chunk<'file'>), { providerReference });
  }
  if (type.startsWith('source-')) return toSourcePart(part as Chunk<'source-url'>);
  if (type.startsWith('data-')) return toDataPart(part as DataChunk);
  return type.startsWith('tool-') || type === 'dynamic-tool' ? toCall(part as UiCall) : undefined;
}

function toCall(part: UiCall): ToolPart {
  const { type, toolCallId: id, toolName, title, state, approval } = part;
  const { providerExecuted, toolMetadata, callProviderMetadata, resultProviderMetadata } = part;
  const { approved, reason } = approval ?? {};
  // The SDK's client parses partial arguments, which are not a valid input from the model.
  const input = state === 'input-streaming' ? null : (part['input'] ?? part['rawInput']);
  const call: ToolPart = {
    type: 'tool',
    name: toolName ?? type.slice('tool-'.length),
    ...compact({ id, title, input }),
    ...(approval &&
      approved !== undefined && { approval: compact({ id: approval.id, approved, reason }) }),
    ...toCallOutcome(part),
  };
  return withNative(call, {
    dynamic: type === 'dynamic-tool' || null,
    state: state === 'output-denied' ? state : null,
    approval,
    providerExecuted,
    toolMetadata,
    callProviderMetadata,
    resultProviderMetadata,
  });
}

function toCallOutcome(part: UiCall): Pick<ToolPart, 'status' | 'output' | 'error'> {
  const { state, errorText = '', approval } = part;
  if (state === 'output-available') return { status: 'success', output: part['output'] ?? null };
  if (state === 'input-streaming') return TRUNCATED_CALL;
  if (state === 'output-error') return { status: 'error', error: errorText };
  return approval?.approved === false ? DENIED_CALL : { status: 'unknown' };
}
