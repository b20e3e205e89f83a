import type { UnknownEvent } from 'turnstream';
import type { Chunk, DataChunk } from './wire';

/** An event of an AI SDK turn: an unmodified stream chunk, or one of the events below. */
export type AiSdkEvent =
  | Chunk
  | DataChunk
  /** The stream ended normally. Chunks can follow `finish`, but not `done`. */
  | { readonly type: 'done' }
  /** The server is replaying this run from the start. Discard the run's earlier events. */
  | { readonly type: 'restarted'; readonly messageId?: string | undefined }
  /** The rest of a run that an earlier page started follows. See `resumeStreamIsReplay`. */
  | { readonly type: 'continued'; readonly messageId?: string | undefined }
  | UnknownEvent;
