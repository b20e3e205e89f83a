import {
  arrayOf,
  isObject,
  isString,
  objectOf,
  optional,
  parseJson,
  shapeReader,
  tryParseJson,
  type Frame,
  type Shape,
} from 'turnstream';
import { isErrorBody, toServerError } from 'turnstream/internal';
import type { A2AEvent, WireEvent } from './events';
import type { A2AAgentCard, A2ATask } from './wire';

const optionalString = optional(isString);
const messageShape = { messageId: isString, parts: isParts };
const isStatus = objectOf({ state: optionalString, message: optional(objectOf(messageShape)) });
const taskShape = {
  id: isString,
  status: isStatus,
  artifacts: optional(arrayOf(isArtifact)),
  history: optional(arrayOf(objectOf(messageShape))),
};

const RESULT_READERS = Object.entries<Shape>({
  artifactUpdate: { taskId: isString, artifact: isArtifact },
  statusUpdate: { taskId: isString, status: isStatus },
  task: taskShape,
  message: messageShape,
}).map(([type, shape]) => ({ type, read: shapeReader<{ type: string }>(`"${type}"`, shape) }));

const readResponse = shapeReader<{ result: Record<string, unknown> }>('JSON-RPC response', {
  result: isObject,
});

export const readTask = shapeReader<A2ATask>('task', taskShape);

export const readTaskPage = shapeReader<{ tasks?: A2ATask[]; nextPageToken?: string }>(
  'task list',
  { tasks: optional(arrayOf(objectOf(taskShape))), nextPageToken: optionalString },
);

export const readCard = shapeReader<A2AAgentCard>('agent card', {
  name: isString,
  supportedInterfaces: optional(arrayOf(objectOf({ url: isString }))),
  defaultInputModes: optional(arrayOf(isString)),
  skills: optional(arrayOf(objectOf({ inputModes: optional(arrayOf(isString)) }))),
});

/** Returns the `result` of a JSON-RPC response. Throws `agent_error` for its `error`. */
export function readResult(response: unknown): Record<string, unknown> {
  if (isObject(response) && isObject(response['result'])) return response['result'];
  if (isErrorBody(response)) throw toServerError(response);
  return readResponse(response).result;
}

/** Decodes one frame of a stream, or the complete response to `SendMessage`. */
export function decodeFrame({ event, data }: Frame): A2AEvent {
  if (event === 'error') throw toServerError(tryParseJson(data) ?? data);
  const result = readResult(parseJson(data));
  for (const { type, read } of RESULT_READERS) {
    const value = result[type];
    if (!value) continue;
    // In place, because a copy for each token costs more than its validation.
    const fields = read(value);
    fields.type = type;
    return fields as WireEvent;
  }
  return { type: 'unknown', raw: result };
}

/* Each token has an artifact and a part, so these read fields by name, which is faster than `objectOf`. */

function isArtifact(artifact: unknown): boolean {
  return isObject(artifact) && isString(artifact['artifactId']) && isParts(artifact['parts']);
}

function isParts(parts: unknown): boolean {
  return parts == null || (Array.isArray(parts) && parts.every(isPart));
}

function isPart(part: unknown): boolean {
  if (!isObject(part)) return false;
  const { text, url, raw } = part;
  return isString(text ?? '') && isString(url ?? '') && isString(raw ?? '');
}
