import { StreamError, type UnknownEvent } from 'turnstream';
import { createId, omit } from 'turnstream/internal';
import type { AgUiEvent, ChunkEvent } from './events';
import { createThinkingUpgrader } from './upgrade-thinking';
import type { AgUiWireEvent } from './wire';

const EXPANDED_TYPES = {
  TEXT_MESSAGE_CHUNK: ['TEXT_MESSAGE_START', 'TEXT_MESSAGE_CONTENT', 'TEXT_MESSAGE_END'],
  TOOL_CALL_CHUNK: ['TOOL_CALL_START', 'TOOL_CALL_ARGS', 'TOOL_CALL_END'],
  REASONING_MESSAGE_CHUNK: [
    'REASONING_MESSAGE_START',
    'REASONING_MESSAGE_CONTENT',
    'REASONING_MESSAGE_END',
  ],
} as const;

/** The message or tool call in progress. A chunk without an id continues it. */
interface OpenSequence {
  readonly type: ChunkEvent['type'];
  readonly id: string;
  readonly endEvent: AgUiEvent;
}

/** The key of the main agent, which has no `subagentRunId`. */
const MAIN_AGENT_ID = '';

/** Event types that end a chunk sequence. State and custom events can be interleaved with one. */
const SEQUENCE_END_TYPES = /^(TEXT|TOOL|STEP|SUBAGENT|REASONING_(?!ENC))/;
const ALL_SEQUENCES_END_TYPES = /^(RUN_(STARTED|FINISHED)|MESSAGES)/;

/**
 * Creates a function that forwards one stream's events to `emit`. It expands `_CHUNK` events to
 * start, content and end, and converts pre-1.0 `THINKING_` events to reasoning events.
 */
export function createShorthandExpander(
  emit: (event: AgUiEvent) => void,
): (event: AgUiWireEvent | UnknownEvent) => void {
  // Keyed by agent id, because subagents stream concurrently.
  const openSequences = new Map<string, OpenSequence>();
  const startedCallIds = new Set<string>();
  const upgradeThinking = createThinkingUpgrader();

  const closeSequence = (agentId: string): void => {
    const sequence = openSequences.get(agentId);
    openSequences.delete(agentId);
    if (sequence) emit(sequence.endEvent);
  };

  /** Some servers send `subagentRunId` only in the first chunk of a message or call. */
  const findAgentId = ({ type, subagentRunId }: ChunkEvent, id: string | undefined): string => {
    if (subagentRunId) return subagentRunId;
    const isContinued = (sequence?: OpenSequence): boolean =>
      sequence?.type === type && (!id || sequence.id === id);
    if (isContinued(openSequences.get(MAIN_AGENT_ID))) return MAIN_AGENT_ID;
    return [...openSequences].find(([, sequence]) => isContinued(sequence))?.[0] ?? MAIN_AGENT_ID;
  };

  const expandChunk = (chunk: ChunkEvent): void => {
    const { type, delta } = chunk;
    const [startType, contentType, endType] = EXPANDED_TYPES[type];
    const isCall = type === 'TOOL_CALL_CHUNK';
    const chunkId = isCall ? chunk.toolCallId : chunk.messageId;
    const agentId = findAgentId(chunk, chunkId);
    const sequence =
      openSequences.get(agentId)?.type === type ? openSequences.get(agentId) : undefined;
    const id = chunkId ?? sequence?.id ?? createId();
    const idField = isCall ? { toolCallId: id } : { messageId: id };
    if (id !== sequence?.id) {
      closeSequence(agentId);
      openSequences.set(agentId, {
        type,
        id,
        endEvent: { type: endType, ...idField } as AgUiEvent,
      });
      // The argument chunks of parallel calls can be interleaved.
      if (!isCall || !startedCallIds.has(id)) {
        if (isCall && !chunk.toolCallName) throw createMissingNameError(id);
        emit({ ...omit(chunk, 'delta'), ...idField, type: startType } as AgUiEvent);
      }
      if (isCall) startedCallIds.add(id);
    }
    // A final chunk can contain only metadata, such as usage.
    if (delta || (chunk.metadata && id === sequence?.id)) {
      emit({ ...chunk, ...idField, type: contentType, delta: delta ?? '' } as AgUiEvent);
    }
  };

  return (event) => {
    switch (event.type) {
      case 'TEXT_MESSAGE_CHUNK':
      case 'TOOL_CALL_CHUNK':
      case 'REASONING_MESSAGE_CHUNK':
        return expandChunk(event);
      case 'unknown':
        return emit(upgradeThinking(event));
    }
    if (openSequences.size && ALL_SEQUENCES_END_TYPES.test(event.type)) {
      [...openSequences.keys()].forEach(closeSequence);
    } else if (openSequences.size && SEQUENCE_END_TYPES.test(event.type)) {
      closeSequence(event.subagentRunId ?? MAIN_AGENT_ID);
    }
    emit(event);
  };
}

function createMissingNameError(toolCallId: string): StreamError {
  return new StreamError(
    'protocol_error',
    `The first "TOOL_CALL_CHUNK" event of tool call "${toolCallId}" has no "toolCallName".`,
  );
}
