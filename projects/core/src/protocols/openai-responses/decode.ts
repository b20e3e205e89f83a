import {
  arrayOf,
  eventReader,
  isNumber,
  isObject,
  isString,
  objectOf,
  optional,
  variantOf,
  type Frame,
} from 'turnstream';
import { readEventFrame, toServerError } from 'turnstream/internal';
import type { EndEvent, ResponsesEvent, WireEvent } from './events';
import { END_STATUSES, type ResponsesItem } from './wire';

type Emit = (event: ResponsesEvent) => void;

const optionalString = optional(isString);
const isAnnotation = objectOf({
  url: optionalString,
  title: optionalString,
  file_id: optionalString,
  filename: optionalString,
});
const isContent = optional(
  arrayOf(
    objectOf({
      text: optionalString,
      refusal: optionalString,
      annotations: optional(arrayOf(isAnnotation)),
    }),
  ),
);
const isItem = variantOf('type', {
  message: { content: isContent },
  reasoning: { content: isContent, summary: isContent },
  function_call: { call_id: isString, name: isString, arguments: optionalString },
  mcp_approval_request: { id: isString, name: isString, arguments: optionalString },
});
const withResponse = { response: objectOf({ id: isString, output: optional(arrayOf(isItem)) }) };
const withItem = { output_index: isNumber, item: isItem };
const withDelta = { output_index: isNumber, delta: isString };

const readEvent = eventReader<WireEvent | { readonly type: 'error' }>({
  'response.created': withResponse,
  'response.queued': withResponse,
  'response.in_progress': withResponse,
  'response.completed': withResponse,
  'response.incomplete': withResponse,
  'response.failed': withResponse,
  'response.cancelled': withResponse,
  'response.output_item.added': withItem,
  'response.output_item.done': withItem,
  'response.output_text.delta': withDelta,
  'response.refusal.delta': withDelta,
  'response.reasoning_text.delta': withDelta,
  'response.reasoning_summary_text.delta': withDelta,
  'response.function_call_arguments.delta': withDelta,
  'response.reasoning_summary_part.added': { output_index: isNumber, summary_index: isNumber },
  'response.output_text.annotation.added': { annotation: isAnnotation },
  error: {},
});

const END_TYPES = new Set(END_STATUSES.map((status) => `response.${status}`));

export function isEndEvent(event: ResponsesEvent): event is EndEvent {
  return END_TYPES.has(event.type);
}

/** Decodes one response, across all the connections that carry it. */
export class ResponseDecoder {
  /** The `sequence_number` of the latest event. */
  cursor: number | undefined;
  /** The server may repeat the events up to this one after a reconnect. */
  #resumedAfter = -1;
  readonly #callIdsByIndex = new Map<number, string | undefined>();
  /** The output indexes and the ids of the finished items. */
  readonly #doneKeys = new Set<number | string>();
  readonly #toolNamesByAlias: ReadonlyMap<string, string>;

  constructor(
    toolNamesByAlias: ReadonlyMap<string, string>,
    public responseId?: string,
  ) {
    this.#toolNamesByAlias = toolNamesByAlias;
  }

  /** Call before each new connection. */
  resume(): void {
    this.#resumedAfter = this.cursor ?? -1;
  }

  decode(frame: Frame, emit: Emit): void {
    if (frame.data === '[DONE]') return;
    const event = readEventFrame(frame, readEvent);
    if (event.type === 'error') return emit({ type: 'error', error: toServerError(event) });
    const { sequence_number: sequenceNumber } = (
      event.type === 'unknown' ? event.raw : event
    ) as WireEvent;
    if (isNumber(sequenceNumber)) {
      if (sequenceNumber <= this.#resumedAfter) return;
      this.cursor = sequenceNumber;
    }
    this.#emitEvent(event, emit);
  }

  /** Returns the events that are missing from a stored response, or none if it has not ended. */
  decodeResource(response: unknown): ResponsesEvent[] {
    const type = `response.${String(isObject(response) && response['status'])}`;
    const events: ResponsesEvent[] = [];
    if (END_TYPES.has(type)) {
      this.#emitEvent(readEvent({ type, response }) as EndEvent, (event) => events.push(event));
    }
    return events;
  }

  #emitEvent(event: ResponsesEvent, emit: Emit): void {
    switch (event.type) {
      case 'response.output_text.delta':
        return emit(event);
      case 'response.function_call_arguments.delta':
        return emit(
          Object.assign(event, { call_id: this.#callIdsByIndex.get(event.output_index) }),
        );
      case 'response.output_item.added':
        this.#callIdsByIndex.set(event.output_index, event.item.call_id);
        return emit({ ...event, item: this.#restoreName(event.item) });
      case 'response.output_item.done':
        this.#doneKeys.add(event.output_index).add(event.item.id ?? event.output_index);
        return emit({ ...event, item: this.#restoreName(event.item) });
      case 'response.created': {
        this.responseId = event.response.id;
        const toolAliases = [...this.#toolNamesByAlias].filter(([alias, name]) => alias !== name);
        return emit(toolAliases.length ? { ...event, toolAliases } : event);
      }
      default:
        if (isEndEvent(event)) this.#emitMissingItems(event, emit);
        return emit(event);
    }
  }

  #emitMissingItems({ response }: EndEvent, emit: Emit): void {
    for (const [index, item] of (response.output ?? []).entries()) {
      if (this.#doneKeys.has(index) || this.#doneKeys.has(item.id ?? index)) continue;
      this.#emitEvent({ type: 'response.output_item.done', output_index: index, item }, emit);
    }
  }

  #restoreName(item: ResponsesItem): ResponsesItem {
    const name = item.type === 'function_call' && this.#toolNamesByAlias.get(item.name ?? '');
    return name ? { ...item, name } : item;
  }
}
