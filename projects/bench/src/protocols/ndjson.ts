import { ndjson } from 'turnstream/ndjson';
import { ENDPOINT, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

export const protocol: Protocol = {
  contentType: 'application/x-ndjson',
  createFrames: ({ deltas, leadingEvents = [] }) =>
    [
      ...leadingEvents,
      ...deltas.map((content) => ({ type: 'text', content })),
      { type: 'done' },
    ].map((line) => `${JSON.stringify(line)}\n`),
  extractText: ({ content }: { content?: string }) => content,
  turnstream: (fixture) =>
    runConversation(ndjson({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {},
};
