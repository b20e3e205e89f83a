import { firstValueFrom, first } from 'rxjs';
import { openConversation, type FilePart } from 'turnstream';
import { runtime, type RuntimeAgent } from 'turnstream/runtime';
import { scriptedAgent, type Script } from 'turnstream/testing';

async function reopen(agent: RuntimeAgent, id: string | null) {
  const chat = openConversation(agent, { id: id! });
  await firstValueFrom(chat.state$.pipe(first(({ messages }) => messages.length > 0)));
  return chat;
}

it('restores tool calls with their outcomes, at their positions in the text', async () => {
  const script: Script = ({ results }) =>
    results.length
      ? ['C']
      : [
          'A',
          { type: 'tool', name: 'read', input: { id: 1 }, output: 7 },
          { type: 'tool', name: 'search', error: 'Offline' },
          'B',
          { type: 'approval', name: 'wipe', title: 'Wipe?' },
        ];
  const agent = runtime({ endpoint: '/runtime', fetch: scriptedAgent({ script }) });
  const chat = openConversation(agent);
  const turn = chat.send('go');
  const { requests } = await firstValueFrom(
    chat.state$.pipe(first((state) => state.requests.length > 0)),
  );
  await chat.respond(requests[0]!.id, { approved: false });
  await turn;
  expect((await reopen(agent, chat.state.id)).state.messages[1]!.parts).toMatchObject([
    { text: 'A' },
    { name: 'read', status: 'success', input: { id: 1 }, output: 7 },
    { name: 'search', status: 'error', error: 'Offline' },
    { text: 'B' },
    { name: 'wipe', status: 'cancelled' },
    { text: 'C' },
  ]);
});

it.each([
  [true, 'Hi'],
  [false, 'capability_disabled'],
])(
  'loads an uploaded file if the policy allows it (downloads: %s)',
  async (downloads, expected) => {
    const limits = { fileTypes: ['text/*'], maxFileBytes: 10 };
    const policy = { capabilities: { files: true, downloads }, limits };
    const agent = runtime({ endpoint: '/runtime', fetch: scriptedAgent(), policy });
    const sender = openConversation(agent);
    await sender.send({ files: [new File(['Hi'], 'a.txt', { type: 'text/plain' })] });
    const chat = await reopen(agent, sender.state.id);
    expect(chat.state.capabilities).toMatchObject({ downloads, ...limits });
    const result = await firstValueFrom(
      chat.loadFile(chat.state.messages[0]!.parts[0] as FilePart),
    ).then(
      (blob) => blob.text(),
      ({ code }) => code,
    );
    expect(result).toBe(expected);
  },
);
