import { defer, map, of, type Observable } from 'rxjs';
import { StreamError } from 'turnstream';
import type { Backend } from './backend';
import { readPolicy } from './decode';
import { mapSdkError, fromRuntimeStream, type RuntimeStream } from './from-runtime-stream';
import type {
  ApprovalInput,
  CreateConversationInput,
  InteractionInput,
  ListConversationsInput,
  StreamMessageInput,
  UploadInput,
  WithKey,
} from './inputs';
import { defineRuntimeAgent, type RuntimeAgent } from './definition';
import type { RuntimePolicy } from './wire';

/** A promise-based client. Its results must have the same shapes as the HTTP responses. */
export interface RuntimeSdk {
  createConversation(input: WithKey<CreateConversationInput>): PromiseLike<unknown>;
  getConversationMessages(conversationRef: string): PromiseLike<unknown>;
  streamMessage(input: WithKey<StreamMessageInput> & { signal: AbortSignal }): RuntimeStream;
  listConversations?(input: ListConversationsInput): PromiseLike<unknown>;
  respondToInteraction?(input: WithKey<InteractionInput>): PromiseLike<unknown>;
  respondToApproval?(input: WithKey<ApprovalInput>): PromiseLike<unknown>;
  uploadFile?(input: WithKey<UploadInput>): PromiseLike<unknown>;
  getPolicy?(): PromiseLike<unknown>;
}

/** Options of {@link runtimeFromSdk}. */
export interface RuntimeSdkOptions {
  /**
   * Default: the result of `getPolicy`, or without that method, inferred from the SDK's methods.
   * Unless it sets `capabilities.files`, files are enabled if the SDK has `uploadFile`.
   */
  readonly policy?: RuntimePolicy;
  /** Whether a reused idempotency key replays the reply, which `retry()` uses. Default: `false`. */
  readonly replaysByKey?: boolean;
}

/**
 * Creates an agent that delegates its calls to `sdk`, which handles credentials and reconnection.
 */
export function runtimeFromSdk(sdk: RuntimeSdk, options: RuntimeSdkOptions = {}): RuntimeAgent {
  const { policy = sdk.getPolicy ? undefined : inferPolicy(sdk), replaysByKey = false } = options;
  const backend: Backend = {
    getPolicy: () =>
      (policy ? of(policy) : callSdk('getPolicy', () => sdk.getPolicy?.())).pipe(
        map((result) => withFilesCapability(readPolicy(result), sdk)),
      ),
    createConversation: (input) =>
      callSdk('createConversation', () => sdk.createConversation(input)),
    listConversations: (input) =>
      callSdk('listConversations', () => sdk.listConversations?.(input)),
    getConversationMessages: (ref) =>
      callSdk('getConversationMessages', () => sdk.getConversationMessages(ref)),
    streamMessage: (input) =>
      fromRuntimeStream((signal) => sdk.streamMessage({ ...input, signal })),
    respondToInteraction: (input) =>
      callSdk('respondToInteraction', () => sdk.respondToInteraction?.(input)),
    respondToApproval: (input) =>
      callSdk('respondToApproval', () => sdk.respondToApproval?.(input)),
    uploadFile: (input) => callSdk('uploadFile', () => sdk.uploadFile?.(input)),
  };
  return defineRuntimeAgent(() => backend, replaysByKey);
}

function inferPolicy(sdk: RuntimeSdk): RuntimePolicy {
  return {
    capabilities: {
      interactions: !!sdk.respondToInteraction,
      approvals: !!sdk.respondToApproval,
    },
  };
}

/** `capabilities.files` is our own field, so an SDK's policy does not have it. */
function withFilesCapability(policy: RuntimePolicy, sdk: RuntimeSdk): RuntimePolicy {
  const { capabilities } = policy;
  return {
    ...policy,
    capabilities: {
      ...capabilities,
      files: capabilities?.files ?? !!sdk.uploadFile,
      downloads: false,
    },
  };
}

function callSdk(
  method: keyof RuntimeSdk,
  call: () => PromiseLike<unknown> | undefined,
): Observable<unknown> {
  return defer(() => {
    const result = call();
    if (result) return result;
    throw new StreamError(
      'capability_disabled',
      `runtimeFromSdk(): sdk.${method}() must exist and return a promise.`,
    );
  }).pipe(mapSdkError('network_error'));
}
