import type { UnknownEvent } from 'turnstream';
import type { AgUiWireEvent } from './wire';

export type ChunkEvent = AgUiWireEvent<
  'TEXT_MESSAGE_CHUNK' | 'TOOL_CALL_CHUNK' | 'REASONING_MESSAGE_CHUNK'
>;

/**
 * An event of an AG-UI turn. The three `_CHUNK` shorthands are expanded to start, content and end.
 */
export type AgUiEvent = Exclude<AgUiWireEvent, ChunkEvent> | UnknownEvent;
