import type { HttpRequest } from 'turnstream';

/** A call's path segments, relative to the endpoint, with an optional method and query. */
export type Route = Pick<HttpRequest, 'path' | 'method' | 'query'>;

/** The route of each call. */
export interface RuntimeRoutes {
  readonly policy: () => Route;
  readonly create: () => Route;
  readonly list: (cursor: string | undefined) => Route;
  readonly history: (conversationRef: string) => Route;
  readonly turn: (conversationRef: string) => Route;
  readonly resume: (conversationRef: string) => Route;
  readonly interaction: (conversationRef: string, interactionRef: string) => Route;
  readonly approval: (conversationRef: string, approvalRef: string) => Route;
  readonly upload: () => Route;
  readonly download: (fileRef: string) => Route;
}

const createConversationRoute = (...segments: string[]): Route => ({
  path: ['conversations', ...segments],
});

export const DEFAULT_ROUTES: RuntimeRoutes = {
  policy: () => ({ path: ['policy'] }),
  create: () => createConversationRoute(),
  list: (cursor) => ({ ...createConversationRoute(), query: { cursor } }),
  history: (conversationRef) => createConversationRoute(conversationRef, 'messages'),
  turn: (conversationRef) => createConversationRoute(conversationRef, 'messages'),
  resume: (conversationRef) => createConversationRoute(conversationRef, 'stream'),
  interaction: (conversationRef, interaction) =>
    createConversationRoute(conversationRef, 'interactions', interaction),
  approval: (conversationRef, approval) =>
    createConversationRoute(conversationRef, 'approvals', approval),
  upload: () => ({ path: ['files'] }),
  download: (fileRef) => ({ path: ['files', fileRef] }),
};
