import { getToolCalls, type Draft, type NativeData, type SourcePart } from 'turnstream';
import { classifyFinishReason, compact } from 'turnstream/internal';
import { CITED_TEXT_ID } from './decode-content';
import type { OpenAIEvent } from './events';
import type { OpenAIExtra } from './extra';

export function reduce(event: OpenAIEvent, draft: Draft<OpenAIExtra>): void {
  switch (event.type) {
    case 'text':
      return draft.append('text', event.delta, undefined, event.partId);
    case 'tool-delta':
      return draft.appendInput(event.id, event.delta);
    case 'reasoning':
      if (!draft.reply?.native?.['reasoningField']) {
        updateNative(draft, { reasoningField: event.field });
      }
      if (event.delta) draft.append('reasoning', event.delta);
      return;
    case 'reasoning-details':
      return updateNative(draft, { reasoningDetails: event.details });
    case 'source':
      return addSource(event.source, draft);
    case 'file':
      return draft.appendPart(event.file);
    case 'start':
      draft.setExtra({ finishReason: null });
      return draft.addMessage(
        compact({
          createdAt: event.createdAt,
          metadata: event.model ? { model: event.model } : null,
        }),
      );
    case 'tool-start':
      return draft.addPart({ type: 'tool', id: event.id, name: event.name, status: 'queued' });
    case 'usage':
      // Servers that report usage more than once send cumulative totals.
      return draft.updateMessage({ usage: event.usage });
    case 'error':
      return draft.settle({ status: 'failed', error: event.error });
    case 'done':
      return finishReply(event, draft);
    case 'unknown':
      return;
  }
}

function updateNative(draft: Draft, fields: NativeData): void {
  draft.updateMessage({ native: { ...draft.reply?.native, ...fields } });
}

/** Text without an id ends at the next part, so a source in mid-sentence would split it. */
function addSource(source: SourcePart, draft: Draft): void {
  const parts = draft.reply?.parts ?? [];
  const lastPart = parts.at(-1);
  if (lastPart?.type === 'text' && !lastPart.id) {
    draft.updateMessage({ parts: parts.with(-1, { ...lastPart, id: CITED_TEXT_ID }) });
  }
  draft.appendPart(source);
}

function finishReply(
  { calls, finishReason }: Extract<OpenAIEvent, { type: 'done' }>,
  draft: Draft<OpenAIExtra>,
): void {
  const { reply } = draft;
  // Cancel every started call. Those that are complete are replaced with queued calls below.
  for (const { id } of getToolCalls(reply ? [reply] : [])) {
    draft.updateTool(id, {
      status: 'cancelled',
      error: 'The tool call was truncated and did not run.',
    });
  }
  for (const call of calls) draft.addPart({ type: 'tool', status: 'queued', ...call });
  const reason = finishReason && classifyFinishReason(finishReason);
  if (reason && reason !== 'error') {
    draft.updateMessage({ finishReason: reason, metadata: { ...reply?.metadata, finishReason } });
  }
  draft.setExtra({ finishReason });
  draft.settle({ status: 'complete' });
}
