import type { DBSchema, IDBPDatabase, IDBPTransaction } from 'idb';
import type { FileRecord } from './indexed-db-records';

/** Version 1 had no `segments`. */
export const SCHEMA_VERSION = 2;
export const STORE_NAMES = ['nodes', 'segments', 'files', 'attributes'] as const;

export interface Schema extends DBSchema {
  /** A node's JSON, or a tombstone. It overrides that message's line in `segments`. */
  nodes: { key: [key: string, messageId: string]; value: string };
  /** The JSON of many nodes, one on each line. */
  segments: { key: [key: string, index: number]; value: string };
  files: { key: [key: string, messageId: string]; value: FileRecord };
  /** `head` is the conversation's JSON without its nodes. */
  attributes: { key: [name: string, key: string]; value: unknown };
}

export type Database = IDBPDatabase<Schema>;
export type Transaction<Mode extends IDBTransactionMode = 'readwrite'> = IDBPTransaction<
  Schema,
  typeof STORE_NAMES,
  Mode
>;

export function upgradeSchema(database: Database): void {
  for (const name of STORE_NAMES) {
    if (!database.objectStoreNames.contains(name)) database.createObjectStore(name);
  }
}

/** The records of one conversation. An array sorts after every string and number. */
export function getKeyRange(key: string): IDBKeyRange {
  return IDBKeyRange.bound([key], [key, []]);
}
