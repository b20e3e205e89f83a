import { runtime } from 'turnstream/runtime';
import { ENDPOINT, toSseFrame, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  createFrames: ({ deltas, leadingEvents = [] }) =>
    [
      { type: 'message:start', messageRef: 'reply', role: 'assistant' },
      ...leadingEvents,
      ...deltas.map((delta) => ({ type: 'message:delta', delta })),
      { type: 'message:complete', content: deltas.join('') },
    ].map((event, id) => toSseFrame(event, `id: ${id}\n`)),
  getJsonResponse(url, { history }, init) {
    if (url.endsWith('/policy')) return { capabilities: {} };
    if (url.endsWith('/stream')) return null;
    if (!url.endsWith('/messages') || init?.method === 'POST') return undefined;
    return {
      messages: history.map(({ id, role, content }) => ({ messageRef: id, role, content })),
      outputModules: [],
    };
  },
  extractText: ({ delta }: { delta?: string }) => delta,
  turnstream: (fixture) =>
    runConversation(runtime({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {},
};
