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
} from 'turnstream';
import { isErrorBody, toServerError } from 'turnstream/internal';
import type { LangGraphEvent } from './events';
import type {
  LangGraphInterrupt,
  LangGraphMessage,
  LangGraphThreadState,
  LangGraphValues,
  Run,
  Thread,
} from './wire';

const optionalString = optional(isString);
const messageShape = {
  type: isString,
  id: optionalString,
  content: optional((content) => isString(content) || Array.isArray(content)),
  tool_calls: optional(Array.isArray),
  tool_call_chunks: optional(arrayOf(objectOf({ id: optionalString, args: optionalString }))),
};
const valuesShape = { messages: optional(arrayOf(objectOf(messageShape))) };
const isInterrupts = optional(arrayOf(objectOf({ id: isString })));
const runShape = { run_id: isString, status: isString };

const readMessage = shapeReader<LangGraphMessage>('message', messageShape);
const readValues = shapeReader<LangGraphValues>('"values" event', valuesShape);
const readMetadata = shapeReader<Pick<Run, 'run_id'>>('"metadata" event', { run_id: isString });
const readEnd = shapeReader<Pick<Run, 'status'>>('"end" event', { status: isString });
const readInterrupts = shapeReader<{ __interrupt__: LangGraphInterrupt[] }>('interrupt', {
  __interrupt__: isInterrupts,
});
export const readRun = shapeReader<Run>('run', runShape);
export const readThread = shapeReader<Thread>('thread', { thread_id: isString });
export const readState = shapeReader<LangGraphThreadState>('thread state', {
  values: optional(objectOf(valuesShape)),
  tasks: optional(arrayOf(objectOf({ interrupts: isInterrupts }))),
});
const readList = shapeReader<{ items: unknown[] }>('list', { items: Array.isArray });

/** Creates a function that validates an array with `readItem`. */
export function createListReader<Item>(
  readItem: (item: unknown) => Item,
): (items: unknown) => Item[] {
  return (items) => readList({ items }).items.map(readItem);
}

/** Decodes one run, across all the connections that carry it. */
export class RunDecoder {
  runId: string | undefined;
  /** For `Last-Event-ID`. `-1` replays the run from its start. */
  lastEventId = '-1';
  readonly #interrupts = new Map<string, LangGraphInterrupt>();
  /** By message id and chunk index. */
  readonly #callIds = new Map<string, string>();

  decode(frame: Frame, emit: (event: LangGraphEvent) => void): void {
    // Its id is the last line, so a resumed stream would repeat it.
    if (frame.unterminated && frame.event) return;
    if (frame.id) this.lastEventId = frame.id;
    const { event: name = '', data } = frame;
    if (name === 'messages') return emit(this.#toMessageEvent(parseJson(data)));
    if (name === 'error') {
      const body = tryParseJson(data) ?? data;
      // `error` is the name of the exception's class.
      const { error: code, message } = isObject(body) ? body : {};
      const isNamed = isString(code) && isString(message);
      return emit({ type: 'error', error: toServerError(isNamed ? { code, message } : body) });
    }
    emit(this.#toEvent(name, parseJson(data)));
  }

  #toEvent(name: string, data: unknown): LangGraphEvent {
    const [, type, namespace] = /^([^|]*)(?:\|(.*))?/.exec(name) ?? [];
    switch (type) {
      case 'messages':
        return this.#toMessageEvent(data, namespace);
      case 'metadata':
        return { type, runId: (this.runId = readMetadata(data).run_id) };
      case 'values':
      case 'updates':
        if (isObject(data) && '__interrupt__' in data) {
          for (const item of readInterrupts(data).__interrupt__) {
            this.#interrupts.set(item.id, item);
          }
          // Unless it has the state too, it is only an update.
          if (!data['messages']) return { type: 'updates', data, namespace };
        }
        return type === 'values'
          ? { type, values: namespace ? (data as LangGraphValues) : readValues(data), namespace }
          : { type, data, namespace };
      case 'custom':
        return { type, data, namespace };
      case 'end':
        return { type, status: readEnd(data).status, interrupts: [...this.#interrupts.values()] };
      default:
        if (!name && isErrorBody(data)) throw toServerError(data);
        return { type: 'unknown', raw: { event: name, data } };
    }
  }

  #toMessageEvent(data: unknown, namespace?: string): LangGraphEvent {
    const tuple: readonly unknown[] = Array.isArray(data) ? data : [];
    const metadata = isObject(tuple[1]) ? tuple[1] : {};
    let message = readMessage(tuple[0]);
    if (message.tool_call_chunks?.length) message = this.#withCallIds(message);
    return { type: 'messages', message, metadata, namespace };
  }

  #withCallIds(message: LangGraphMessage): LangGraphMessage {
    const chunks = message.tool_call_chunks?.map((chunk) => {
      const key = `${message.id}:${chunk.index}`;
      if (chunk.id) this.#callIds.set(key, chunk.id);
      return { ...chunk, id: this.#callIds.get(key) };
    });
    return { ...message, tool_call_chunks: chunks };
  }
}
