import { isObject, textOf, type Draft, type Message, type Part, type ToolPart } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { fromAgUiMessages } from './from-wire';
import { getCallNative } from './native';
import { preserveEdit } from './requests';
import { sentMessagesBySnapshot } from './sent-messages';
import { getStateChanges } from './state-changes';
import { toAgUiMessages, toResult, isCompleteCall } from './to-wire';
import type { AgUiMessage, AgUiWireEvent } from './wire';

/** A user or system message and the replies that follow it. */
interface Exchange {
  readonly prompt?: Message;
  readonly replies: Message[];
}

/**
 * Returns the transcript after a `MESSAGES_SNAPSHOT`. The snapshot takes precedence, except for
 * client-only state: the final status of replies and calls, the current prompt and streaming parts.
 */
export function mergeSnapshot(event: AgUiWireEvent<'MESSAGES_SNAPSHOT'>, draft: Draft): Message[] {
  const { messages: snapshot } = event;
  const { reply: currentReply } = draft;
  const localExchanges = groupExchanges(draft.messages.filter((message) => !message.undelivered));
  const activeExchange =
    currentReply && localExchanges.find(({ replies }) => replies.includes(currentReply));
  const sentMessages = draft.messages.some(({ role }) => role === 'user')
    ? undefined
    : fromAgUiMessages(sentMessagesBySnapshot.get(snapshot) ?? []);
  const prompt = sentMessages?.findLast(({ role }) => role === 'user') ?? activeExchange?.prompt;
  const wireMessages = prompt
    ? withPrompt(snapshot, prompt, sentMessages?.length ? sentMessages : draft.messages)
    : snapshot;
  const remoteExchanges = groupExchanges(fromAgUiMessages(wireMessages));
  const localByPromptId = new Map(
    localExchanges
      .filter((exchange) => exchange !== activeExchange)
      .map((exchange) => [getPromptId(exchange), exchange]),
  );
  const isInScope = createScopePredicate(event);
  // A snapshot without the current prompt predates the reply, so it must not remove reply parts.
  const isSnapshotOutdated = wireMessages !== snapshot && !remoteExchanges.at(-1)?.replies.length;

  const shouldRetain = (part: Part, isActiveExchange: boolean): boolean =>
    (isActiveExchange && (isSnapshotOutdated || isUnfinished(part))) || !isInScope(part);

  return remoteExchanges.flatMap((exchange, index) => {
    const isActiveExchange = !!activeExchange && index === remoteExchanges.length - 1;
    const localExchange = isActiveExchange
      ? activeExchange
      : localByPromptId.get(getPromptId(exchange));
    const [remoteReply] = exchange.replies;
    const parts = mergeParts(
      (remoteReply?.parts ?? []).map((part) => (isActiveExchange ? toRunningPart(part) : part)),
      localExchange?.replies.flatMap((reply) => reply.parts) ?? [],
      (part) => shouldRetain(part, isActiveExchange),
    );
    const reply = (isActiveExchange ? currentReply : localExchange?.replies.at(-1)) ?? remoteReply;
    return [
      ...(exchange.prompt ? [mergePrompt(exchange.prompt, localExchange?.prompt)] : []),
      ...(reply && (parts.length || isActiveExchange || getStateChanges(reply).length)
        ? [{ ...reply, parts }]
        : []),
    ];
  });
}

/** Creates a predicate for the parts that the snapshot would include if the server had them. */
function createScopePredicate({
  messages,
  metadata,
}: AgUiWireEvent<'MESSAGES_SNAPSHOT'>): (part: Part) => boolean {
  const roles = new Set(messages.map(({ role }) => role));
  // The official client's middleware lists the activity types in scope. `null` means all types.
  const clientMetadata = metadata?.['@ag-ui/client'];
  const activityTypes = isObject(clientMetadata)
    ? clientMetadata['authoritativeActivityTypes']
    : undefined;
  return (part) => {
    if (part.type === 'tool') return isCompleteCall(part);
    if (part.type === 'reasoning') return roles.has('reasoning');
    if (part.type !== 'data') return true;
    return Array.isArray(activityTypes)
      ? activityTypes.includes(part.name)
      : activityTypes === null || roles.has('activity');
  };
}

function groupExchanges(messages: readonly Message[]): Exchange[] {
  const exchanges: Exchange[] = [{ replies: [] }];
  for (const message of messages) {
    if (message.role === 'assistant') exchanges.at(-1)?.replies.push(message);
    else exchanges.push({ prompt: message, replies: [] });
  }
  return exchanges;
}

function getPromptId({ prompt }: Exchange): string | undefined {
  return prompt?.serverId ?? prompt?.id;
}

/** Inserts `prompt` into `snapshot`, unless the snapshot has it under the same or another id. */
function withPrompt(
  snapshot: readonly AgUiMessage[],
  prompt: Message,
  localMessages: readonly Message[],
): readonly AgUiMessage[] {
  const wirePrompt = toAgUiMessages([prompt]);
  if (snapshot.some(({ id }) => id === wirePrompt[0]?.id)) return snapshot;
  const precedingIds = new Set(
    toAgUiMessages(localMessages.slice(0, localMessages.indexOf(prompt))).map(
      (message) => message.id,
    ),
  );
  const insertIndex = snapshot.findLastIndex(({ id }) => precedingIds.has(id)) + 1;
  const lastUserMessage = fromAgUiMessages(snapshot.slice(insertIndex)).findLast(
    ({ role }) => role === 'user',
  );
  if (lastUserMessage && textOf(lastUserMessage) === textOf(prompt)) return snapshot;
  return snapshot.toSpliced(lastUserMessage ? snapshot.length : insertIndex, 0, ...wirePrompt);
}

function mergePrompt(remote: Message, local: Message | undefined): Message {
  if (!local) return remote;
  const isSameText = textOf(local) === textOf(remote);
  if (remote.id === (local.serverId ?? local.id)) {
    return isSameText ? local : { ...local, parts: remote.parts };
  }
  return isSameText ? { ...local, serverId: remote.id } : remote;
}

/** Merges by type and id. A retained local part stays after the part that preceded it. */
function mergeParts(
  remote: readonly Part[],
  local: readonly Part[],
  shouldRetain: (part: Part) => boolean,
): Part[] {
  const getPartKey = ({ type, id }: Part): string => `${type} ${id}`;
  const slots = remote.map((part) => ({ part, merged: part, followingParts: [] as Part[] }));
  // Reversed so that the first of several parts with the same key takes precedence.
  const slotsByKey = new Map(slots.toReversed().map((slot) => [getPartKey(slot.part), slot]));
  const leadingParts: Part[] = [];
  let retainedParts = leadingParts;
  for (const part of local) {
    const slot = slotsByKey.get(getPartKey(part));
    if (slot) {
      slot.merged = mergePart(slot.part, part);
      retainedParts = slot.followingParts;
    } else if (shouldRetain(part)) {
      retainedParts.push(part);
    }
  }
  return [
    ...leadingParts,
    ...slots.flatMap(({ merged, followingParts }) => [merged, ...followingParts]),
  ];
}

function mergePart(remote: Part, local: Part): Part {
  if (remote.type === 'tool') {
    return mergeCall(preserveEdit(remote, local as ToolPart), local as ToolPart);
  }
  // A snapshot can be older than the received deltas, and the next delta appends to the local text.
  const isLocalAhead =
    'streaming' in local && 'text' in remote && local.text.startsWith(remote.text);
  if (isLocalAhead) return local;
  const merged = { ...local, ...remote };
  return isJsonEqual(merged, local) ? local : merged;
}

function mergeCall(remote: ToolPart, local: ToolPart): ToolPart {
  const hasResult = getCallNative(remote).result !== undefined;
  // The server echoes client-generated results unmarked, so only the content identifies them.
  const isEcho = hasResult && isJsonEqual(remote.output, toResult(local).content);
  if (hasResult && !isEcho && local.approval?.approved !== false) {
    return local.approval ? { ...remote, approval: local.approval } : remote;
  }
  const { input, inputText } = remote;
  const isSameInput = input === undefined || isJsonEqual(input, local.input);
  return isSameInput || local.status === 'queued' ? local : { ...local, input, inputText };
}

function isUnfinished(part: Part): boolean {
  return part.type === 'tool' ? /^(queued|running)$/.test(part.status) : 'streaming' in part;
}

/** In the current reply, a call without a result can still receive one. */
function toRunningPart(part: Part): Part {
  return part.type === 'tool' && part.status === 'unknown' ? { ...part, status: 'running' } : part;
}
