import { EMPTY, delay, filter, map, of, switchMap, tap, type Observable, type Subject } from 'rxjs';
import { trackRequests } from './track-requests';
import type { Backend, IsWaiting } from './backend';
import type { RuntimeEvent } from './events';
import {
  assertCapability,
  assertContent,
  assertDecision,
  assertFile,
  assertScalarFields,
} from './validate-input';
import type {
  ApprovalInput,
  CreateConversationInput,
  InteractionInput,
  ListConversationsInput,
  StreamMessageInput,
  UploadInput,
  WithKey,
} from './inputs';
import { readConversation, readHistory, readPage, readPolicy, readUpload } from './decode';
import type {
  ConversationPage,
  RuntimeCapability,
  RuntimeConversation,
  RuntimeHistory,
  RuntimePolicy,
  UploadedFile,
} from './wire';

/** How long the server has to confirm an answer on the stream before the idle timeout applies. */
const CONFIRMATION_TIMEOUT_MS = 5000;

/** An answer that the server has accepted. */
export interface AcceptedAnswer {
  readonly conversationRef: string;
  readonly ref: string;
}

/** Wraps a `Backend`, and validates each call's input, required capability and result. */
export class Client {
  readonly #backend: Backend;
  readonly #acceptedAnswers$: Subject<AcceptedAnswer>;
  readonly #cachedPolicy: RuntimePolicy | null | undefined;

  /** @param cachedPolicy - Avoids a policy request before each call that depends on the policy. */
  constructor(
    backend: Backend,
    acceptedAnswers$: Subject<AcceptedAnswer>,
    cachedPolicy?: RuntimePolicy | null,
  ) {
    this.#backend = backend;
    this.#acceptedAnswers$ = acceptedAnswers$;
    this.#cachedPolicy = cachedPolicy;
  }

  get canRejoin(): boolean {
    return this.#backend.rejoin !== undefined;
  }

  getPolicy(): Observable<RuntimePolicy> {
    return this.#cachedPolicy
      ? of(this.#cachedPolicy)
      : this.#backend.getPolicy().pipe(map(readPolicy));
  }

  createConversation(input: WithKey<CreateConversationInput>): Observable<RuntimeConversation> {
    return this.#backend.createConversation(input).pipe(map(readConversation));
  }

  listConversations(input: ListConversationsInput): Observable<ConversationPage> {
    return this.#backend.listConversations(input).pipe(map(readPage));
  }

  getConversationMessages(conversationRef: string): Observable<RuntimeHistory> {
    return this.#backend.getConversationMessages(conversationRef).pipe(map(readHistory));
  }

  streamMessage(input: WithKey<StreamMessageInput>): Observable<RuntimeEvent> {
    assertContent(input.content);
    return this.#openTrackedStream(input.conversationRef, (isWaiting) =>
      this.#backend.streamMessage(input, isWaiting),
    );
  }

  rejoin(conversationRef: string): Observable<RuntimeEvent> {
    return this.#openTrackedStream(
      conversationRef,
      (isWaiting) => this.#backend.rejoin?.(conversationRef, isWaiting) ?? EMPTY,
    );
  }

  respondToInteraction(input: WithKey<InteractionInput>): Observable<void> {
    assertScalarFields(input.response);
    return this.#callIfAllowed('interactions', () =>
      this.#backend.respondToInteraction(input),
    ).pipe(map(() => this.#emitAcceptedAnswer(input.conversationRef, input.interactionRef)));
  }

  respondToApproval(input: WithKey<ApprovalInput>): Observable<void> {
    assertDecision(input.decision);
    return this.#callIfAllowed('approvals', () => this.#backend.respondToApproval(input)).pipe(
      map(() => this.#emitAcceptedAnswer(input.conversationRef, input.approvalRef)),
    );
  }

  uploadFile(input: WithKey<UploadInput>): Observable<UploadedFile> {
    assertFile(input.file);
    return this.#callIfAllowed('files', () => this.#backend.uploadFile(input)).pipe(
      map(readUpload),
    );
  }

  downloadFile(fileRef: string): Observable<Blob> {
    return this.#callIfAllowed('downloads', () => this.#backend.downloadFile?.(fileRef) ?? EMPTY);
  }

  #callIfAllowed<T>(
    capability: RuntimeCapability,
    sendRequest: () => Observable<T>,
  ): Observable<T> {
    return this.getPolicy().pipe(
      tap((policy) => assertCapability(policy, capability)),
      switchMap(sendRequest),
    );
  }

  #emitAcceptedAnswer(conversationRef: string, ref: string): void {
    this.#acceptedAnswers$.next({ conversationRef, ref });
  }

  #openTrackedStream(
    conversationRef: string,
    openStream: (isWaiting: IsWaiting) => Observable<RuntimeEvent>,
  ): Observable<RuntimeEvent> {
    const answeredRefs$ = this.#acceptedAnswers$.pipe(
      filter((answer) => answer.conversationRef === conversationRef),
      map(({ ref }) => ref),
      delay(CONFIRMATION_TIMEOUT_MS),
    );
    return trackRequests(openStream, this.getPolicy(), answeredRefs$);
  }
}
