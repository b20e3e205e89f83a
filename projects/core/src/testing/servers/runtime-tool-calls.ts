import type { RuntimeToolCall, ServerEvent } from 'turnstream/runtime';

/** Records a reply's tool calls from its events, for the history. */
export class ToolCallLog {
  readonly calls: RuntimeToolCall[] = [];
  #contentOffset = 0;

  record(event: ServerEvent): void {
    if (event.type === 'message:delta') this.#contentOffset += event.delta.length;
    if (event.type === 'tool:start') {
      const { toolCallRef, name, inputPreview } = event;
      const contentOffset = this.#contentOffset;
      this.calls.push({ toolCallRef: toolCallRef ?? '', name, inputPreview, contentOffset });
    }
    if (event.type === 'tool:result') this.#endCall({ status: 'success', output: event.output });
    if (event.type === 'tool:error') {
      this.#endCall({ status: 'error', error: { code: event.code, message: event.message } });
    }
    if (event.type === 'approval:resolved' && event.decision === 'denied') {
      this.#endCall({ status: 'denied' });
    }
  }

  /** A script's calls are sequential, so an outcome belongs to the last one. */
  #endCall(outcome: Partial<RuntimeToolCall>): void {
    Object.assign(this.calls.at(-1) ?? {}, outcome);
  }
}
