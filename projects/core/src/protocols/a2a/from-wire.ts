import type { Message, Part } from 'turnstream';
import { compact } from 'turnstream/internal';
import { getFinalStatus } from './task-status';
import type { A2AArtifact, A2AMessage, A2APart, A2ATask } from './wire';

/**
 * Converts parts. A stored artifact has one text part per token, so adjacent ones are joined.
 *
 * @param artifact - The artifact that has the parts, if any.
 */
export function toParts(wireParts: readonly A2APart[] | undefined, artifact?: A2AArtifact): Part[] {
  const parts: Part[] = [];
  for (const { text, data, url, raw, mediaType, filename } of wireParts ?? []) {
    const lastPart = parts.at(-1);
    if (text != null) {
      if (lastPart?.type === 'text') {
        parts[parts.length - 1] = { ...lastPart, text: lastPart.text + text };
      } else parts.push(compact({ type: 'text', text, id: artifact?.artifactId }));
    } else if (url ?? raw) {
      const type = mediaType ?? 'application/octet-stream';
      const name = filename ?? artifact?.name;
      const fileUrl = url ?? `data:${type};base64,${raw ?? ''}`;
      parts.push(compact({ type: 'file', mediaType: type, name, url: fileUrl }));
    } else if (data !== undefined) {
      parts.push({ type: 'data', name: artifact?.name ?? 'data', data });
    }
  }
  return parts;
}

export function fromWireMessage({ messageId, role, parts, metadata }: A2AMessage): Message {
  return {
    id: messageId,
    role: role === 'ROLE_USER' ? 'user' : 'assistant',
    parts: toParts(parts),
    status: 'complete',
    ...(metadata && { metadata }),
  };
}

export function fromArtifact(taskId: string, artifact: A2AArtifact): Message {
  const { artifactId, name, description, metadata, parts } = artifact;
  return {
    id: getArtifactMessageId(taskId, artifact),
    role: 'assistant',
    parts: toParts(parts, artifact),
    status: 'complete',
    metadata: { ...metadata, artifact: compact({ id: artifactId, name, description }) },
  };
}

/** An artifact's id is unique only within its task. */
export function getArtifactMessageId(taskId: string, { artifactId }: A2AArtifact): string {
  return `${taskId}:${artifactId}`;
}

/** Converts a task. Its order of messages and artifacts is not recorded, except for the last. */
export function fromTask({ id, status, history, artifacts }: A2ATask): Message[] {
  const { message } = status;
  const finalStatus = getFinalStatus(status);
  const earlierMessages = (history ?? []).filter(
    ({ messageId }) => messageId !== message?.messageId,
  );
  return [
    ...earlierMessages.map(fromWireMessage),
    ...(artifacts ?? []).map((artifact) => fromArtifact(id, artifact)),
    // The message of a failure is the turn's error.
    ...(message && finalStatus !== 'failed' ? [fromWireMessage(message)] : []),
  ];
}
