import {
  agentError,
  arrayOf,
  eventReader,
  isString,
  type Decode,
  type UnknownEvent,
} from 'turnstream';
import { readEventFrame } from 'turnstream/internal';
import type { NdjsonEvent } from './events';
import type { WireEvent } from './wire';

const readLine = /* @__PURE__ */ eventReader<WireEvent>({
  text: { content: isString },
  tool: { names: /* @__PURE__ */ arrayOf(isString) },
  // `content` is not validated, because the turn has failed even if it is missing.
  error: {},
  done: {},
});

export const decodeLine: Decode<NdjsonEvent> = (frame, emit) =>
  emit(toEvent(readEventFrame(frame, readLine)));

function toEvent(line: WireEvent | UnknownEvent): NdjsonEvent {
  if (line.type === 'text') return { type: 'text', delta: line.content };
  if (line.type === 'unknown') return normalizeEventType(line);
  return line.type === 'error' ? { type: 'error', error: agentError(line.content || line) } : line;
}

/** Ignores case and padding in `type`, so a serializer that writes `Text` loses no reply text. */
function normalizeEventType(line: UnknownEvent): NdjsonEvent {
  const raw = line.raw as { readonly type: string };
  const normalizedLine = readLine({ ...raw, type: raw.type.trim().toLowerCase() });
  return normalizedLine.type === 'unknown' ? line : toEvent(normalizedLine);
}
