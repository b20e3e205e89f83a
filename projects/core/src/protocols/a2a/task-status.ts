import type { FinalStatus } from 'turnstream';
import type { A2ATask, A2ATaskState, A2ATaskStatus } from './wire';

const FINAL_STATUSES: Partial<Record<A2ATaskState, FinalStatus>> = {
  TASK_STATE_COMPLETED: 'complete',
  TASK_STATE_INPUT_REQUIRED: 'complete',
  TASK_STATE_CANCELED: 'stopped',
  TASK_STATE_FAILED: 'failed',
  TASK_STATE_REJECTED: 'failed',
};

/** Returns how the run has ended, or `undefined` if the task continues without a new message. */
export function getFinalStatus({ state }: A2ATaskStatus): FinalStatus | undefined {
  return state && FINAL_STATUSES[state];
}

/** Returns the id of the question that the task awaits an answer to, if there is one. */
export function getQuestionId(taskId: string, status: A2ATaskStatus): string | undefined {
  if (status.state !== 'TASK_STATE_INPUT_REQUIRED') return undefined;
  return `${taskId}:${status.message?.messageId ?? status.timestamp ?? ''}`;
}

/**
 * A task keeps `INPUT_REQUIRED` until its agent reacts to the answer. This reports it as working,
 * so that the question is not asked twice.
 *
 * @param answeredId - The id of a question that this client has answered.
 */
export function omitAnsweredQuestion<Task extends A2ATask>(task: Task, answeredId?: string): Task {
  const { id, status } = task;
  const questionId = getQuestionId(id, status);
  if (!questionId) return task;
  const history = task.history ?? [];
  const index = history.findLastIndex(({ messageId }) => messageId === status.message?.messageId);
  const hasAnswer = index >= 0 && history.slice(index).some(({ role }) => role === 'ROLE_USER');
  return hasAnswer || questionId === answeredId
    ? { ...task, status: { state: 'TASK_STATE_WORKING' } }
    : task;
}
