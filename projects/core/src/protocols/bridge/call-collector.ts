import { StreamError, isNumber, parseToolInput } from 'turnstream';
import { createId, isJsonEqual } from 'turnstream/internal';
import type { OpenAICall } from './events';
import { readObject, readString, type Emit, type Fields } from './decode-fields';

/** The limit in OpenAI's official client. A model that exceeds it is assumed to be looping. */
const MAX_CALLS = 128;
/** Mistral accepts only ids of this length. */
const ID_LENGTH = 9;

/** One entry of `tool_calls`. Missing string fields are `''`. */
interface Fragment {
  readonly index: number | undefined;
  readonly id: string;
  readonly name: string;
  readonly text: string;
}

interface OpenCall {
  readonly index: number | undefined;
  readonly providerId: string;
  readonly id: string;
  name: string;
  text: string;
  extraContent?: unknown;
  /** The call that this one may repeat. No event is emitted for it until that is known. */
  original?: OpenCall | undefined;
}

/** Assembles one message's tool calls from fragments, however a provider sets `index` and `id`. */
export class CallCollector {
  #openCalls: OpenCall[] = [];
  readonly #latestByIndex = new Map<number | undefined, OpenCall>();
  readonly #namesByAlias: ReadonlyMap<string, string>;
  readonly #usedIds: Set<string>;

  /**
   * @param namesByAlias - Tool names, keyed by wire alias.
   * @param usedIds - Ids in the history, since some servers restart at `call_0` in each message.
   */
  constructor(namesByAlias: ReadonlyMap<string, string>, usedIds: Set<string>) {
    this.#namesByAlias = namesByAlias;
    this.#usedIds = usedIds;
  }

  get hasCalls(): boolean {
    return this.#openCalls.length > 0;
  }

  add(entry: Fields, emit: Emit): void {
    const fragment = toFragment(entry);
    const call = this.#selectCall(fragment);
    if (!call) return;
    const hadName = !!call.name;
    call.name ||= fragment.name;
    call.text += fragment.text;
    call.extraContent = entry['extra_content'] ?? call.extraContent;
    if (call.original || !call.name) return;
    if (!hadName) this.#emitStart(call, emit);
    else if (fragment.text) emit({ type: 'tool-delta', id: call.id, delta: fragment.text });
  }

  /** Drops each call that repeats an earlier one, and emits the other withheld calls. */
  flush(emit: Emit): void {
    for (const call of this.#openCalls) {
      const { original } = call;
      if (!original) continue;
      call.original = undefined;
      const isRepeat = this.#openCalls
        .slice(0, this.#openCalls.indexOf(call))
        .some((other) => other.providerId === original.providerId && isSameCall(other, call));
      if (!isRepeat && call.name) {
        this.#emitStart(call, emit);
        continue;
      }
      // Some servers open a call with `{}`. Any other pair of arguments is invalid, and must not run.
      if (!isRepeat) original.text = (original.text === '{}' ? '' : original.text) + call.text;
      original.extraContent ??= call.extraContent;
      this.#openCalls = this.#openCalls.filter((other) => other !== call);
      this.#latestByIndex.set(call.index, original);
    }
  }

  /** Returns the assembled calls. Arguments are parsed only here, not for each fragment. */
  finish(): OpenAICall[] {
    return this.#openCalls.map((call) => ({
      id: call.id,
      name: this.#resolveToolName(call),
      inputText: call.text,
      ...parseToolInput(call.text),
      ...(call.extraContent !== undefined && { native: { extra_content: call.extraContent } }),
    }));
  }

  #resolveToolName({ name }: OpenCall): string {
    return this.#namesByAlias.get(name) ?? name;
  }

  #emitStart(call: OpenCall, emit: Emit): void {
    const { id, text } = call;
    emit({ type: 'tool-start', id, name: this.#resolveToolName(call) });
    if (text) emit({ type: 'tool-delta', id, delta: text });
  }

  #selectCall(fragment: Fragment): OpenCall | undefined {
    const { id, name, text } = fragment;
    const continuedCall = this.#findContinuedCall(fragment);
    if (!continuedCall) {
      const isOriginal = (call: OpenCall): boolean => call.providerId === id && call.name === name;
      return this.#startCall(fragment, id ? this.#openCalls.find(isOriginal) : undefined);
    }
    return text.trimStart().startsWith('{') && hasCompleteArguments(continuedCall)
      ? this.#startCall(
          { ...fragment, id: continuedCall.providerId },
          continuedCall.original ?? continuedCall,
        )
      : continuedCall;
  }

  #findContinuedCall(fragment: Fragment): OpenCall | undefined {
    const { index, id } = fragment;
    const hasSameId = (call: OpenCall): boolean =>
      call.providerId === id && (index === undefined || call.index === index);
    const matchingCall = id && this.#openCalls.findLast(hasSameId);
    // Some servers repeat the id on every fragment, and some use the same id for two calls.
    if (matchingCall) {
      return isNewCallStart({ ...fragment, id: '' }, matchingCall) ? undefined : matchingCall;
    }
    const latestCall =
      index === undefined ? this.#openCalls.at(-1) : this.#latestByIndex.get(index);
    return latestCall && !isNewCallStart(fragment, latestCall) ? latestCall : undefined;
  }

  #startCall(
    { index, id: providerId, name, text }: Fragment,
    original?: OpenCall,
  ): OpenCall | undefined {
    if (!providerId && !name && !text) return undefined;
    if (this.#openCalls.length === MAX_CALLS) {
      throw new StreamError(
        'too_large',
        `The completion's "tool_calls" exceeds the limit of ${MAX_CALLS} calls.`,
      );
    }
    const id =
      providerId && !this.#usedIds.has(providerId) ? providerId : createId().slice(0, ID_LENGTH);
    const call = { index, providerId, id, name: '', text: '', original };
    this.#usedIds.add(id);
    this.#openCalls.push(call);
    this.#latestByIndex.set(index, call);
    return call;
  }
}

function toFragment(entry: Fields): Fragment {
  const { name, arguments: rawArguments } = readObject(entry['function'], 'function');
  return {
    index: isNumber(entry['index']) ? entry['index'] : undefined,
    id: readString(entry['id'], 'id'),
    name: readString(name, 'name').trim(),
    text:
      rawArguments && typeof rawArguments === 'object'
        ? JSON.stringify(rawArguments)
        : readString(rawArguments, 'arguments'),
  };
}

/** Whether the fragment starts a new call after `call`, when `index` does not distinguish them. */
function isNewCallStart({ id, name, text }: Fragment, call: OpenCall): boolean {
  if (!name || !call.name) return false;
  if (id) return true;
  if (!call.text) return name !== call.name && text.startsWith('{');
  const isPossibleStart = name !== call.name || text.startsWith('{');
  return isPossibleStart && hasCompleteArguments(call);
}

function hasCompleteArguments({ text }: OpenCall): boolean {
  return text.trimEnd().endsWith('}') && 'input' in parseToolInput(text);
}

function isSameCall(earlierCall: OpenCall, { name, text }: OpenCall): boolean {
  if (name && name !== earlierCall.name) return false;
  const { input } = parseToolInput(text);
  return input !== undefined && isJsonEqual(input, parseToolInput(earlierCall.text).input);
}
