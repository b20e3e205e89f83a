import {
  isString,
  parseToolInput,
  type FilePart,
  type SourcePart,
  type ToolPart,
} from 'turnstream';
import { compact, getServerMessage } from 'turnstream/internal';
import type { ResponsesAnnotation, ResponsesItem } from './wire';

/** Calls that the app must execute and answer in a format of their own. */
const UNSUPPORTED_CALL_PATTERN = /^(custom_tool|computer|local_shell|apply_patch)_call$/;

export function isCallItem({ type }: ResponsesItem): boolean {
  return type.endsWith('_call') || type === 'mcp_approval_request';
}

/** Converts a call item that has just started. */
export function toStartedCall(item: ResponsesItem, fallbackId: string): ToolPart {
  const { type, call_id, id, name } = item;
  const isWaiting = type === 'function_call' || type === 'mcp_approval_request';
  return {
    type: 'tool',
    id: call_id ?? id ?? fallbackId,
    name: name ?? type.replace(/_call$/, ''),
    status: isWaiting ? 'queued' : 'running',
    native: { itemType: type },
  };
}

/** Returns the arguments of a finished call item. */
export function toCallInput(item: ResponsesItem): Pick<ToolPart, 'input' | 'inputText'> {
  const { arguments: text, action, queries, code, input } = item;
  if (isString(text)) return { inputText: text, ...parseToolInput(text) };
  return { input: text ?? action ?? input ?? compact({ queries, code }) };
}

/** Returns the outcome of a finished call that the server executes. */
export function toCallResult(item: ResponsesItem): Pick<ToolPart, 'status' | 'output' | 'error'> {
  const { type, status, error, output, outputs, results } = item;
  if (UNSUPPORTED_CALL_PATTERN.test(type)) {
    return { status: 'cancelled', error: `The client does not execute items of type "${type}".` };
  }
  if (error || status === 'failed') {
    const message = getServerMessage(error) || (error ? JSON.stringify(error) : 'The tool failed.');
    return { status: 'error', error: message };
  }
  if (status && status !== 'completed') return { status: 'unknown' };
  return { status: 'success', ...compact({ output: output ?? outputs ?? results }) };
}

export function toImagePart({ type, result, output_format }: ResponsesItem): FilePart | undefined {
  if (type !== 'image_generation_call' || !isString(result)) return undefined;
  const mediaType = `image/${isString(output_format) ? output_format : 'png'}`;
  return { type: 'file', mediaType, url: `data:${mediaType};base64,${result}` };
}

/** The id is that of the page or file, so repeated citations of it share one part. */
export function toSourcePart(annotation: ResponsesAnnotation): SourcePart | undefined {
  const { url, file_id, title, filename } = annotation;
  const id = url ?? file_id;
  if (!id) return undefined;
  return { type: 'source', ...compact({ id, url, title: title ?? filename }), native: annotation };
}
