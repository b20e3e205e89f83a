import { agentError } from 'turnstream';
import { compact } from 'turnstream/internal';
import type { RuntimeConversationEvent } from './events';
import type { RuntimeDraft } from './extra';
import { getFailureMessage, toFilePart } from './parts';
import { mergeHistory } from './reduce-history';
import { addNonTextParts, completeReply, startReply } from './reduce-reply';
import { closeRequests, openApproval, openQuestion, resolveApproval } from './reduce-requests';
import { endCall, startCall } from './reduce-tools';
import type { RuntimeFailure, RuntimePolicy, UploadedFile } from './wire';

export function reduce(event: RuntimeConversationEvent, draft: RuntimeDraft): void {
  switch (event.type) {
    case 'message:delta':
      if (event.delta) draft.append('text', event.delta);
      return;
    case 'message:start':
      if (event.role !== 'user') startReply(event.messageRef, draft);
      return;
    case 'message:complete':
      closeRequests(draft);
      return completeReply(event, draft);
    case 'tool:start':
      return startCall(event, draft);
    case 'tool:result':
      endCall(event, { status: 'success', ...compact({ output: event.output }) }, draft);
      return addNonTextParts({ references: event.references }, draft);
    case 'tool:error':
      return endCall(
        event,
        { status: 'error', error: getFailureMessage(event, 'The tool') },
        draft,
      );
    case 'interaction:requested':
      return openQuestion(event.interaction, draft);
    case 'interaction:resolved':
      return draft.closeRequest(event.interactionRef);
    case 'approval:requested':
      return openApproval(event, draft);
    case 'approval:resolved':
      return resolveApproval(event, draft);
    case 'artifact:created':
      return addNonTextParts({ artifacts: [event.artifact] }, draft);
    case 'runtime:status':
      return draft.setExtra({ progress: event.status ?? null });
    case 'error':
      return failTurn(event, draft);
    case 'policy:loaded':
      return applyPolicy(event.policy, draft);
    case 'history:loaded':
      return mergeHistory(event.history, draft);
    case 'conversation:created':
      draft.set({ id: event.conversation.conversationRef });
      return draft.setExtra({ historyKnown: true });
    case 'file:uploaded':
      return applyUploadedFile(event.messageId, event.index, event.file, draft);
    default:
      event.type satisfies 'unknown';
  }
}

function failTurn(failure: RuntimeFailure, draft: RuntimeDraft): void {
  const error = agentError(getFailureMessage(failure, 'The agent'), failure);
  draft.setExtra({ progress: null });
  draft.settle({ status: 'failed', error });
}

function applyPolicy(policy: RuntimePolicy, draft: RuntimeDraft): void {
  const { files, downloads, interactions, approvals } = policy.capabilities ?? {};
  const canAnswer = !!interactions || !!approvals;
  const { fileTypes, maxFileBytes } = policy.limits ?? {};
  draft.set({
    capabilities: {
      files: !!files,
      downloads: !!downloads,
      answers: canAnswer,
      rewrite: false,
      ...compact({ fileTypes, maxFileBytes }),
    },
  });
  draft.setExtra({ policy });
}

/** Stores the file's ref on the user message, so that a retry does not upload it again. */
function applyUploadedFile(
  messageId: string,
  index: number,
  file: UploadedFile,
  draft: RuntimeDraft,
): void {
  const parts = draft.message(messageId)?.parts ?? [];
  const filePart = parts.filter((part) => part.type === 'file')[index];
  if (!filePart) return;
  const updatedPart = { ...filePart, ...toFilePart({ mediaType: filePart.mediaType, ...file }) };
  draft.updateMessage({ parts: parts.with(parts.indexOf(filePart), updatedPart) }, messageId);
}
