import { agentError, isString, type Draft } from 'turnstream';
import { isEmptyReply, openReply } from 'turnstream/internal';
import { addValues, getTipId, toGraphValues } from './branch-values';
import type { LangGraphEvent } from './events';
import type { LangGraphExtra } from './extra';
import { fromWireMessages, isStored } from './from-wire';
import { isMissingResult } from './missing-results';
import { toContentParts, toResultFields } from './parts';
import { applyHistory } from './reduce-history';
import { openRequests } from './requests';
import { getInterrupts, isAiMessage, type LangGraphMessage, type LangGraphValues } from './wire';

type GraphDraft = Draft<LangGraphExtra<object>>;

/** Fragments extend the transcript, and each state of the graph then replaces it. */
export function reduce(event: LangGraphEvent, draft: GraphDraft): void {
  switch (event.type) {
    case 'messages':
      return applyFragment(event.message, draft);
    case 'values':
      return event.namespace ? undefined : applyValues(event.values, draft);
    case 'metadata':
      return draft.setExtra({ runId: event.runId });
    case 'decisions-accepted':
      for (const id of event.toolCallIds) {
        draft.updateTool(id, { native: { isDecisionAccepted: true } });
      }
      return;
    case 'end':
      return endRun(event, draft);
    case 'error':
      return draft.settle({ status: 'failed', error: event.error });
    case 'history': {
      const { head, runId } = event;
      const interrupts = getInterrupts(head);
      applyHistory(event, draft);
      if (runId) {
        draft.setExtra({ runId });
        continueReply(draft);
      } else if (interrupts.length) {
        continueReply(draft);
        endRun({ type: 'end', status: 'success', interrupts }, draft);
      }
      return;
    }
    case 'updates':
    case 'custom':
    case 'unknown':
      return;
  }
}

function applyFragment(message: LangGraphMessage, draft: GraphDraft): void {
  const { id, content, tool_call_chunks: chunks, tool_call_id: callId = '' } = message;
  if (message.type === 'tool' && !isMissingResult(message)) {
    return draft.updateTool(callId, toResultFields(message, draft.tool(callId)));
  }
  if (!id || !isAiMessage(message)) return;
  const existing = draft.message(id);
  if (!existing) openReply(draft, id);
  else if (isStored(existing)) return;
  if (isString(content)) {
    if (content) draft.append('text', content, id);
  } else {
    for (const part of toContentParts(content)) {
      if ('text' in part) draft.append(part.type, part.text, id);
    }
  }
  if (!chunks) return;
  for (const chunk of chunks) {
    if (!chunk.id) continue;
    if (!draft.part('tool', chunk.id, id)) {
      draft.addPart({ type: 'tool', id: chunk.id, name: chunk.name ?? '', status: 'running' }, id);
    }
    if (chunk.args) draft.appendInput(chunk.id, chunk.args);
  }
}

function applyValues(values: LangGraphValues, draft: GraphDraft): void {
  const graphValues = toGraphValues(values);
  draft.setExtra({ values: graphValues });
  if (!values.messages) return;
  const path = fromWireMessages(values.messages, draft, true);
  const messages = addValues(path, new Map([[getTipId(path), graphValues]]));
  const { reply } = draft;
  const keepsReply =
    reply && isEmptyReply(reply) && !isStored(reply) && messages.at(-1)?.role === 'user';
  draft.reset(keepsReply ? [...messages, reply] : messages);
  continueReply(draft);
}

/** A running turn has a streaming reply, also between the graph's steps. */
function continueReply(draft: GraphDraft): void {
  const lastMessage = draft.messages.findLast(({ undelivered }) => !undelivered);
  if (lastMessage?.role === 'assistant') {
    draft.updateMessage({ status: 'streaming' }, lastMessage.id);
  } else draft.addMessage();
}

function endRun({ status, interrupts }: LangGraphEvent & { type: 'end' }, draft: GraphDraft): void {
  if (status === 'interrupted' && !interrupts.length) return draft.settle({ status: 'stopped' });
  if (status !== 'success' && status !== 'interrupted') {
    const error = agentError(`The run ended with the status "${status}".`, { code: status });
    return draft.settle({ status: 'failed', error });
  }
  openRequests(interrupts, draft);
  draft.settle({ status: 'complete' });
}
