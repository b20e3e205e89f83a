import * as fc from 'fast-check';
import * as blockParser from './block/parse-line';
import { parseMarkdown, type MarkdownDocument } from './document';
import { toArray } from './model/chunked-list';
import { getPlainText } from './plain-text';

// prettier-ignore
const LINES = [
  '', '', '', '', 'Some **bold** and *italic* text', 'a `span` and a [link](https://a.example "t")',
  '*open', 'closed*', '# Title', '## **Sub** #', '===', '---', '***', '- item', '- [x] done',
  '- [ ] open', '-', '* star', '  - nested', '    deep', '  more', '1. one', '2. two', '7) seven',
  '> quote', '> - quoted item', '>', '```', '```ts', '  ```', '~~~', '````', '| a | b |',
  '|---|:-:|', '| 1 | `2` |', 'a | b', '- | -', '<div>', '</div>', '<!--', '-->', '[ref]',
  '[ref]: https://r.example', '"title"', '\ttab', '  ', '12', 'שלום 👩‍👩‍👧', 'end  ', 'a &amp; b\\',
  '$$', '\\[', 'x^2 \\]', 'So $$ a', '[^1]: note', 'a[^1]', '\\begin{align}', '\\end{align}',
];

function streamText(text: string, sizes: readonly number[] = [1]): MarkdownDocument[] {
  const documents: MarkdownDocument[] = [];
  for (let end = 0, step = 0; end < text.length; step++) {
    end += sizes[step % sizes.length]!;
    documents.push(parseMarkdown(text.slice(0, end), true, documents.at(-1)));
  }
  return [...documents, parseMarkdown(text, false, documents.at(-1))];
}

const repeatNumbered = (count: number, createLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => createLine(index)).join('');

afterEach(() => jest.restoreAllMocks());

describe('equals one pass, however the text was split', () => {
  const line = fc.constantFrom(...LINES, '\t- tabbed');
  const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });

  // The prefix of a container's first line, and that of its other lines.
  // prettier-ignore
  const container = fc.constantFrom(
    ['', ''], ['> ', '> '], ['>', '>'], ['> > ', '> > '], ['- ', '  '], ['- ', '    '], ['1. ', '   '],
    ['> - ', '>   '], ['- > ', '  > '], ['- a\n  - ', '    '], ['- a\n\t- ', '\t\t'],
  );
  const content = fc.oneof(
    { weight: 30, arbitrary: line.map((text) => [text]) },
    { weight: 1, arbitrary: line.map((text) => [text, ...Array<string>(33).fill('word')]) },
  );
  const contained = fc
    .tuple(container, fc.array(content, { maxLength: 10, size: 'max' }), fc.nat(20))
    .map(([[first, later], lines, lazyIndex]) =>
      lines
        .flat()
        .map((text, index) => (index === 0 ? first : index === lazyIndex ? '' : later) + text),
    );

  it.each([
    ['at the top level', fc.array(line, { maxLength: 24, size: 'max' })],
    ['in quotes and items', fc.array(contained, { maxLength: 3 }).map((groups) => groups.flat())],
  ])('%s', async (_, lines) => {
    await fc.assert(
      fc.property(lines, fc.constantFrom('\n', '\r\n'), sizes, (allLines, newline, steps) => {
        const text = allLines.join(newline);
        expect(streamText(text, steps).at(-1)).toEqual(parseMarkdown(text, false));
      }),
      { seed: 8, numRuns: 1500 },
    );
  });

  it('where an underline makes a heading of a long item', () => {
    const text = `- Start\n${repeatNumbered(34, (index) => `   Line ${index}\n`)}   ===`;
    expect(streamText(text).at(-1)!.blocks).toEqual(parseMarkdown(text, false).blocks);
  });
});

it.each([
  'Some **bold**, *italic*, ***both***, __more__ and ~~gone~~ text.',
  'Nested **bold with *italic* and `code` inside** here.',
  'A badge, [![build](https://a.example/b.png)](https://a.example), here.',
  'Run `npm start` or ``npm test`` now.',
  'See [the **docs**](https://a.example/path) and ![a cat](https://a.example/cat.png) here.',
  'Intro\n\n```ts\nlet a\n```\n\n## Title\n\n- [x] **done**\n- [ ] open\n\n> *said*',
  'Intro\n| One | Two |\n| --- | :-: |\n| **a** | `b` |\n| c | d |\n',
])('never shows the syntax of %j', (text) => {
  for (const document of streamText(text)) {
    expect(getPlainText(document)).not.toMatch(/[*_~`[\]()|#>]|--/);
  }
});

it.each(['2 * 3 = 6', '2*3 = 6', 'snake_case name', 'about ~5 km', 'a \\* b'])(
  'finds no emphasis in %j',
  (text) => {
    expect(parseMarkdown(text, true).blocks).toEqual(parseMarkdown(text, false).blocks);
  },
);

it('shows syntax that was never closed once the text ends', () => {
  expect(getPlainText(streamText('a **b [c').at(-1)!)).toBe('a **b [c');
});

it('keeps the identity of finished blocks, to the end', () => {
  const documents = streamText('First one.\n\nSecond one.\n\n- a\n- b\n\nLast.');
  const [first] = documents.find((document) => getPlainText(document).includes('S'))!.blocks!.items;
  expect(documents.at(-1)!.blocks!.items[0]).toBe(first);
});

it('restarts when the text is replaced', () => {
  const before = parseMarkdown('One.\n\nTwo.\n\nThr', true);
  expect(getPlainText(parseMarkdown('Other.\n\nText that is longer', true, before))).toBe(
    'Other.\nText that is longer',
  );
});

it.each<[string, (count: number) => string]>([
  ['paragraphs', (count) => repeatNumbered(count, (index) => `Paragraph ${index}.\n\n`)],
  ['one list', (count) => repeatNumbered(count, (index) => `- Item number ${index}\n`)],
  [
    'one table',
    (count) => `|a|b|\n|-|-|\n${repeatNumbered(count, (index) => `| row | ${index} |\n`)}`,
  ],
  ['one fence', (count) => `\`\`\`\n${repeatNumbered(count, (index) => `let a${index} = 1;\n`)}`],
  ['one paragraph', (count) => repeatNumbered(count, (index) => `Line ${index}\n`)],
  ['one quote', (count) => repeatNumbered(count, (index) => `> Paragraph ${index}\n>\n`)],
  ['one quoted paragraph', (count) => repeatNumbered(count, (index) => `> Line ${index}\n`)],
  ['one quoted list', (count) => repeatNumbered(count, (index) => `> - Item ${index}\n`)],
  [
    'one nested list',
    (count) => `- a\n  1. b\n${repeatNumbered(count, (index) => `     - Item ${index}\n`)}`,
  ],
  [
    'one list nested by tabs',
    (count) => `- a\n${repeatNumbered(count, (index) => `\t- Item ${index}\n`)}`,
  ],
  [
    'one fence in an item',
    (count) => `1. a\n   ~~~\n${repeatNumbered(count, (index) => `   b${index}\n`)}`,
  ],
])('parses only the end of %s, and shows each update at once', (_, createText) => {
  const parseLine = jest.spyOn(blockParser, 'parseLine');
  const text = createText(1000);
  let document: MarkdownDocument | undefined;
  for (let end = 40; end < text.length; end += 40) {
    parseLine.mockClear();
    document = parseMarkdown(text.slice(0, end), true, document);
    expect(document.text).toHaveLength(end);
    expect(parseLine.mock.calls.map(([, line]) => line).join('').length).toBeLessThan(100);
  }
  expect(parseMarkdown(text, false, document).blocks).toEqual(parseMarkdown(text, false).blocks);
});

it.each(['word ', '{"_id":1},'])('parses one line of %j in linear time', (unit) => {
  const parseLine = jest.spyOn(blockParser, 'parseLine');
  const countParsedCharacters = (length: number) => {
    parseLine.mockClear();
    streamText(unit.repeat(length / unit.length), [40]);
    return parseLine.mock.calls.reduce((sum, [, line]) => sum + line.length, 0);
  };
  expect(countParsedCharacters(100_000) / countParsedCharacters(10_000)).toBeLessThan(13);
});

it('does not pad many short rows to the width of a very wide header', () => {
  const text = `${'|a'.repeat(1000)}\n${'|-'.repeat(1000)}\n${'b\n'.repeat(1000)}`;
  expect(getPlainText(parseMarkdown(text, false)).length).toBeLessThan(100_000);
});

it.each([
  ['a tab that is partly consumed', '-\t\ta', 'list', '  a'],
  ['a lazy continuation line', '> a\nb', 'quote', 'a\nb'],
  ['a number that cannot interrupt a paragraph', 'a\n2. b', 'paragraph', 'a\n2. b'],
  ['lists with different markers', '- a\n\n- b\n+ c', 'list list', 'a\nb\nc'],
  ['an item that starts with two blank lines', '-\n\n  a', 'list paragraph', 'a'],
  ['a shorter fence inside a fence', '````\n```\n````\na', 'code paragraph', '```\na'],
  ['blank lines after indented code', '    a\n\n    b\n\n\nc', 'code paragraph', 'a\n\nb\nc'],
  ['a definition before an underline', '[a]:\n/b "c"\n[A]\n---', 'heading', 'A'],
  ['a closing sequence', '## a \\# ##', 'heading', 'a #'],
  [
    'a table after a paragraph',
    'a\nb | c\n-|-\nd\n> e',
    'paragraph table quote',
    'a\nb, c\nd, \ne',
  ],
])('follows the specification for %s', (_, text, blockTypes, plainText) => {
  const document = parseMarkdown(text, false);
  expect(toArray(document.blocks).map(({ type }) => type)).toEqual(blockTypes.split(' '));
  expect(getPlainText(document)).toBe(plainText);
});

it('shows deeply nested emphasis as text', () => {
  const text = `${'*a '.repeat(10_000)}b${' c*'.repeat(10_000)}`;
  expect(getPlainText(parseMarkdown(text, false))).toContain('*a b c*');
});

it('loses no line of a long paragraph', () => {
  const text = repeatNumbered(100, (index) => `Line ${index}\n`).trim();
  expect(getPlainText(parseMarkdown(text, false))).toBe(text);
});

it.each([
  ['emphasis', '**a\nb**'],
  ['a code span', '`a\nb`'],
  ['a link', '[a\nb](https://a.example)'],
  ['a formula', '\\(a\nb\\)'],
])('does not split a long paragraph inside %s', (_, source) => {
  const { blocks } = parseMarkdown(
    `${'Line\n'.repeat(31)}${source}\n${'Line\n'.repeat(40)}`,
    false,
  );
  expect(toArray(blocks)).toMatchObject([
    { source: expect.stringContaining(source) as string },
    { isContinuation: true },
  ]);
});

it('splits a long paragraph despite an unmatched delimiter', () => {
  const { blocks } = parseMarkdown(`*a\n${'Line\n'.repeat(256)}`, false);
  expect(toArray(blocks).at(-1)).toMatchObject({ source: 'Line', isContinuation: true });
});

it('decodes a character reference once', () => {
  expect(getPlainText(parseMarkdown('&lt;b&gt; &#35; &amp;lt; &constructor;', false))).toBe(
    '<b> # &lt; &constructor;',
  );
});

it.each([100, 10_000])('shows %d nested quotes as text', (depth) => {
  expect(getPlainText(streamText(`${'>'.repeat(depth)} deep`, [5000]).at(-1)!)).toMatch(/>+ deep/);
});
