import { concat, concatMap, defer, takeWhile, type Observable } from 'rxjs';
import { toolOutputText, type Usage } from 'turnstream';
import { createId } from 'turnstream/internal';
import type { ResponsesItem } from 'turnstream/openai-responses';
import type { Step } from '../script';
import { groupIntoBlocks, type ActionStep, type BlockEvent } from './blocks';
import { trackCalls } from './track-calls';

export type ServerEvent = { readonly type: string } & Readonly<Record<string, unknown>>;

const INCOMPLETE_REASONS: Readonly<Record<string, string>> = {
  length: 'max_output_tokens',
  'content-filter': 'content_filter',
  other: 'other',
};

/** Encodes a script's steps as the events of one response, and keeps that response current. */
export class ResponseWriter {
  readonly output: ResponsesItem[] = [];
  status = 'in_progress';
  #text = '';
  #incompleteReason: string | undefined;
  #usage: Usage = {};
  #error: object | undefined;
  readonly #fields: object;
  readonly #approvalOutputs: Map<unknown, unknown>;

  /** @param approvalOutputs - The scripted output of each approval request, by its id. */
  constructor(fields: object, approvalOutputs: Map<unknown, unknown>) {
    this.#fields = fields;
    this.#approvalOutputs = approvalOutputs;
  }

  getResource(): object {
    const {
      inputTokens = 0,
      outputTokens = 0,
      totalTokens = inputTokens + outputTokens,
    } = this.#usage;
    const usage = {
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      total_tokens: totalTokens,
      input_tokens_details: { cached_tokens: this.#usage.cachedInputTokens },
      output_tokens_details: { reasoning_tokens: this.#usage.reasoningTokens },
    };
    return {
      ...this.#fields,
      status: this.status,
      output: [...this.output],
      error: this.#error,
      incomplete_details: this.#incompleteReason && { reason: this.#incompleteReason },
      usage: this.status === 'in_progress' ? null : usage,
    };
  }

  writeEvents(
    steps$: Observable<Step>,
    approvedRequests: readonly ResponsesItem[],
  ): Observable<ServerEvent> {
    return concat(
      [{ type: 'response.created', response: this.getResource() }],
      approvedRequests.flatMap(({ id, ...request }) =>
        this.#writeItem({
          ...request,
          type: 'mcp_call',
          id: `mcp_${createId()}`,
          approval_request_id: id,
          output: toolOutputText(this.#approvalOutputs.get(id)),
        }),
      ),
      steps$.pipe(
        trackCalls(),
        groupIntoBlocks(),
        concatMap((step) => ('kind' in step ? this.#writeBlock(step) : this.#writeAction(step))),
      ),
      defer(() => this.#writeEnd(this.#incompleteReason ? 'incomplete' : 'completed')),
    ).pipe(takeWhile(({ type }) => type !== 'response.failed', true));
  }

  #writeEnd(status: string): ServerEvent[] {
    this.status = status;
    return [{ type: `response.${status}`, response: this.getResource() }];
  }

  /** Adds `item` or replaces the one with its id, and returns the event for `stage`. */
  #putItem(stage: 'added' | 'done', item: ResponsesItem): ServerEvent {
    const index = this.output.findIndex(({ id }) => id === item.id);
    const output_index = index < 0 ? this.output.length : index;
    this.output[output_index] = item;
    return { type: `response.output_item.${stage}`, output_index, item };
  }

  #writeItem(item: ResponsesItem): ServerEvent[] {
    return [this.#putItem('added', item), this.#putItem('done', item)];
  }

  #createItemEvent(name: string, itemId: string, fields: object): ServerEvent {
    const output_index = this.output.findLastIndex(({ id }) => id === itemId);
    return { type: `response.${name}`, item_id: itemId, output_index, ...fields };
  }

  #writeBlock(block: BlockEvent): ServerEvent[] {
    const { id } = block;
    const isText = block.kind === 'text';
    const position = isText ? { content_index: 0 } : { summary_index: 0 };
    if (block.type === 'delta') {
      this.#text += block.delta;
      const name = isText ? 'output_text.delta' : 'reasoning_summary_text.delta';
      return [this.#createItemEvent(name, id, { ...position, delta: block.delta })];
    }
    const isStart = block.type === 'start';
    const text = isStart ? (this.#text = '') : this.#text;
    const part = isText
      ? { type: 'output_text', text, annotations: [] }
      : { type: 'summary_text', text };
    const parts = isStart ? [] : [part];
    const item = isText
      ? { type: 'message', id, role: 'assistant', content: parts }
      : { type: 'reasoning', id, summary: parts, encrypted_content: id };
    if (!isStart) return [this.#putItem('done', item)];
    const partName = isText ? 'content_part.added' : 'reasoning_summary_part.added';
    return [
      this.#putItem('added', item),
      this.#createItemEvent(partName, id, { ...position, part }),
    ];
  }

  #writeAction(step: ActionStep): ServerEvent[] {
    if (step.type === 'finish') this.#incompleteReason = INCOMPLETE_REASONS[step.reason];
    if (step.type === 'usage') this.#usage = step.usage;
    if (step.type === 'fail') {
      this.#error = { code: 'server_error', message: step.message };
      return this.#writeEnd('failed');
    }
    if (step.type === 'source') {
      const annotations = [{ type: 'url_citation', url: step.url, title: step.title }];
      const content = [{ type: 'output_text', text: '', annotations }];
      return this.#writeItem({ type: 'message', id: createId(), role: 'assistant', content });
    }
    if (!('callId' in step)) return [];
    const { callId: id, name, isFirst, inputDelta: delta } = step;
    if (step.type === 'tool' || step.type === 'approval') {
      const call = {
        id,
        name,
        server_label: 'scripted',
        arguments: JSON.stringify(step.input ?? {}),
      };
      if (step.type === 'tool') {
        const result = step.error ? { error: step.error } : { output: toolOutputText(step.output) };
        return this.#writeItem({ type: 'mcp_call', ...call, ...result });
      }
      this.#approvalOutputs.set(id, step.output);
      return this.#writeItem({ type: 'mcp_approval_request', ...call });
    }
    const sentText = this.output.find((item) => item.id === id)?.arguments as string | undefined;
    const call = { type: 'function_call', id, call_id: `call_${id}`, name, arguments: '' };
    const startEvents = isFirst ? [this.#putItem('added', call)] : [];
    const doneEvent = this.#putItem('done', { ...call, arguments: (sentText ?? '') + delta });
    return [
      ...startEvents,
      this.#createItemEvent('function_call_arguments.delta', id, { delta }),
      ...(step.type === 'call' ? [doneEvent] : []),
    ];
  }
}
