import { Subject, map, type Observable } from 'rxjs';
import {
  defineAgent,
  type Agent,
  type AnsweredRequest,
  type ApprovalAnswer,
  type ConnectionOptions,
  type ConversationSummaryPage,
  type Http,
} from 'turnstream';
import { compact, toCreatedAtField } from 'turnstream/internal';
import type { Backend } from './backend';
import { createCalls, type RuntimeCalls } from './calls';
import { Client, type AcceptedAnswer } from './client';
import type { RuntimeConversationEvent } from './events';
import { INITIAL_EXTRA, type RuntimeExtra } from './extra';
import type { RuntimeSendOptions } from './inputs';
import { loadConversation } from './history';
import { reduce } from './reduce';
import { sendMessage } from './send';
import type { ConversationPage, InteractionResponse, RuntimePolicy } from './wire';

/** An agent whose server stores the conversations and streams each turn as runtime events. */
export interface RuntimeAgent
  extends Agent<RuntimeConversationEvent, RuntimeExtra, RuntimeSendOptions>, RuntimeCalls {}

export function defineRuntimeAgent(
  createBackend: (http: Http) => Backend,
  replaysByKey: boolean,
  connection?: ConnectionOptions,
): RuntimeAgent {
  // An answer and the stream that waits for it are separate calls, linked only by this Subject.
  const acceptedAnswers$ = new Subject<AcceptedAnswer>();
  const createClient = (http: Http, policy?: RuntimePolicy | null): Client =>
    new Client(createBackend(http), acceptedAnswers$, policy);

  return defineAgent<
    RuntimeConversationEvent,
    RuntimeExtra,
    RuntimeSendOptions,
    never,
    RuntimeCalls
  >({
    connection,
    history: 'server',
    extra: INITIAL_EXTRA,
    serverNamesConversations: true,
    replaysByKey,
    reduce,
    load: ({ id }, http, isLive) => loadConversation(createClient(http), id, isLive),
    run: (request, http) => sendMessage(createClient(http, request.state.extra.policy), request),
    respond: (answeredRequest, { id, extra }, http) =>
      sendAnswer(createClient(http, extra.policy), id ?? '', answeredRequest),
    loadFile: (file, { extra }, http) =>
      createClient(http, extra.policy).downloadFile(file.id ?? ''),
    list: (cursor, http) =>
      createClient(http).listConversations({ cursor }).pipe(map(toSummaryPage)),
    calls: (call) => createCalls(call, createClient),
  });
}

function toSummaryPage({ conversations, nextCursor }: ConversationPage): ConversationSummaryPage {
  const items = conversations.map(({ conversationRef, title, updatedAt, createdAt }) => ({
    id: conversationRef,
    title: title ?? '',
    updatedAt: toCreatedAtField(updatedAt ?? createdAt).createdAt ?? 0,
  }));
  return { items, nextCursor };
}

/**
 * Sends the user's answer. The idempotency key is derived from the request, so that retries and
 * other tabs use the same key.
 */
function sendAnswer(
  client: Client,
  conversationRef: string,
  { request: { id, kind }, answer }: AnsweredRequest,
): Observable<void> {
  const idempotencyKey = [kind, conversationRef, id].map(encodeURIComponent).join(':');
  const commonInput = { conversationRef, idempotencyKey };
  if (kind === 'question') {
    const response = answer as InteractionResponse;
    return client.respondToInteraction({ ...commonInput, interactionRef: id, response });
  }
  const { approved, reason } = answer as ApprovalAnswer;
  const decision = approved ? 'approved' : 'denied';
  return client.respondToApproval({
    ...commonInput,
    approvalRef: id,
    decision,
    ...compact({ reason }),
  });
}
