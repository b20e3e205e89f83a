import { toEditedFields } from '../../model/edited-input';
import type { AnsweredRequest, ApprovalAnswer } from '../../model/request';
import { compact } from '../../util/omit';
import type { EngineState } from './engine-state';
import { selectCurrentTurn } from './selectors';
import { updateTurn } from './turn-records';

/** Closes a request. Unless the toolbox asked, the answer waits for the turn's next request. */
export function answerRequest(state: EngineState, answered: AnsweredRequest): void {
  const { draft } = state;
  const { request, answer } = answered;
  const turn = selectCurrentTurn(state);
  draft.closeRequest(request.id);
  if (!turn || (request.kind === 'approval' && request.local)) return;
  // A restored request shows that its run had completed, so the turn resumes after the load.
  if (state.loads[0]?.source === 'app' && turn.status !== 'running') {
    draft.outcome = { status: 'complete' };
  }
  // A reply that is still being loaded has no running turn yet.
  const status = turn.status === 'running' ? 'running' : 'suspended';
  updateTurn(state, turn, { status, answers: [...turn.answers, answered] });
  if (request.kind !== 'approval' || request.toolCallId === undefined) return;
  const { approved, reason, input } = answer as ApprovalAnswer;
  draft.updateTool(request.toolCallId, {
    ...toEditedFields(draft.tool(request.toolCallId), input),
    approval: compact({ id: request.id, approved, reason }),
    ...(approved ? { status: 'running' } : { status: 'cancelled', error: 'The user declined.' }),
  });
}
