import { describeConformance } from '../../../test/conformance';
import { textServer } from '../../testing/servers/text-server';
import { textStream } from './agent';

describe('bare tokens', () => {
  describeConformance((options) => textStream({ ...options, endMarker: '[DONE]' }), textServer, {
    postsHistory: true,
    usesJson: false,
  });
});

describe('JSON events', () => {
  describeConformance(
    (options) =>
      textStream<{ text?: string }>({
        ...options,
        endMarker: '[DONE]',
        selectText: ({ text }) => text,
      }),
    (play) => textServer(play, (text) => ({ text })),
    { usesSse: true },
  );
});
