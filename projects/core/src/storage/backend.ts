import type { Observable } from 'rxjs';
import type { Answer } from '../model/request';
import type { Change, Replica, StoredState } from './replica';

/** The default title and the time of a conversation. */
export interface Summary {
  readonly title: string;
  readonly updatedAt: number;
}

/** What the user has done to a conversation's entry in the list. */
export interface Label {
  readonly customTitle?: string;
  readonly isDeleted?: true;
}

/** The small records that a conversation has beside its messages. */
export interface Attributes {
  readonly summary: Summary;
  readonly label: Label;
  readonly draft: {
    readonly text: string;
    readonly answers: Readonly<Record<string, Answer>>;
    /** On the draft of a new conversation: when it was written, in epoch milliseconds. */
    readonly inheritableSince?: number;
    /** On a backup that replaces the stored draft. Any other is used only if there is none. */
    readonly isLatest?: boolean;
  };
  readonly draftFiles: readonly File[];
  /** The result of the agent's `selectStoredExtra`. */
  readonly extra: object;
}

export const ATTRIBUTE_NAMES = ['summary', 'label', 'draft', 'draftFiles', 'extra'] as const;

export interface ReadResult {
  readonly state?: StoredState | undefined;
  /** Why all or part of the entry is unreadable. */
  readonly error?: unknown;
  /** Writing would destroy what could not be read. */
  readonly isReadOnly?: boolean;
}

export interface WriteRequest {
  readonly change: Change;
  /** It includes the change. */
  readonly replica: Replica;
  /** Whether the change removes text or a file from a message that keeps its id. */
  readonly hasReplacedText?: boolean;
  /** Present where the replica lacks other tabs' changes: what this tab last read or wrote. */
  readonly base?: StoredState | undefined;
  /** Called for each message whose waiting call another tab has handled since `base`. */
  readonly onConflict?: (messageId: string) => void;
  /** Called if the write succeeds only without the bytes of a file. */
  readonly onFileOmitted?: () => void;
}

/** Where conversations are kept. Its calls are made one at a time. */
export interface StorageBackend {
  /** How much of a streaming reply a crash can lose. */
  readonly streamingSaveIntervalMs: number;
  /** Whether the other tabs of this origin are known to use the same data. */
  isShared(): boolean;
  /** Whether they may, as with an app's own store. They then receive only `clear()`. */
  mayBeShared(): boolean;
  /** Whether another tab can write between two of its calls to the store. */
  needsLock(): boolean;
  /** It never errors: a failure is in the result. */
  read(key: string): Observable<ReadResult>;
  write(key: string, request: WriteRequest): Observable<unknown>;
  /** Removes a conversation with its attributes. */
  remove(key: string): Observable<unknown>;
  clear(): Observable<unknown>;

  readAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
  ): Observable<Attributes[Name] | undefined>;
  /** `undefined` removes it. */
  writeAttribute<Name extends keyof Attributes>(
    key: string,
    name: Name,
    value: Attributes[Name] | undefined,
  ): Observable<unknown>;
  /** Writes synchronously, for a backend whose writes may not outlast the page. */
  backUpDraft?(key: string, draft: Attributes['draft']): Observable<unknown>;
  /** The drafts of the conversations whose keys start with `scope`, by key. */
  listDrafts(scope: string): Observable<(readonly [key: string, draft: Attributes['draft']])[]>;
  /** The summaries and labels of the conversations whose keys start with `scope`, by key. */
  list(scope: string): Observable<(readonly [key: string, fields: Partial<Summary> & Label])[]>;
  /** Whether to keep the summary of a conversation whose history is on the server. */
  keepsServerSummaries(scope: string): Observable<boolean>;
}
