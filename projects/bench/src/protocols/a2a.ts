import { AgentCard, ListTasksRequest, SendMessageRequest } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, type Client } from '@a2a-js/sdk/client';
import { a2a } from 'turnstream/a2a';
import { ENDPOINT, toSseFrame, type Fixture, type Protocol } from '../fixture.ts';
import { runConversation } from './run-conversation.ts';

const CARD = {
  name: 'Agent',
  supportedInterfaces: [{ url: ENDPOINT, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { streaming: true },
};
const TASK_LIST_URL = `${ENDPOINT}/tasks`;
const IDS = { taskId: '0b7e6c1e-52a4-4f0c-9a57-3d1f8c2b6e90', contextId: 'c' };

interface ArtifactFrame {
  readonly result: { artifactUpdate?: { artifact: { parts: { text: string }[] } } };
}

/** One task for each exchange, newest first. */
function createTasks(history: Fixture['history']): object[] {
  return history
    .flatMap(({ id, role, content }, index) =>
      role === 'user'
        ? {
            id: `task-${id}`,
            contextId: IDS.contextId,
            status: { state: 'TASK_STATE_COMPLETED' },
            history: [{ messageId: id, role: 'ROLE_USER', parts: [{ text: content }] }],
            artifacts: [{ artifactId: 'reply', parts: [{ text: history[index + 1]?.content }] }],
          }
        : [],
    )
    .reverse();
}

/** All methods have one URL, and the fixture distinguishes requests only by URL. */
function routeByMethod({ fetch }: Fixture): Fixture['fetch'] {
  return (url, init) =>
    fetch((init?.body as string).includes('"ListTasks"') ? TASK_LIST_URL : url, init);
}

export const protocol: Protocol = {
  contentType: 'text/event-stream',
  createFrames: ({ deltas }) =>
    [
      {
        task: { id: IDS.taskId, contextId: IDS.contextId, status: { state: 'TASK_STATE_WORKING' } },
      },
      ...deltas.map((text, index) => ({
        artifactUpdate: {
          ...IDS,
          artifact: { artifactId: 'reply', parts: [{ text }] },
          append: index > 0,
        },
      })),
      { statusUpdate: { ...IDS, status: { state: 'TASK_STATE_COMPLETED' } } },
    ].map((result) => toSseFrame({ jsonrpc: '2.0', id: 1, result })),
  extractText: ({ result }: ArtifactFrame) => result.artifactUpdate?.artifact.parts[0]?.text,
  getJsonResponse: (url, { history }) =>
    url === TASK_LIST_URL
      ? { jsonrpc: '2.0', id: 1, result: { tasks: createTasks(history) } }
      : undefined,
  turnstream: (fixture) =>
    runConversation(
      a2a({ endpoint: ENDPOINT, card: CARD, fetch: routeByMethod(fixture) }),
      fixture,
    ),
  competitors: {
    /** It keeps no state, so the text is joined here. */
    async '@a2a-js/sdk'(fixture) {
      // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- The SDK declares its options as a class.
      const transports = [new JsonRpcTransportFactory({ fetchImpl: routeByMethod(fixture) })];
      const createClient = (): Promise<Client> =>
        new ClientFactory({ transports }).createFromAgentCard(AgentCard.fromJSON(CARD));
      if (fixture.history.length) {
        await (await createClient()).listTasks(ListTasksRequest.fromJSON({ contextId: 'c' }));
      }
      // A new client, because the fixture answers only the request id 1.
      const client = await createClient();
      const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'Hi' }] };
      let text = '';
      for await (const { payload } of client.sendMessageStream(
        SendMessageRequest.fromJSON({ message }),
      )) {
        if (payload?.$case !== 'artifactUpdate') continue;
        for (const { content } of payload.value.artifact?.parts ?? []) {
          if (content?.$case === 'text') text += content.value;
        }
      }
      return text;
    },
  },
};
