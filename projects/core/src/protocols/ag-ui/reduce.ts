import type { DataPart, Draft } from 'turnstream';
import { applyPatch } from './apply-patch';
import type { AgUiEvent } from './events';
import type { AgUiExtra } from './extra';
import { mergeSnapshot } from './reduce-history';
import { withAnnotations } from './native';
import {
  failRun,
  finishRun,
  finishStep,
  clearInterrupts,
  startRun,
  trackSubagent,
} from './reduce-run';
import { appendText, endText, storeEncryptedValue, startText } from './reduce-text';
import { appendArguments, endCall, setResult, startCall } from './reduce-tools';
import { updateState } from './state-changes';
import type { AgUiWireEvent } from './wire';

export function reduce(event: AgUiEvent, draft: Draft<AgUiExtra>): void {
  if (draft.peekExtra('interrupts').length && /^(TEXT|TOOL|REASONING)/.test(event.type)) {
    clearInterrupts(draft);
  }
  switch (event.type) {
    case 'TEXT_MESSAGE_CONTENT':
      return appendText('text', event, draft);
    case 'REASONING_MESSAGE_CONTENT':
      return appendText('reasoning', event, draft);
    case 'TOOL_CALL_ARGS':
      return appendArguments(event, draft);
    case 'TEXT_MESSAGE_START':
      return startText('text', event, draft);
    case 'TEXT_MESSAGE_END':
      return endText('text', event, draft);
    case 'REASONING_MESSAGE_START':
      return startText('reasoning', event, draft);
    case 'REASONING_MESSAGE_END':
      return endText('reasoning', event, draft);
    case 'REASONING_ENCRYPTED_VALUE':
      return storeEncryptedValue(event, draft);
    case 'TOOL_CALL_START':
      return startCall(event, draft);
    case 'TOOL_CALL_END':
      return endCall(event, draft);
    case 'TOOL_CALL_RESULT':
      return setResult(event, draft);
    case 'STATE_SNAPSHOT':
      draft.setExtra({ stale: false });
      return updateState(draft, () => event.snapshot);
    case 'STATE_DELTA':
      return updateState(draft, (state) => applyPatch(state, event.delta, draft));
    case 'MESSAGES_SNAPSHOT':
      return draft.reset(mergeSnapshot(event, draft));
    case 'ACTIVITY_SNAPSHOT':
      return upsertActivity(event, draft);
    case 'ACTIVITY_DELTA':
      return patchActivity(event, draft);
    case 'STEP_STARTED':
      return draft.setExtra({ steps: [...draft.peekExtra('steps'), event.stepName] });
    case 'STEP_FINISHED':
      return finishStep(event, draft);
    case 'SUBAGENT_STARTED':
    case 'SUBAGENT_FINISHED':
    case 'SUBAGENT_ERROR':
      return trackSubagent(event, draft);
    case 'RUN_STARTED':
      return startRun(event, draft);
    case 'RUN_FINISHED':
      return finishRun(event, draft);
    case 'RUN_ERROR':
      return failRun(event, draft);
  }
}

function upsertActivity(event: AgUiWireEvent<'ACTIVITY_SNAPSHOT'>, draft: Draft): void {
  const { messageId: id, activityType: name, content: data } = event;
  const activity: DataPart = { type: 'data', id, name, data };
  const isUpdated = draft.updatePart('data', id, (existingPart) =>
    withAnnotations(
      event.replace === false ? existingPart : { ...existingPart, ...activity },
      event,
    ),
  );
  if (!isUpdated) draft.addPart(withAnnotations(activity, event));
}

function patchActivity(event: AgUiWireEvent<'ACTIVITY_DELTA'>, draft: Draft): void {
  draft.updatePart('data', event.messageId, (existingPart) =>
    withAnnotations(
      {
        ...existingPart,
        data: applyPatch(existingPart.data, event.patch, draft) ?? existingPart.data,
      },
      event,
    ),
  );
}
