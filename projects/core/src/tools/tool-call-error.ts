import type { ToolErrorCode } from '../conversation/toolbox';

/** Fails one tool call with a result that is sent to the model. Any other error fails the turn. */
export class ToolCallError extends Error {
  constructor(
    readonly code: ToolErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function createToolChangedError(): ToolCallError {
  return new ToolCallError(
    'tool_changed',
    'The tool changed before it could run, so it did not run. Call it again if it is still needed.',
  );
}
