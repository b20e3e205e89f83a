import { aiSdk } from 'turnstream/ai-sdk';
import { SignalChat } from '../signal-chat.ts';
import { ENDPOINT, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';
import { createAiSdkFrames } from './ai-sdk-frames.ts';

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  canStreamToolInput: true,
  createFrames: createAiSdkFrames,
  extractText: ({ delta, inputTextDelta }: { delta?: string; inputTextDelta?: string }) =>
    delta ?? inputTextDelta,
  turnstream: (fixture) =>
    runConversation(aiSdk({ endpoint: ENDPOINT, fetch: fixture.fetch }), fixture),
  competitors: {
    async ai(fixture) {
      const chat = new SignalChat(fixture);
      await chat.sendMessage({ text: 'Hi' });
      return chat.lastMessage?.parts.find((part) => part.type === 'text')?.text ?? '';
    },
  },
};
