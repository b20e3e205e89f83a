import { defineTool, getToolCalls, openConversation, toolbox, type ToolConfig } from 'turnstream';
import { openAICompatible } from 'turnstream/bridge';
import { scriptedAgent } from 'turnstream/testing';
import { z } from 'zod';

jest.mock('./validate-json-schema', () => {
  throw new TypeError('Failed to fetch dynamically imported module');
});

async function callTool(inputSchema: ToolConfig['inputSchema']) {
  const execute = jest.fn();
  const tool = defineTool({ name: 'ping', description: '', readOnly: true, inputSchema, execute });
  const fetch = scriptedAgent({
    script: ({ results }) =>
      results.length ? ['OK'] : [{ type: 'call', name: 'ping', input: {} }],
  });
  const agent = openAICompatible({ endpoint: '/openai', fetch });
  const { messages } = await openConversation(agent, { tools: toolbox([tool]) }).send('Hi');
  return { call: getToolCalls(messages)[0], runCount: execute.mock.calls.length };
}

describe('if the JSON Schema validator fails to load', () => {
  it('does not run a tool that has a JSON Schema', async () => {
    const { call, runCount } = await callTool({ type: 'object' });
    expect(runCount).toBe(0);
    expect(call).toMatchObject({ status: 'error', errorCode: 'execution_failed' });
    expect(call?.error).toMatch(/validator failed to load, so the tool did not run/);
  });

  it('runs a tool that has a Standard Schema', async () => {
    expect(await callTool(z.object({}))).toMatchObject({
      call: { status: 'success' },
      runCount: 1,
    });
  });
});
