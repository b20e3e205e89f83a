import { setImmediate } from 'node:timers/promises';
import { firstValueFrom } from 'rxjs';
import { createWebMCPSource, type Tool } from 'turnstream';
import { getRejection } from '../../test/helpers';

const context = { signal: new AbortController().signal, callId: 'c' };

function setUpPage(listedTools: object[], result: unknown = '') {
  const executeTool = jest.fn((_tool: object, _input: unknown) => Promise.resolve(result));
  const getTools = () =>
    Promise.resolve(listedTools.map((tool) => ({ description: 'd', ...tool })));
  const modelContext = Object.assign(new EventTarget(), { getTools, executeTool });
  const document = { modelContext, defaultView: {} } as unknown as Document;
  return { modelContext, executeTool, source$: createWebMCPSource({ document }) };
}

it("lists this window's tools, and honours readOnlyHint only without consequentialHint", async () => {
  const { source$ } = setUpPage([
    { name: 'a', title: '', annotations: { readOnlyHint: true }, inputSchema: '{"type":"object"}' },
    { name: 'b', annotations: { readOnlyHint: true, consequentialHint: true } },
    { name: 'c' },
    // The polyfill lists a tool that has only `consequentialHint` like this.
    { name: 'd', annotations: { readOnlyHint: false, untrustedContentHint: false } },
    { name: 'framed', window: {} },
  ]);
  const tools = await firstValueFrom(source$);
  expect(tools.map(({ name, readOnly }) => [name, readOnly])).toEqual([
    ['a', true],
    ['b', false],
    ['c', false],
    ['d', false],
  ]);
  expect(tools[0]?.inputSchema).toEqual({ type: 'object' });
  expect(tools[0]).not.toHaveProperty('title');
});

it('passes arguments that work as an object and as a JSON string', async () => {
  const { source$, executeTool } = setUpPage([{ name: 'a' }]);
  await (await firstValueFrom(source$))[0]!.execute({ n: 1 }, context);
  const input = executeTool.mock.calls[0]![1];
  expect([input, String(input)]).toEqual([{ n: 1 }, '{"n":1}']);
});

it.each([
  ['undefined', undefined],
  ['42', '42'],
  ['[not JSON', '[not JSON'],
  ['{"n":1}', { n: 1 }],
  ['{"content":[]}', { content: [] }],
  ['{"content":[{"type":"text","text":"Hi"}]}', 'Hi'],
  ['{"content":[],"structuredContent":{"n":1}}', { n: 1 }],
])('parses the result %s', async (result, expectedOutput) => {
  const [tool] = await firstValueFrom(setUpPage([{ name: 'a' }], result).source$);
  expect(await tool!.execute({}, context)).toEqual(expectedOutput);
});

it('fails for a result that reports an error', async () => {
  const result = '{"isError":true,"content":[{"type":"text","text":"No"}]}';
  const [tool] = await firstValueFrom(setUpPage([{ name: 'a' }], result).source$);
  await expect(tool!.execute({}, context)).rejects.toThrow('No');
});

it('does not run a tool while a toolchange is pending, and emits a new list', async () => {
  const { source$, modelContext, executeTool } = setUpPage([{ name: 'a' }]);
  const lists: (readonly Tool[])[] = [];
  source$.subscribe((tools) => lists.push(tools));
  await setImmediate();
  const execution = lists[0]![0]!.execute({}, context);
  modelContext.dispatchEvent(new Event('toolchange'));
  await expect(execution).rejects.toThrow('changed');
  expect(executeTool).not.toHaveBeenCalled();
  await setImmediate();
  expect(lists).toHaveLength(2);
});

it('fails if WebMCP is unavailable, unless optional is set', async () => {
  expect((await getRejection(firstValueFrom(createWebMCPSource()))).code).toBe('tools_unavailable');
  expect(await firstValueFrom(createWebMCPSource({ optional: true }))).toEqual([]);
});
