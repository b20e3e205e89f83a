import {
  endMessage,
  isNumber,
  isObject,
  toUsage,
  type Message,
  type Part,
  type ToolPart,
  type Usage,
} from 'turnstream';
import { toCreatedAtField, compact } from 'turnstream/internal';
import { indexSettlements, toFinalStatus } from './settlement';
import type { DurableMessage, DurablePart, Settlement } from './wire';

/** Flue 1 has no `display`, and gives its notices the role `user`. */
const BETA_NOTICE_ID_PATTERN = /^entry_(submission|recovery)_/;

/** Returns the id of the submission that `message` belongs to. */
export function getSubmissionId(message: Message | undefined): string | undefined {
  return message?.native?.['submissionId'] as string | undefined;
}

export function isVisible(message: Message): boolean {
  return message.native?.['display'] === 'visible';
}

/** Converts one message. All other fields, including unknown ones, are kept in `native`. */
export function toMessage({ id, role, parts, metadata, ...fields }: DurableMessage): Message {
  const display = fields.display ?? (BETA_NOTICE_ID_PATTERN.test(id) ? 'diagnostic' : 'visible');
  return compact({
    id,
    role,
    parts: parts.map(toPart),
    status: 'complete',
    ...toCreatedAtField(fields.timestamp ?? metadata?.['timestamp']),
    usage: parseUsage(metadata?.['usage']),
    metadata,
    native: compact({ ...fields, purpose: fields.purpose ?? role, display }),
  });
}

/**
 * Converts a history, and derives the message statuses from `settlements`.
 *
 * @param newerMessages - The messages that follow `history`, if it is an older page.
 */
export function toMessages(
  history: readonly DurableMessage[],
  settlements: readonly Settlement[],
  newerMessages: readonly Message[] = [],
): Message[] {
  let lastSubmissionId: string | undefined;
  const messages = history.map((message) => {
    if (message.role !== 'assistant') lastSubmissionId = message.submissionId ?? lastSubmissionId;
    // Flue 1 omits `submissionId` from replies.
    const shouldInheritId = message.role === 'assistant' && !message.submissionId;
    return toMessage(shouldInheritId ? { ...message, submissionId: lastSubmissionId } : message);
  });

  // A turn's final status is set on its last reply, or on the user message if it has no reply.
  const statusMessageBySubmission = new Map<string | undefined, Message>();
  for (const message of [...messages, ...newerMessages].filter(isVisible)) {
    const submissionId = getSubmissionId(message);
    if (message.role === 'assistant' || !statusMessageBySubmission.has(submissionId)) {
      statusMessageBySubmission.set(submissionId, message);
    }
  }
  const settlementsById = indexSettlements(settlements);

  return messages.map((message) => {
    const submissionId = getSubmissionId(message);
    if (!submissionId || statusMessageBySubmission.get(submissionId) !== message) {
      return endMessage(message, 'complete');
    }
    const settlement = settlementsById.get(submissionId);
    if (settlement) return endMessage(message, toFinalStatus(settlement));
    return message.role === 'assistant' ? { ...message, status: 'streaming' } : message;
  });
}

export function toPart(part: DurablePart): Part {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return {
        type: part.type,
        text: part.text,
        ...(part.state === 'streaming' && { streaming: true }),
      };
    case 'dynamic-tool':
      return {
        type: 'tool',
        id: part.toolCallId,
        name: part.toolName,
        ...(part.input !== undefined && { input: part.input }),
        ...toToolResult(part),
      };
    case 'file':
      return compact({
        type: 'file',
        mediaType: part.mediaType,
        id: part.id,
        name: part.filename,
        size: part.size,
      });
    default: {
      // A part of unknown type is preserved unchanged as a data part.
      if (!part.type.startsWith('data-')) return { type: 'data', name: part.type, data: part };
      const name = part.type.slice('data-'.length);
      return { type: 'data', id: name, name, data: part.data };
    }
  }
}

type WireToolResult = Pick<
  Extract<DurablePart, { type: 'dynamic-tool' }>,
  'state' | 'output' | 'errorText' | 'durationMs'
>;

export function toToolResult({
  state,
  output,
  errorText,
  durationMs,
}: WireToolResult): Pick<ToolPart, 'status'> & Partial<ToolPart> {
  const timing = isNumber(durationMs) && { native: { durationMs } };
  if (state === 'output-error') return { status: 'error', error: errorText ?? '', ...timing };
  if (state !== 'output-available') return { status: 'running' };
  return { status: 'success', ...(output !== undefined && { output }), ...timing };
}

/** The wire's `input` excludes cache reads and writes, whereas `inputTokens` includes them. */
export function parseUsage(usage: unknown): Usage | undefined {
  if (!isObject(usage) || !isNumber(usage['input'])) return undefined;
  const inputCounts = [usage['input'], usage['cacheRead'], usage['cacheWrite']].filter(isNumber);
  return toUsage({
    inputTokens: inputCounts.reduce((total, count) => total + count),
    outputTokens: usage['output'],
    totalTokens: usage['totalTokens'],
    cachedInputTokens: usage['cacheRead'],
    cacheWriteTokens: usage['cacheWrite'],
  });
}
