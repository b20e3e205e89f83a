import type { UserRequest } from 'turnstream';
import type { ChatLabels } from '../config/labels';

export function getRequestTitle(request: UserRequest, labels: ChatLabels): string {
  if (request.title) return request.title;
  return request.kind === 'approval' ? labels.approval(request.toolName) : labels.question;
}
