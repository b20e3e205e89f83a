import { createAiSdkFrames } from '../src/protocols/ai-sdk-frames';
import { toSseFrame, type Fixture } from '../src/fixture';
import { END_MARKER, createMathSection, createSection } from './sections';

const DELTA_LENGTH = 20;
const MS_PER_DELTA = 4;

interface MarkdownTemplate {
  readonly prefix: string;
  readonly createItem: (index: number) => string;
  readonly suffix: string;
}

const MARKDOWN_TEMPLATES: Readonly<Record<string, MarkdownTemplate>> = {
  mixed: { prefix: '', createItem: createSection, suffix: '' },
  math: { prefix: '', createItem: createMathSection, suffix: '' },
  list: {
    prefix: '',
    createItem: (index) => `- Item ${index}, with **bold** words and a few more after them\n`,
    suffix: '\n',
  },
  table: {
    prefix: '| Name | Value |\n| --- | --- |\n',
    createItem: (index) => `| Row ${index} of the table | **${index}** and some words |\n`,
    suffix: '\n',
  },
  code: {
    prefix: '```ts\n',
    createItem: (index) =>
      `const total${index} = items.reduce((sum, item) => sum + item.price, 0);\n`,
    suffix: '```\n\n',
  },
  quote: {
    prefix: '',
    createItem: (index) =>
      `> Paragraph ${index} of the quote, with **bold** words and a few more.\n>\n`,
    suffix: '\n',
  },
  'quoted lines': {
    prefix: '',
    createItem: (index) => `> Line ${index} of one paragraph, with **bold** words and a few more\n`,
    suffix: '\n',
  },
  'nested list': {
    prefix: '- The only outer item\n  - The only one in it\n',
    createItem: (index) =>
      `    - Item ${index}, with **bold** words\n      - and a few more below them\n`,
    suffix: '\n',
  },
  paragraph: {
    prefix: '',
    createItem: (index) => `Sentence ${index} of one line, with **bold** words. `,
    suffix: '\n\n',
  },
  CJK: {
    prefix: '',
    createItem: (index) =>
      `## 第${index}节\n\n今日は**天気**がいいので、\`散歩\`に行きます。${'这一段文字足够长，所以会像回答中的段落那样换行。'.repeat(4)}\n\n- 첫 번째 항목 ${index}\n- 第二点 👋\n\n`,
    suffix: '',
  },
};

const query = new URLSearchParams(location.search);
const size = Number(query.get('size'));
const replyType = query.get('replyType') ?? '';

function createMarkdownFrames({ prefix, createItem, suffix }: MarkdownTemplate): string[] {
  let reply = prefix;
  for (let index = 0; reply.length < size; index++) reply += createItem(index);
  reply += suffix + END_MARKER;
  return createAiSdkFrames({
    deltas: reply.match(new RegExp(`[^]{1,${DELTA_LENGTH}}`, 'g')) ?? [],
  });
}

const createToolCallChunks = (index: number): object[] => [
  { type: 'tool-input-available', toolCallId: `c${index}`, toolName: 'read', input: { n: index } },
  { type: 'tool-output-available', toolCallId: `c${index}`, output: `File ${index}` },
];
const createBlockChunks = (kind: string, index: number, delta: string): object[] => [
  { type: `${kind}-start`, id: `b${index}` },
  { type: `${kind}-delta`, id: `b${index}`, delta },
  { type: `${kind}-end`, id: `b${index}` },
];

/** For each reply type other than Markdown, a function that creates the chunks of one item. */
const CHUNK_FACTORIES: Readonly<Record<string, (index: number) => object[]>> = {
  'tool calls': createToolCallChunks,
  steps: (index) => [
    ...createBlockChunks('text', index, `Now I read file **${index}**.`),
    ...createToolCallChunks(index),
  ],
  sources: (index) => [
    { type: 'source-url', sourceId: `s${index}`, url: `https://example.com/${index}` },
  ],
  'data parts': (index) => [{ type: 'data-row', id: `d${index}`, data: { n: index } }],
  'reasoning deltas': (index) => [
    { type: 'reasoning-delta', id: 'r', delta: `A thought, number ${index}. ` },
  ],
  'tool input deltas': (index) => [
    index
      ? {
          type: 'tool-input-delta',
          toolCallId: 'c',
          inputTextDelta: `A line of the file, ${index}\\n`,
        }
      : { type: 'tool-input-start', toolCallId: 'c', toolName: 'write' },
  ],
};

function createItemFrames(): string[] {
  const chunks = Array.from(
    { length: size },
    (_, index) => CHUNK_FACTORIES[replyType]?.(index) ?? [],
  ).flat();
  return createAiSdkFrames({ deltas: [END_MARKER] }).toSpliced(
    2,
    0,
    ...chunks.map((chunk) => toSseFrame(chunk)),
  );
}

/** Schedules frames by elapsed time, so a slow page receives the reply over the same duration. */
function fetchAtFixedRate(): Promise<Response> {
  const encoder = new TextEncoder();
  const template = MARKDOWN_TEMPLATES[replyType];
  const frames = template ? createMarkdownFrames(template) : createItemFrames();
  const encodedFrames = frames.map((frame) => encoder.encode(frame));
  const startTime = performance.now();
  let sentCount = 0;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const delayMs = startTime + sentCount * MS_PER_DELTA - performance.now();
      if (delayMs > 0) await new Promise((resolve) => setTimeout(resolve, delayMs));
      const frame = encodedFrames[sentCount++];
      if (frame) controller.enqueue(frame);
      else controller.close();
    },
  });
  return Promise.resolve(new Response(body, { headers: { 'content-type': 'text/event-stream' } }));
}

export const scenario: Pick<Fixture, 'fetch' | 'history'> & { readonly client: string | null } = {
  client: query.get('client'),
  fetch: fetchAtFixedRate,
  history: Array.from({ length: Number(query.get('historyLength')) }, (_, index) =>
    index % 2
      ? { id: `m${index}`, role: 'assistant', content: createSection(index) }
      : { id: `m${index}`, role: 'user', content: `Question ${index}?` },
  ),
};
