import type { Agent, ConnectionOptions } from 'turnstream';
import { a2a } from 'turnstream/a2a';
import { agUi } from 'turnstream/ag-ui';
import { aiSdk } from 'turnstream/ai-sdk';
import { openAICompatible } from 'turnstream/bridge';
import { durable } from 'turnstream/durable';
import { langGraph } from 'turnstream/langgraph';
import { ndjson } from 'turnstream/ndjson';
import { openAIResponses } from 'turnstream/openai-responses';
import { runtime } from 'turnstream/runtime';
import { textStream } from 'turnstream/text';

export interface Protocol {
  readonly key: string;
  readonly name: string;
  readonly summary: string;
  /** An extra field in the own-server dialog, such as a model or an assistant id. */
  readonly setting?: {
    readonly label: string;
    readonly placeholder: string;
    readonly required?: boolean;
  };
  /** The only protocol-specific code in the chat page. */
  readonly createAgent: (connection: ConnectionOptions, setting: string | undefined) => Agent;
}

export const PROTOCOLS = [
  {
    key: 'runtime',
    name: 'Runtime events',
    summary: 'Conversations, uploads, questions and approvals over SSE',
    createAgent: runtime,
  },
  {
    key: 'durable',
    name: 'Durable log',
    summary: 'Survives any drop or reload, and follows other tabs',
    createAgent: (connection) => durable({ ...connection, pageSize: 30 }),
  },
  {
    key: 'ndjson',
    name: 'NDJSON',
    summary: 'One POST, and one JSON event a line',
    createAgent: ndjson,
  },
  { key: 'ag-ui', name: 'AG-UI', summary: 'Runs, shared state and interrupts', createAgent: agUi },
  { key: 'ai-sdk', name: 'AI SDK', summary: 'The UI message stream', createAgent: aiSdk },
  {
    key: 'openai',
    name: 'OpenAI-compatible',
    summary: 'Streamed chat completions',
    setting: { label: 'Model', placeholder: 'qwen3' },
    createAgent: (connection, model) => openAICompatible({ ...connection, model }),
  },
  {
    key: 'openai-responses',
    name: 'OpenAI Responses',
    summary: 'Reasoning, citations and built-in tools',
    setting: { label: 'Model', placeholder: 'gpt-5' },
    createAgent: (connection, model) => openAIResponses({ ...connection, model }),
  },
  {
    key: 'text',
    name: 'Plain text',
    summary: 'Raw text, or one token an event',
    createAgent: textStream,
  },
  {
    key: 'langgraph',
    name: 'LangGraph',
    summary: 'Threads, checkpoints and interrupts',
    setting: { label: 'Assistant id', placeholder: 'agent', required: true },
    createAgent: (connection, assistantId = 'agent') => langGraph({ ...connection, assistantId }),
  },
  { key: 'a2a', name: 'A2A', summary: 'Tasks and artifacts over JSON-RPC', createAgent: a2a },
] as const satisfies readonly Protocol[];

export function toProtocol(key: string | undefined): Protocol {
  return PROTOCOLS.find((protocol) => protocol.key === key) ?? PROTOCOLS[0];
}
