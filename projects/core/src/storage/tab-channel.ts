import { Observable, Subject, merge, share } from 'rxjs';
import type { ComposerDraft } from '../model/composer-draft';
import type { ErrorData } from '../model/error-data';
import type { Answer } from '../model/request';
import type { Change } from './replica';

export type TabPayload =
  | { readonly type: 'cleared' | 'listChanged' }
  | { readonly type: 'opened' | 'deleted' | 'stop' | 'serverHistoryChanged' }
  | {
      readonly type: 'changed';
      readonly change: Change;
      /** The sender's `state.error`, where a turn has changed. */
      readonly error?: ErrorData | null | undefined;
    }
  | { readonly type: 'extraChanged'; readonly extra: object }
  | {
      readonly type: 'draftChanged';
      readonly patch: Partial<ComposerDraft>;
      /** The sender has overwritten its inherited copy, which says nothing about the original. */
      readonly isCopyReplaced?: boolean;
    }
  | {
      readonly type: 'respond';
      readonly id: string;
      readonly ownerId: string;
      readonly requestId: string;
      readonly answer: Answer;
    }
  | { readonly type: 'responded'; readonly id: string; readonly isAccepted: boolean };

/** A message between tabs. `key` is that of a conversation, or empty for the whole storage. */
export type TabMessage = TabPayload & { readonly key: string; readonly senderId: string };

/** The key of the object that stands for a Blob. */
const BLOB_KEY = '\0blob';

/** Carries messages between the tabs that share a storage, and between conversations in one tab. */
export class TabChannel {
  readonly #localMessages$ = new Subject<TabMessage>();
  /** Incremented before any listener is notified of a clear, so that none writes its state back. */
  clearCount = 0;
  #channel: BroadcastChannel | undefined;

  /** From other tabs. The channel is open only while this has subscribers. */
  readonly remoteMessages$ = new Observable<TabMessage>((subscriber) => {
    if (!this.carriesClears()) return undefined;
    const channel = (this.#channel = new BroadcastChannel(this.#name));
    channel.onmessage = ({ data }: MessageEvent<EncodedMessage>) => {
      const message = decode(data);
      if (this.#carries(message)) subscriber.next(this.#countClear(message));
    };
    return () => {
      channel.close();
      this.#channel = undefined;
    };
  }).pipe(share());

  /** Also from this tab, whose messages arrive at once. */
  readonly messages$ = merge(this.remoteMessages$, this.#localMessages$);
  readonly #name: string;

  constructor(
    name: string,
    readonly isEnabled: () => boolean,
    readonly carriesClears: () => boolean,
  ) {
    this.#name = name;
  }

  post(message: TabMessage): void {
    if (this.#carries(message)) {
      const channel = this.#channel ?? new BroadcastChannel(this.#name);
      channel.postMessage(encode(message));
      if (channel !== this.#channel) channel.close();
    }
    this.#localMessages$.next(this.#countClear(message));
  }

  #carries({ type }: TabMessage): boolean {
    return type === 'cleared' ? this.carriesClears() : this.isEnabled();
  }

  #countClear(message: TabMessage): TabMessage {
    if (message.type === 'cleared') this.clearCount++;
    return message;
  }
}

type EncodedMessage = readonly [json: string, blobs: readonly Blob[]];

/** As JSON, because an app's options and metadata may hold values that cannot be cloned. */
function encode(message: TabMessage): EncodedMessage {
  const blobs: Blob[] = [];
  const replaceBlob = (_key: string, value: unknown): unknown =>
    value instanceof Blob ? { [BLOB_KEY]: blobs.push(value) - 1 } : value;
  // A replacer is called for every value, which is slow on a large tool input.
  return [JSON.stringify(message, hasFiles(message) ? replaceBlob : undefined), blobs];
}

function hasFiles(message: TabMessage): boolean {
  if (message.type === 'changed') return message.change.nodes.some(([, node]) => node?.files);
  return message.type === 'draftChanged';
}

function decode([json, blobs]: EncodedMessage): TabMessage {
  const reviveBlob = (_key: string, value: unknown): unknown =>
    blobs[(value as Record<string, number> | null)?.[BLOB_KEY] ?? -1] ?? value;
  return JSON.parse(json, blobs.length ? reviveBlob : undefined) as TabMessage;
}
