import type { Agent } from '../agent/agent';
import { importHistory } from '../conversation/store/reduce-history';
import type { Message } from '../model/message';
import { arrayOf, isNumber, isString, objectOf } from '../transport/decode';
import { isObject, tryParseJson } from '../util/json';
import { decodeFiles, getEncodedFiles, hasUnencodedFiles } from './encoded-files';
import type { StoredNode, StoredState } from './replica';
import { createCorruptError, createNewerVersionError } from './storage-error';

/** Raise it only with a migration from every earlier version. */
export const VERSION = 2;

/** A write changes few nodes, so the others are not serialised again. */
const textsByNode = /* @__PURE__ */ new WeakMap<StoredNode, string>();

/** A list of messages, with no branches and no turn records. */
interface Format1 extends Pick<StoredState, 'requests' | 'extra'> {
  readonly messages: readonly Message[];
}

/** What every key of an agent starts with. A query string may hold a secret, so only its hash is used. */
export function getScope(prefix: string, { connection }: Pick<Agent, 'connection'>): string {
  const [location = '', query] = connection.endpoint.split('?');
  return `${prefix}:${encodeURIComponent(query ? `${location}?${hashText(query)}` : location)}:`;
}

export function getKey(scope: string, id: string): string {
  return scope + encodeURIComponent(id);
}

export function serialize(
  state: StoredState,
  replacer?: (key: string, value: unknown) => unknown,
): string {
  const serializeNode = (node: StoredNode): string =>
    JSON.stringify({ ...node, files: undefined, unsentFiles: getEncodedFiles(node) }, replacer);
  const nodeTexts = state.nodes.map((node) => {
    if (replacer || hasUnencodedFiles(node)) return serializeNode(node);
    let text = textsByNode.get(node);
    if (!text) textsByNode.set(node, (text = serializeNode(node)));
    return text;
  });
  const head = JSON.stringify({ version: VERSION, ...state, nodes: undefined }, replacer);
  return `${head.slice(0, -1)},"nodes":[${nodeTexts.join()}]}`;
}

export function deserialize(text: string, key: string): StoredState {
  const entry = tryParseJson(text);
  const version = isObject(entry) ? entry['version'] : undefined;
  if (isNumber(version) && version > VERSION) throw createNewerVersionError();
  const requests = arrayOf(objectOf({ id: isString, kind: isString }));
  if (version === 1 && objectOf({ messages: arrayOf(isMessage), requests })(entry)) {
    return migrateFormat1(entry as Format1);
  }
  const turns = arrayOf(
    objectOf({ id: isString, messageId: isString, status: isString, answers: Array.isArray }),
  );
  if (version === VERSION && objectOf({ nodes: arrayOf(isNode), turns, requests })(entry)) {
    const state = entry as StoredState;
    return { ...state, nodes: state.nodes.map(restoreUnsentFiles) };
  }
  throw createCorruptError(key);
}

export function isNode(value: unknown): value is StoredNode {
  return isObject(value) && isNumber(value['sequence']) && isMessage(value['message']);
}

/** 32-bit FNV-1a. */
export function hashText(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0).toString(16);
}

function restoreUnsentFiles(node: StoredNode): StoredNode {
  if (!('unsentFiles' in node)) return node;
  const { unsentFiles, ...fields } = node;
  const files = decodeFiles(unsentFiles);
  return files ? { ...fields, files } : fields;
}

function isPart(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { type, text } = value;
  return type === 'text' || type === 'reasoning' ? isString(text ?? '') : isString(type);
}

function isMessage(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { id, role, status, parts } = value;
  return isString(id) && isString(role) && isString(status) && arrayOf(isPart)(parts);
}

function migrateFormat1({ messages: history, requests, extra }: Format1): StoredState {
  const { messages, turnRecords } = importHistory(history);
  // Of a server history, only the undelivered messages were stored.
  const isServerHistory = !extra && messages.every(({ undelivered }) => undelivered);
  const nodes = messages.map((message, index): StoredNode => ({
    message,
    parentId: isServerHistory ? message.sentAfter : (messages[index - 1]?.id ?? null),
    sequence: index + 1,
  }));
  return { nodes, turns: turnRecords, requests, extra };
}
