import { toSseFrame, type FixtureOptions } from '../fixture.ts';

export function createAiSdkFrames({
  deltas,
  isToolInput,
  leadingEvents = [],
}: FixtureOptions): string[] {
  const toolCall = { toolCallId: 'call_1', toolName: 'write' };
  const bodyChunks = isToolInput
    ? [
        { type: 'tool-input-start', ...toolCall },
        ...deltas.map((inputTextDelta) => ({
          type: 'tool-input-delta',
          toolCallId: 'call_1',
          inputTextDelta,
        })),
        {
          type: 'tool-input-available',
          ...toolCall,
          input: JSON.parse(deltas.join('')) as unknown,
        },
      ]
    : [
        { type: 'text-start', id: '0' },
        ...deltas.map((delta) => ({ type: 'text-delta', id: '0', delta })),
        { type: 'text-end', id: '0' },
      ];
  return [
    { type: 'start', messageId: 'reply' },
    { type: 'start-step' },
    ...leadingEvents,
    ...bodyChunks,
    { type: 'finish-step' },
    { type: 'finish' },
    '[DONE]',
  ].map((chunk) => toSseFrame(chunk));
}
