import { createFlueClient } from '@flue/sdk';
import { first, firstValueFrom } from 'rxjs';
import { openConversation } from 'turnstream';
import { durable } from 'turnstream/durable';
import {
  ENDPOINT,
  toSseFrame,
  type FixtureOptions,
  type Protocol,
  type Fixture,
} from '../fixture.ts';

const conversationId = 'conv_01MBBDR68TAFFJ2F3X0HTCV7BQ';
const incarnation = 'inc_01MBBDR68J98Y6R5BSESN2CZ22';
const formatOffset = (batchIndex: number): string =>
  `0000000000000000_${String(batchIndex).padStart(16, '0')}`;

function createMessage(id: string, role: string, text: string, submissionId?: string): object {
  return {
    id,
    role,
    purpose: role,
    display: 'visible',
    submissionId,
    parts: [{ type: 'text', text, state: 'done' }],
  };
}

function createSnapshot(history: Fixture['history']): object {
  const messages = history.map(({ id, role, content }, index) =>
    createMessage(id, role, content, `old_${index >> 1}`),
  );
  const settlements = history.flatMap((_, index) =>
    index % 2 ? [{ submissionId: `old_${index >> 1}`, outcome: 'completed' }] : [],
  );
  return { v: 1, conversationId, incarnation, offset: formatOffset(0), messages, settlements };
}

/** A live stream has one batch and one control frame per delta. A replay has one batch per turn. */
function createFrames({ deltas, turnCount = 1, leadingEvents = [] }: FixtureOptions): string[] {
  const deltasPerTurn = deltas.length / turnCount;
  const batches = Array.from({ length: turnCount }).flatMap((_, turnIndex) => {
    const [messageId, submissionId] = [
      `entry_01MBBDR6BPBRN2VQPYZCJ${turnIndex}`,
      `sub_01MBBDR68JAR332SZTDEP${turnIndex}`,
    ];
    const chunks = [
      {
        type: 'message-appended',
        message: createMessage(`user_${turnIndex}`, 'user', 'Hi', submissionId),
      },
      { type: 'message-started', messageId, submissionId },
      ...leadingEvents.map((chunk) => ({ ...chunk, messageId })),
      ...deltas
        .slice(turnIndex * deltasPerTurn, (turnIndex + 1) * deltasPerTurn)
        .map((delta) => ({ type: 'message-delta', messageId, kind: 'text', delta })),
      { type: 'message-completed', messageId },
      { type: 'submission-settled', submissionId, outcome: 'completed' },
    ];
    return turnCount > 1 ? [chunks] : chunks.map((chunk) => [chunk]);
  });
  return [
    toSseFrame([{ type: 'stream-checkpoint', incarnation }], 'event: data\n'),
    ...batches.map(
      (chunks, batchIndex) =>
        toSseFrame(
          chunks.map((chunk, index) => ({
            ...chunk,
            conversationId,
            position: { batch: batchIndex + 1, index },
          })),
          'event: data\n',
        ) +
        toSseFrame(
          { streamNextOffset: formatOffset(batchIndex + 1), upToDate: true },
          'event: control\n',
        ),
    ),
  ];
}

interface Transcript {
  readonly messages: readonly { readonly role: string; readonly parts: readonly object[] }[];
  readonly settlements: readonly unknown[];
}

const isFullySettled = (
  { history, turnCount = 1 }: Fixture,
  settlements: readonly unknown[] = [],
): boolean => settlements.length === history.length / 2 + turnCount;

function getReplyText({ history }: Fixture, messages: Transcript['messages']): string {
  const parts = messages
    .slice(history.length)
    .flatMap(({ role, parts }) => (role === 'assistant' ? parts : []));
  return parts.map((part) => (part as { text: string }).text).join('');
}

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  createFrames,
  getJsonResponse: (url, { history }) =>
    url.includes('view=history') ? createSnapshot(history) : undefined,
  extractText(frame: { delta?: string }[] | object) {
    let text = '';
    if (Array.isArray(frame)) {
      for (const { delta } of frame as { delta?: string }[]) text += delta ?? '';
    }
    return text;
  },
  async turnstream(fixture) {
    const chat = openConversation(durable({ endpoint: ENDPOINT, fetch: fixture.fetch }), {
      id: 'c',
    });
    const { messages } = await firstValueFrom(
      chat.state$.pipe(first(({ extra }) => isFullySettled(fixture, extra.settlements))),
    );
    chat.close();
    return getReplyText(fixture, messages);
  },
  competitors: {
    '@flue/sdk': (fixture) => {
      const { promise, resolve } = Promise.withResolvers<string>();
      const observation = createFlueClient({ url: `${ENDPOINT}/c`, fetch: fixture.fetch }).observe({
        live: 'sse',
      });
      observation.subscribe(() => {
        const { conversation } = observation.getSnapshot();
        if (!conversation || !isFullySettled(fixture, conversation.settlements)) return;
        resolve(getReplyText(fixture, conversation.messages));
        observation.close();
      });
      return promise;
    },
  },
};
