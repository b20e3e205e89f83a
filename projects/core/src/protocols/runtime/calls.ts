import type { Observable } from 'rxjs';
import type { Call, CallOptions, Http } from 'turnstream';
import { createId, omit } from 'turnstream/internal';
import type { Client } from './client';
import type { RuntimeEvent } from './events';
import type {
  ApprovalInput,
  CreateConversationInput,
  InteractionInput,
  Keyed,
  ListConversationsInput,
  StreamMessageInput,
  UploadInput,
} from './inputs';
import type {
  ConversationPage,
  RuntimeConversation,
  RuntimeHistory,
  RuntimePolicy,
  UploadedFile,
} from './wire';

/**
 * The cold calls, with the names of AgentShelf's SDK. All but `streamMessage` emit once and
 * complete. An answer or upload reads the policy first.
 */
export interface RuntimeCalls {
  /** Emits the server's capabilities and limits. */
  getPolicy(options?: CallOptions): Observable<RuntimePolicy>;
  /** Emits the new conversation, or the one already created with the same `idempotencyKey`. */
  createConversation(
    input?: CreateConversationInput & CallOptions,
  ): Observable<RuntimeConversation>;
  /** Emits one page. */
  listConversations(input?: ListConversationsInput & CallOptions): Observable<ConversationPage>;
  /** Emits the history. */
  getConversationMessages(
    conversationRef: string,
    options?: CallOptions,
  ): Observable<RuntimeHistory>;
  /** Emits a turn's events, and completes after `message:complete` or `error`. */
  streamMessage(input: StreamMessageInput & CallOptions): Observable<RuntimeEvent>;
  /** Answers a question, if the policy allows. The turn's stream confirms it. */
  respondToInteraction(input: InteractionInput & CallOptions): Observable<void>;
  /** Approves or denies, if the policy allows. The turn's stream confirms it. */
  respondToApproval(input: ApprovalInput & CallOptions): Observable<void>;
  /** Uploads a file for `fileRefs`, if the policy allows. */
  uploadFile(input: UploadInput & CallOptions): Observable<UploadedFile>;
}

export function createCalls(call: Call, createClient: (http: Http) => Client): RuntimeCalls {
  /**
   * Generates the idempotency key at call time, so that resubscribing does not repeat the mutation.
   */
  const callMutation = <Input extends Keyed & CallOptions, Result>(
    input: Input,
    send: (
      client: Client,
      keyedInput: Omit<Input, 'signal'> & Required<Keyed>,
    ) => Observable<Result>,
  ): Observable<Result> => {
    const keyedInput = {
      ...omit(input, 'signal'),
      idempotencyKey: input.idempotencyKey ?? createId(),
    };
    return call((http) => send(createClient(http), keyedInput), input);
  };

  return {
    getPolicy: (options) => call((http) => createClient(http).getPolicy(), options),
    listConversations: (input = {}) =>
      call((http) => createClient(http).listConversations(omit(input, 'signal')), input),
    getConversationMessages: (conversationRef, options) =>
      call((http) => createClient(http).getConversationMessages(conversationRef), options),
    createConversation: (input = {}) =>
      callMutation(input, (client, keyedInput) => client.createConversation(keyedInput)),
    streamMessage: (input) =>
      callMutation(input, (client, keyedInput) => client.streamMessage(keyedInput)),
    respondToInteraction: (input) =>
      callMutation(input, (client, keyedInput) => client.respondToInteraction(keyedInput)),
    respondToApproval: (input) =>
      callMutation(input, (client, keyedInput) => client.respondToApproval(keyedInput)),
    uploadFile: (input) =>
      callMutation(input, (client, keyedInput) => client.uploadFile(keyedInput)),
  };
}
