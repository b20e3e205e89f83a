import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import {
  AgentCard,
  Message,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from '@a2a-js/sdk';
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  type AgentExecutionEvent,
  type AgentExecutor,
} from '@a2a-js/sdk/server';
import { UserBuilder, agentCardHandler, jsonRpcHandler } from '@a2a-js/sdk/server/express';
import express from 'express';
import type { A2AMessage } from 'turnstream/a2a';
import { LONG_REPLY_DELTAS } from '../long-reply.ts';

export interface A2AServer {
  readonly origin: string;
  /** The context id of each message that the agent has executed. */
  readonly executedContextIds: readonly string[];
  readonly cancelledContextIds: readonly string[];
  close(): void;
}

interface TaskContext {
  /** The parts of the user's message. */
  readonly parts: readonly object[];
  readonly publishStatus: (state: string, text?: string) => void;
  readonly publishArtifact: (parts: readonly object[], append?: boolean) => void;
  readonly isCancelled: () => boolean;
}

/** By the text of the user's message. Any other text runs `echoParts`. */
const TASK_SCRIPTS = new Map<string | undefined, (task: TaskContext) => Promise<void> | void>([
  ['book', ({ publishStatus }) => publishStatus('INPUT_REQUIRED', 'Which city?')],
  ['reject', ({ publishStatus }) => publishStatus('REJECTED', 'Out of scope.')],
  ['abandon', () => undefined],
  ['long', streamLongReply],
]);

function echoParts({ parts, publishStatus, publishArtifact }: TaskContext): void {
  publishStatus('WORKING');
  publishArtifact(parts);
  publishStatus('COMPLETED');
}

async function streamLongReply({
  publishStatus,
  publishArtifact,
  isCancelled,
}: TaskContext): Promise<void> {
  publishStatus('WORKING');
  for (const [index, text] of LONG_REPLY_DELTAS.entries()) {
    if (isCancelled()) return;
    publishArtifact([{ text }], index > 0);
    await setTimeout(20);
  }
  publishStatus('COMPLETED');
}

/** Starts the SDK's server with an agent that is scripted by the text of each message. */
export async function startA2AServer(isStreaming: boolean): Promise<A2AServer> {
  const executedContextIds: string[] = [];
  const cancelledContextIds: string[] = [];
  const contextIdsByTask = new Map<string, string>();
  const createMessage = (text: string): object => ({
    messageId: crypto.randomUUID(),
    role: 'ROLE_AGENT',
    parts: [{ text }],
  });
  const createStatusEvent = (taskId: string, state: string, text?: string): AgentExecutionEvent => {
    const message = text && createMessage(text);
    const status = { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() };
    const contextId = contextIdsByTask.get(taskId);
    return AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status }));
  };

  const executor: AgentExecutor = {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      executedContextIds.push(contextId);
      contextIdsByTask.set(taskId, contextId);
      const { parts = [] } = Message.toJSON(userMessage) as A2AMessage;
      const text = parts[0]?.text;
      const publishArtifact = (artifactParts: readonly object[], append = false): void => {
        const artifact = { artifactId: 'reply', parts: artifactParts };
        const update = TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact, append });
        bus.publish(AgentEvent.artifactUpdate(update));
      };
      if (text === 'direct') {
        return bus.publish(
          AgentEvent.message(Message.fromJSON({ ...createMessage('No task.'), contextId })),
        );
      }
      const status = { state: 'TASK_STATE_SUBMITTED', timestamp: new Date().toISOString() };
      bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status })));
      await setTimeout(20);
      await (TASK_SCRIPTS.get(text) ?? echoParts)({
        parts,
        publishArtifact,
        publishStatus: (state, statusText) =>
          bus.publish(createStatusEvent(taskId, state, statusText)),
        isCancelled: () => cancelledContextIds.includes(contextId),
      });
    },
    cancelTask(taskId, bus) {
      cancelledContextIds.push(contextIdsByTask.get(taskId) ?? '');
      bus.publish(createStatusEvent(taskId, 'CANCELED'));
      return Promise.resolve();
    },
  };

  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const card = AgentCard.fromJSON({
    name: 'Scripted',
    supportedInterfaces: [
      { url: `${origin}/a2a/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
    ],
    capabilities: { streaming: isStreaming },
    defaultInputModes: ['text/plain', 'image/png'],
  });
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(
    '/a2a/rpc',
    jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }),
  );
  return {
    origin,
    executedContextIds,
    cancelledContextIds,
    close: () => server.close().closeAllConnections(),
  };
}
