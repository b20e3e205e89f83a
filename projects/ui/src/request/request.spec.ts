import type { Answer, UserRequest } from 'turnstream';
import { TsRequestHarness } from 'turnstream/ui/testing';
import { render } from '../../test/render';
import { TsRequest } from './request';

async function renderRequest(request: UserRequest) {
  const screen = render(TsRequest, { request });
  const answers: Answer[] = [];
  screen.fixture.componentInstance.answered.subscribe((answer) => answers.push(answer));
  return { screen, harness: await screen.getHarness(TsRequestHarness), answers };
}

it('labels the arguments, and expands the JSON only if the labelled values omit something', async () => {
  const input = {
    orderId: 'a\u202eb',
    send_mail: false,
    to: { city: '' },
    items: [1, null],
    tags: [],
  };
  const { harness, screen } = await renderRequest({ id: '1', kind: 'approval', input });
  expect((await harness.getArguments()).flat()).toEqual([
    ...['Order id', 'a\\u202eb', 'Send mail', 'No', 'To › City', '""'],
    ...['Items › 1', '1', 'Items › 2', 'null', 'Tags', '[]'],
  ]);
  expect(screen.queryAll('details[open]')).toEqual([]);
  for (const value of ['x'.repeat(2001), Array(41).fill(0)]) {
    const request = { id: '1', kind: 'approval', input: { value } } as const;
    expect((await renderRequest(request)).screen.queryAll('details[open]')).toHaveLength(1);
  }
});

it('shows the exact arguments of an approval', async () => {
  const { harness, answers } = await renderRequest({
    id: '1',
    kind: 'approval',
    toolName: 'rm',
    input: { a: '<b>' },
  });
  expect(await harness.getTitle()).toBe('Run rm?');
  expect(JSON.parse(await harness.getExactArguments())).toEqual({ a: '<b>' });
  await harness.decline();
  await harness.submit();
  expect(answers).toEqual([{ approved: false }, { approved: true }]);
});

it.each([
  [100, '{\n  "rows": [\n    0,'],
  [500_000, '{"rows":[0,0,'],
])('indents the exact arguments of %d numbers only if they are short', async (length, start) => {
  const input = { rows: Array(length).fill(0) };
  const { harness } = await renderRequest({ id: '1', kind: 'approval', input });
  expect((await harness.getExactArguments()).slice(0, start.length)).toBe(start);
});

describe('editing', () => {
  const input = { amount: 100, note: 'a\r\nb', notify: true, items: [1] };
  const request = { id: '1', kind: 'approval', input, editable: true } as const;

  async function renderEditor(overrides: object = {}) {
    const rendered = await renderRequest({ ...request, ...overrides });
    await rendered.harness.clickButton('Edit');
    return rendered;
  }

  it('is not offered for a request that is not editable', async () => {
    expect((await renderRequest({ id: '1', kind: 'approval', input })).screen.text).not.toContain(
      'Edit',
    );
  });

  it('approves an unchanged number that its control would reject', async () => {
    const { harness, answers } = await renderEditor({ input: { limit: 1e300, note: 'a' } });
    await harness.setField('note', 'b');
    await harness.submit();
    expect(answers).toEqual([{ approved: true, input: { limit: 1e300, note: 'b' } }]);
  });

  it('approves with typed values, and keeps the unchanged ones exactly', async () => {
    const { harness, answers } = await renderEditor();
    await harness.setField('amount', '25.5');
    await harness.setField('items', '[1, 2]');
    await harness.setField('notify', false);
    await harness.submit();
    expect(answers).toEqual([
      { approved: true, input: { amount: 25.5, note: 'a\r\nb', notify: false, items: [1, 2] } },
    ]);
  });

  it.each([
    ['amount', ''],
    ['amount', '25 EUR'],
    ['items', '[1,'],
  ])('approves nothing while control %s has "%s"', async (name, text) => {
    const { harness, answers } = await renderEditor();
    await harness.setField(name, text);
    await harness.submit();
    expect(answers).toEqual([]);
  });

  it.each([
    ['a string', { content: 'x'.repeat(1e7) }, 1, '1 argument.'],
    ['a list', { rows: Array(50_000).fill('x') }, 1, '1 argument.'],
    [
      'many keys',
      Object.fromEntries(Array.from({ length: 1099 }, (_, index) => [`key${index}`, 'x'])),
      100,
      '1,000 arguments.',
    ],
  ])(
    'omits the controls for %s that would block the page, and keeps the values',
    async (_, large, controlCount, note) => {
      const { harness, screen, answers } = await renderEditor({ input: { path: 'a', ...large } });
      expect(screen.queryAll('input, textarea')).toHaveLength(controlCount);
      expect(screen.text).toContain(`Too large to edit, and sent unchanged: ${note}`);
      await harness.setField('path', 'b');
      await harness.submit();
      expect(answers).toEqual([{ approved: true, input: { path: 'b', ...large } }]);
    },
  );

  it('discards the edit on Cancel', async () => {
    const { harness, answers } = await renderEditor();
    await harness.setField('amount', '25');
    await harness.clickButton('Cancel');
    expect(JSON.parse(await harness.getExactArguments())).toEqual(input);
    await harness.submit();
    expect(answers).toEqual([{ approved: true }]);
  });
});

it('escapes a bidirectional control character in the arguments', async () => {
  const { harness } = await renderRequest({
    id: '1',
    kind: 'approval',
    input: 'run \u202etxt.exe',
  });
  expect(await harness.getExactArguments()).toBe('run \\u202etxt.exe');
});

it('emits no answer while a previous answer is pending', async () => {
  const { harness, answers } = await renderRequest({ id: '1', kind: 'approval', answering: true });
  await harness.submit();
  expect(answers).toEqual([]);
});

it('answers a question with typed values, once the required fields are filled', async () => {
  const { harness, answers } = await renderRequest({
    id: '1',
    kind: 'question',
    fields: [
      { name: 'elements', type: 'text', required: true },
      { name: 'seats', type: 'number' },
      { name: 'note', type: 'text' },
      { name: 'window', type: 'boolean' },
      { name: 'class', type: 'choice', options: [{ value: 2, label: 'Second' }] },
    ],
  });
  await harness.submit();
  expect(answers).toEqual([]);

  await harness.setField('elements', 'Ada');
  await harness.setField('seats', '0');
  await harness.setField('class', 'Second');
  await harness.submit();
  expect(answers).toEqual([{ elements: 'Ada', seats: 0, window: false, class: 2 }]);
});

it('answers a multiple choice with a list', async () => {
  const options = [1, 2, 3].map((value) => ({ value, label: `Seat ${value}` }));
  const { harness, answers } = await renderRequest({
    id: '1',
    kind: 'question',
    fields: [{ name: 'seats', type: 'choice', multiple: true, options }],
  });
  await harness.setField('seats', ['Seat 1', 'Seat 3']);
  await harness.submit();
  expect(answers).toEqual([{ seats: [1, 3] }]);
});
