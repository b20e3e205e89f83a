import { TextStreamChatTransport } from 'ai';
import { textStream } from 'turnstream/text';
import { ENDPOINT, type Protocol } from '../fixture.ts';
import { SignalChat } from '../signal-chat.ts';
import { runConversation } from './run-conversation.ts';

export const protocol: Protocol = {
  contentType: 'text/plain',
  createFrames: ({ deltas }) => [...deltas],
  extractText: (text: string) => text,
  turnstream: (fixture) =>
    runConversation(textStream({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {
    async ai(fixture) {
      const chat = new SignalChat(fixture, TextStreamChatTransport);
      await chat.sendMessage({ text: 'Hi' });
      return chat.lastMessage?.parts.find((part) => part.type === 'text')?.text ?? '';
    },
  },
};
