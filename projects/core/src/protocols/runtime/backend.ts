import type { Observable } from 'rxjs';
import type { RuntimeEvent } from './events';
import type {
  ApprovalInput,
  CreateConversationInput,
  InteractionInput,
  ListConversationsInput,
  StreamMessageInput,
  UploadInput,
  WithKey,
} from './inputs';

/** Returns `true` while the agent waits for the user, which suspends the idle timeout. */
export type IsWaiting = () => boolean;

/** Performs the calls over HTTP or through an SDK. Validates events; `Client` validates results. */
export interface Backend {
  getPolicy(): Observable<unknown>;
  createConversation(input: WithKey<CreateConversationInput>): Observable<unknown>;
  listConversations(input: ListConversationsInput): Observable<unknown>;
  getConversationMessages(conversationRef: string): Observable<unknown>;
  streamMessage(input: WithKey<StreamMessageInput>, isWaiting: IsWaiting): Observable<RuntimeEvent>;
  /** Replays the running turn from its start, and emits nothing if there is none. */
  readonly rejoin?: (conversationRef: string, isWaiting: IsWaiting) => Observable<RuntimeEvent>;
  respondToInteraction(input: WithKey<InteractionInput>): Observable<unknown>;
  respondToApproval(input: WithKey<ApprovalInput>): Observable<unknown>;
  uploadFile(input: WithKey<UploadInput>): Observable<unknown>;
  readonly downloadFile?: (fileRef: string) => Observable<Blob>;
}
