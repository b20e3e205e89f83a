import {
  getToolCalls,
  type ConversationState,
  type Message,
  type PageToolPart,
  type UserRequest,
} from 'turnstream';
import { compact, toResultText } from 'turnstream/internal';
import type { Activity, BridgeState, Confirmation, TimelineItem } from './bridge-state';
import type { ChatMessage } from './wire';
import { toChatMessages } from './to-wire';

/** The state derived from one message. */
interface MessageView {
  readonly messages: readonly ChatMessage[];
  readonly activities: readonly Activity[];
}

/** Derives the bridge state. It is memoized, so unchanged values keep their identity. */
export const toBridgeState = /* @__PURE__ */ memoize(
  ({ messages: source, requests, busy, error }: ConversationState): BridgeState => {
    const timeline: TimelineItem[] = [];
    const messages: ChatMessage[] = [];
    const activities: Activity[] = [];
    for (const view of source.map(toMessageView)) {
      if (view.messages[0]?.content) timeline.push({ kind: 'message', index: messages.length });
      for (const { call } of view.activities) timeline.push({ kind: 'activity', callId: call.id });
      messages.push(...view.messages);
      activities.push(...view.activities);
    }
    const confirmation = requests[0] ? toConfirmation(requests[0]) : null;
    return deepFreeze({ timeline, messages, activities, confirmation, busy, error });
  },
);

const toMessageView = /* @__PURE__ */ memoize((message: Message): MessageView => {
  const activities = getToolCalls([message]).map(toActivity);
  const isPending = (id: string): boolean =>
    activities.some(({ call, result }) => call.id === id && !result);
  const messages = toChatMessages(message).filter(
    (entry) => entry.role !== 'tool' || !isPending(entry.tool_call_id),
  );
  return { messages, activities };
});

const toActivity = /* @__PURE__ */ memoize((part: PageToolPart): Activity => {
  const { id, name, input, status, output, errorCode } = part;
  const call = { id, name, arguments: input };
  if (status === 'queued' || status === 'awaiting-confirmation' || status === 'running') {
    return { call, status };
  }
  const outcome =
    status === 'success'
      ? { ok: true, ...compact({ data: output }) }
      : { ok: false, code: errorCode ?? ('turn_ended' as const) };
  return { call, status, result: { callId: id, text: toResultText(part), ...outcome } };
});

const toConfirmation = /* @__PURE__ */ memoize((request: UserRequest): Confirmation | null => {
  if (request.kind !== 'approval') return null;
  const { id, toolCallId = id, toolName: name = '', title = name, description = '' } = request;
  return { id, call: { id: toolCallId, name, arguments: request.input }, title, description };
});

/**
 * Caches `derive` by the identity of its argument, which is safe because the state is immutable.
 */
function memoize<Source extends object, Derived>(
  derive: (source: Source) => Derived,
): (source: Source) => Derived {
  const cache = new WeakMap<Source, Derived>();
  return (source) => {
    if (!cache.has(source)) cache.set(source, derive(source));
    return cache.get(source) as Derived;
  };
}

/** Freezes every unfrozen object. It is iterative, because the model controls the nesting depth. */
function deepFreeze<T>(root: T): T {
  const pending: unknown[] = [root];
  for (const value of pending) {
    if (typeof value !== 'object' || value === null || Object.isFrozen(value)) continue;
    for (const child of Object.values(Object.freeze(value))) pending.push(child);
  }
  return root;
}
