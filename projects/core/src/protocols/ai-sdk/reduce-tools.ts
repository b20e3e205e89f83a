import { getToolCalls, type Draft, type NativeData, type ToolPart } from 'turnstream';
import { compact, omit } from 'turnstream/internal';
import { getEditId } from './edited-call';
import { withNative } from './native';
import type { Chunk } from './wire';

type InputChunk = Chunk<'tool-input-start' | 'tool-input-available' | 'tool-input-error'>;
type OutputChunk = Chunk<'tool-output-available' | 'tool-output-error'>;

export const TRUNCATED_CALL = {
  status: 'cancelled',
  error: 'The tool arguments were truncated.',
} as const;

export function upsertCall(chunk: InputChunk, draft: Draft): void {
  const { toolCallId: id, toolName: name, title, dynamic, providerExecuted, toolMetadata } = chunk;
  // Some providers reuse an id in a later step, so the id of a finished call starts a new call.
  const status = draft.tool(id)?.status;
  if (status !== 'queued' && status !== 'running') {
    draft.appendPart({ type: 'tool', id, name, status: 'queued' });
  }
  const stage = chunk.type === 'tool-input-error' ? 'result' : 'call';
  const native = {
    dynamic,
    providerExecuted,
    toolMetadata,
    [`${stage}ProviderMetadata`]: chunk.providerMetadata,
  };
  updateCall(draft, id, { ...compact({ title }), ...toCallPatch(chunk) }, native);
}

function toCallPatch(chunk: InputChunk): Partial<ToolPart> {
  if (chunk.type === 'tool-input-start') return {};
  const input = chunk.input ?? {};
  return chunk.type === 'tool-input-error'
    ? { input, status: 'error', error: chunk.errorText }
    : { input, status: 'running' };
}

export function setOutput(chunk: OutputChunk, draft: Draft): void {
  const { toolCallId, providerExecuted, toolMetadata, providerMetadata } = chunk;
  updateCall(
    draft,
    toolCallId,
    chunk.type === 'tool-output-error'
      ? { status: 'error', error: chunk.errorText }
      : { status: chunk.preliminary ? 'running' : 'success', output: chunk.output ?? null },
    { providerExecuted, toolMetadata, resultProviderMetadata: providerMetadata },
  );
}

/** @param id - The call's id, or that of its edit. */
export function updateCall(
  draft: Draft,
  id: string,
  patch: Partial<ToolPart>,
  native: NativeData,
): void {
  const callId = draft.tool(id)
    ? id
    : getToolCalls(draft.messages).find((call) => getEditId(call) === id)?.id;
  draft.updatePart('tool', callId ?? id, (call) =>
    // `outcomeCode` classifies the previous `error`, so a new `error` invalidates it.
    withNative({ ...('error' in patch ? omit(call, 'outcomeCode') : call), ...patch }, native),
  );
}
