import {
  agentError,
  parseToolInput,
  toUsage,
  toolInputText,
  toolOutputText,
  variantOf,
  isString,
} from 'turnstream';

it.each([
  ['No.', 'No.'],
  ['', 'The agent failed with no error message.'],
  [{ status: 503 }, 'The agent failed: {"status":503}'],
])("formats the agent's failure reason %j", (reason, message) => {
  expect(agentError(reason, { code: 7, retryable: null })).toMatchObject({
    code: 'agent_error',
    message,
    serverCode: '7',
    retryable: true,
  });
});

it('keeps only the standard token counts that are numbers', () => {
  const reportedCounts = { inputTokens: 0, outputTokens: '2', totalTokens: null, cost: 1 };
  expect(toUsage(reportedCounts)).toStrictEqual({ inputTokens: 0 });
});

it.each([
  ['{ "a": 1 }', { input: { a: 1 } }, '{ "a": 1 }'],
  [' ', { input: {} }, '{}'],
  ['{"a', {}, '{}'],
])(
  'parses the arguments %j, and serialises them as valid JSON',
  (inputText, expectedFields, expectedText) => {
    expect(parseToolInput(inputText)).toStrictEqual(expectedFields);
    expect(
      toolInputText({
        type: 'tool',
        id: 't',
        name: 'n',
        status: 'error',
        inputText,
        ...expectedFields,
      }),
    ).toBe(expectedText);
  },
);

it('never serialises a tool output as an empty string', () => {
  expect([undefined, '', 'a', null, [1]].map(toolOutputText)).toEqual([
    'Done.',
    'Done.',
    'a',
    'null',
    '[1]',
  ]);
});

it('validates known variants, and accepts unknown variants', () => {
  const parts = [{ type: 'text', text: 'a' }, { type: 'newer' }, { type: 'text' }, { text: 'a' }];
  expect(parts.map(variantOf('type', { text: { text: isString } }))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
