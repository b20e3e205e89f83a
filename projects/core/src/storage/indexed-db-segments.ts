import { isString } from '../transport/decode';
import { isObject, tryParseJson } from '../util/json';
import { isNode } from './format';
import { STORE_NAMES, getKeyRange, type Database, type Transaction } from './indexed-db-schema';
import { isTextRemoved } from './is-text-removed';
import { compareNodes, type StoredNode } from './replica';

/*
 * Reading costs far more for each record than for each byte, so older messages are compacted into
 * segments. A save cannot change a segment, because it must not wait for a read while the page unloads.
 */

/** Chromium moves a value of over 64 KiB to a file of its own, and a character can take two bytes. */
const MAX_SEGMENT_LENGTH = 30_000;

interface NodeRecords {
  readonly nodes: StoredNode[];
  readonly segments: readonly string[];
  /** How many records are outside the segments. */
  readonly recordCount: number;
  /** The message ids of those records that could be parsed. */
  readonly recordIds: ReadonlySet<string>;
  /** Whether a deletion or a replacement has not been compacted, so a segment may have the old text. */
  readonly hasRemovedText: boolean;
  readonly corruptLines: readonly string[];
  /** Whether `nodes` lacks a message that could not be parsed. */
  readonly isCorrupt: boolean;
}

/** The record that hides a deleted message's line in a segment. */
export function toTombstone(messageId: string): string {
  return JSON.stringify({ deletedId: messageId });
}

export async function readNodes(
  transaction: Transaction<IDBTransactionMode>,
  key: string,
): Promise<NodeRecords> {
  const [segments, records] = await Promise.all([
    transaction.objectStore('segments').getAll(getKeyRange(key)),
    transaction.objectStore('nodes').getAll(getKeyRange(key)),
  ]);
  // Parsing each line limits corruption to the messages that it affects.
  const lines = segments.flatMap((segment) => segment.split('\n'));
  const lineValues = lines.map((line) => tryParseJson(line));
  const recordValues = records.map((json) => tryParseJson(json));
  const segmentNodes = lineValues.filter(isNode);
  const recordNodes = recordValues.filter(isNode);
  const deletedIds = recordValues.filter(isTombstone).map(({ deletedId }) => deletedId);
  const recordMessages = new Map(recordNodes.map(({ message }) => [message.id, message]));
  const recordIds = new Set([...recordMessages.keys(), ...deletedIds]);
  const corruptLines =
    segmentNodes.length < lines.length
      ? lines.filter((_, index) => !isNode(lineValues[index]))
      : [];
  const isReplaced = ({ message }: StoredNode): boolean =>
    isTextRemoved(message, recordMessages.get(message.id) ?? message);
  return {
    nodes: segmentNodes.filter(({ message }) => !recordIds.has(message.id)).concat(recordNodes),
    segments,
    recordCount: records.length,
    recordIds,
    hasRemovedText: deletedIds.length > 0 || segmentNodes.some(isReplaced),
    corruptLines,
    isCorrupt: corruptLines.length > 0 || recordIds.size < records.length,
  };
}

/** Moves a conversation's records into its segments, in one transaction. What is corrupt is kept. */
export async function compactNodes(database: Database, key: string): Promise<void> {
  const transaction = database.transaction(STORE_NAMES, 'readwrite');
  const compact = async (): Promise<void> => {
    const { nodes, segments, recordCount, recordIds, corruptLines } = await readNodes(
      transaction,
      key,
    );
    const store = transaction.objectStore('segments');
    const lines = nodes.sort(compareNodes).map((node) => JSON.stringify(node));
    const newSegments = toSegments([...corruptLines, ...lines]);
    for (const [index, text] of newSegments.entries()) {
      if (text !== segments[index]) await store.put(text, [key, index]);
    }
    await store.delete(IDBKeyRange.bound([key, newSegments.length], [key, []]));
    const hasCorruptRecord = recordIds.size < recordCount;
    const recordRanges = hasCorruptRecord
      ? [...recordIds].map((id) => IDBKeyRange.only([key, id]))
      : [getKeyRange(key)];
    await Promise.all(recordRanges.map((range) => transaction.objectStore('nodes').delete(range)));
  };
  // A request that fails aborts the transaction, but one that throws would commit the earlier ones.
  const abort = (): void => {
    if (!transaction.error) transaction.abort();
  };
  await Promise.all([compact().catch(abort), transaction.done]);
}

function toSegments(lines: readonly string[]): string[] {
  const segments: string[] = [];
  for (const line of lines) {
    const lastSegment = segments.at(-1);
    if (lastSegment && lastSegment.length + line.length < MAX_SEGMENT_LENGTH) {
      segments[segments.length - 1] = `${lastSegment}\n${line}`;
    } else {
      segments.push(line);
    }
  }
  return segments;
}

function isTombstone(value: unknown): value is { readonly deletedId: string } {
  return isObject(value) && isString(value['deletedId']);
}
