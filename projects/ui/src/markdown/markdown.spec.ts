import { Clipboard } from '@angular/cdk/clipboard';
import { ApplicationRef, Component, signal } from '@angular/core';
import { TestBed } from '@angular/core/testing';
import * as fc from 'fast-check';
import { getTexts, renderLoaded, renderText, waitForModules } from '../../test/markdown';
import { configureProviders, render } from '../../test/render';
import { provideChatUi } from '../config/chat-ui';
import { TsMessage } from '../message/message';
import { TsCodeBlockTemplate } from '../templates/templates';
import { SpanEmitter } from './lazy/span-emitter';
import { TsMarkdown } from './markdown';

it('renders GitHub-flavored Markdown without adding whitespace', () => {
  const screen = renderText(
    '## Title\n\na**b**_c_`d`~~e~~[f](/g).\n\n3. x\n\n- [x] y\n\n| h |\n|--:|\n| 1 |\n\n> q',
  );
  expect(screen.query('[role=heading][aria-level="2"]').textContent).toBe('Title');
  expect(screen.query('p').textContent).toBe('abcdef.');
  expect(getTexts(screen.queryAll('strong, em, code, del, a'))).toEqual([...'bcdef']);
  expect(screen.query<HTMLOListElement>('ol').start).toBe(3);
  expect(screen.query<HTMLInputElement>('li input').checked).toBe(true);
  expect(getTexts(screen.queryAll('[data-align=right], blockquote'))).toEqual(['h', '1', 'q']);
});

describe('syntax that models use', () => {
  it.each([
    ['**注意：**这是**「重点」**です', ['注意：', '「重点」']],
    ['**50%**입니다', ['50%']],
    ['**用 `a**b` 表示。**好', ['用 a**b 表示。']],
    ['2**(3)**4', []],
  ])('finds strong emphasis in %j', (text, expected) => {
    expect(getTexts(renderText(text).queryAll('strong'))).toEqual(expected);
  });

  it.each([
    ['*斜体。*后面', 'em', '斜体。'],
    ['前~~（删除）~~后', 'del', '（删除）'],
    ['&alpha; &NotEqualTilde;', 'p', 'α ≂̸'],
    ['see www.a.example/x_y_z.', 'a[href^="http://www"]', 'www.a.example/x_y_z'],
    ['**https://a.example/(x)**', 'strong > a', 'https://a.example/(x)'],
    ['https://a.example/x&quot; www.**', 'a', 'https://a.example/x'],
    ['README.md, to first_last@a.example.', 'a', 'first_last@a.example'],
    ['| a | b |\n|-|-|\n| `x || y` | z |', 'td code', 'x || y'],
    ['<details>\n**a**\n</details>', 'strong', 'a'],
  ])('renders %j with %s', (text, selector, expected) => {
    expect(getTexts(renderText(text).queryAll(selector))).toEqual([expected]);
  });

  it('breaks a line at a <br> on its own line', () => {
    const screen = renderText('a\n\n<br>\n\nb');
    expect([screen.queryAll('br').length, screen.text]).toEqual([1, 'ab']);
  });

  it('ends a bare URL at CJK punctuation', () => {
    const screen = renderText(
      '见 https://a.example/文档。然后 (https://d.example/x)，[https://b.example，好](https://c.example)',
    );
    expect(getTexts(screen.queryAll('a'))).toEqual([
      'https://a.example/文档',
      'https://d.example/x',
      'https://b.example，好',
    ]);
  });

  it.each(['10~20 or 30~40', 'So \\(a*b*c_1\\) holds', '\\[\n\\{x\\} \\\\ y\n\\]'])(
    'renders %j as written',
    (text) => expect(renderText(text).text).toBe(text),
  );

  it('breaks a line in a cell at <br>, and accepts no other tag', () => {
    const screen = renderText('| h |\n|-|\n| a<br>b<BR />c<br id=x> |');
    expect([screen.queryAll('td br').length, screen.query('td').textContent]).toEqual([
      2,
      'abc<br id=x>',
    ]);
  });
});

it('numbers a long list continuously', () => {
  const screen = renderText('5. item\n'.repeat(70));
  expect(screen.queryAll<HTMLOListElement>('ol').map(({ start }) => start)).toEqual([5, 37, 69]);
  expect(screen.queryAll('[role=list]')).toHaveLength(1);
});

it('does not mutate the DOM of finished blocks', () => {
  const text = 'First **one**.\n\n- a\n- b\n\nAnd the rest, which goes on.\n\n```\ncode\n```';
  const screen = render(TsMarkdown, { text: text.slice(0, 30), streaming: true });
  const observer = new MutationObserver(() => undefined);
  const finishedBlocks = screen.queryAll('p, [role=list]').slice(0, 2);
  for (const block of finishedBlocks) {
    observer.observe(block, { subtree: true, childList: true, characterData: true });
  }
  for (let end = 31; end <= text.length; end++) screen.setInputs({ text: text.slice(0, end) });
  screen.setInputs({ streaming: false });

  expect(observer.takeRecords()).toEqual([]);
  expect(finishedBlocks.map(({ isConnected }) => isConnected)).toEqual([true, true]);
  expect(screen.text).toBe(renderText(text).text);
});

it('keeps a selection in the paragraph that is streaming', () => {
  const screen = render(TsMarkdown, { text: 'First words', streaming: true });
  const range = document.createRange();
  range.setStart(screen.query('p').firstChild!, 2);
  range.setEnd(screen.query('p').firstChild!, 8);
  screen.setInputs({ text: 'First words and [a li' });
  screen.setInputs({ text: 'First words and [a link](https://a.example)', streaming: false });
  expect(range.toString()).toBe('rst wo');
});

it('keeps a selection after references and citations that become links', () => {
  const text = 'See [a][b] and [1], selected words [1].\n\n[b]: https://b.example';
  const screen = render(TsMarkdown, { text, streaming: true });
  const range = document.createRange();
  range.setStart(screen.query('p').firstChild!, text.indexOf('selected'));
  range.setEnd(screen.query('p').firstChild!, text.indexOf(' words'));
  screen.setInputs({ streaming: false, sources: [{ url: 'https://a.example' }] });
  expect([screen.queryAll('a').length, range.toString()]).toEqual([3, 'selected']);
});

it('keeps the element after a reference that becomes a link', () => {
  const screen = render(TsMarkdown, { text: 'See [a]**b**\n\n[a]: /c', streaming: true });
  const strong = screen.query('strong');
  screen.setInputs({ streaming: false });
  expect(screen.query('a + strong')).toBe(strong);
});

it('ends with the DOM of one pass, after streaming and after replacing the text', async () => {
  // prettier-ignore
  const line = fc.constantFrom(
    '', '', '', 'a **b** [c](/d)', '# e', '===', '- f', '- [x] g', '  - h', '9. i', '> j', '```', '| k | l |',
    '|-|:-:|', '$$', '$x^2$ [1]', 'm[^n]', '[^n]: o', '[r]', '[r]: /s', 'نص عربي', 'p\n\n'.repeat(9),
  );
  const text = fc.array(line, { maxLength: 14, size: 'max' }).map((lines) => lines.join('\n'));
  const screen = await renderLoaded('$x$');
  const toComparable = ({ children }: HTMLElement) => {
    const container = document.createElement('div');
    container.append(...Array.from(children, (child) => child.cloneNode(true)));
    for (const element of container.querySelectorAll('[style=""]')) {
      element.removeAttribute('style');
    }
    return container;
  };
  await fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 9 }), (source, step) => {
      for (let end = step; end < source.length; end += step) {
        screen.setInputs({ text: source.slice(0, end), streaming: true });
      }
      screen.setInputs({ text: source, streaming: false });
      expect(toComparable(screen.root)).toEqual(toComparable(renderText(source).root));
    }),
    { seed: 20, numRuns: 150 },
  );
});

it('follows a change of labels', () => {
  const labels = signal({});
  configureProviders(provideChatUi({ labels }));
  const screen = renderText('- [x] a\n\n| b |\n|-|\n\n```\nc\n```');
  labels.set({ taskDone: 'Fait', table: 'Tableau', copyCode: 'Copier', code: 'Source' });
  const names = screen
    .queryAll('[aria-label]')
    .map((element) => element.getAttribute('aria-label'));
  expect(names).toEqual(['Fait', 'Tableau', 'Copier', 'Source']);
});

describe('direction', () => {
  it.each([
    ['API هو واجهة برمجة', 'p', ['rtl']],
    ['استخدم Angular Material CDK', 'p', ['rtl']],
    ['`a.b.c.d()` https://a.example/b/c تطبع', 'p', ['rtl']],
    ['The word سلام means peace', 'p', ['ltr']],
    ['نص عربي طويل\n\nAPI Gateway Service هنا\n\nPlain English.', 'p', ['rtl', 'rtl', 'ltr']],
    ['مرحبا بكم\n\nThe word مرحبا is a common greeting.', 'p', ['rtl', 'ltr']],
    [
      'هذا نص عربي طويل\n\nIn English:\n\n- One\n- Two\n\n> Three\n\n| Four |\n|-|',
      '.ts-aligned',
      ['ltr', 'ltr', 'ltr'],
    ],
    ['- API\n- واجهة برمجة', '[role=list]', ['rtl']],
    ['هذه هي الأطر:\n\n- React\n- Vue', '[role=list]', ['rtl']],
    ['| ID | الاسم الكامل |\n|-|-|\n| -5 | علي |', '[dir]:has(table), td', ['rtl', 'ltr', 'rtl']],
  ])('of %j', (text, selector, expected) => {
    expect(
      renderText(text)
        .queryAll(selector)
        .map(({ dir }) => dir),
    ).toEqual(expected);
  });
});

describe('footnotes', () => {
  const text =
    'Paris[^city] is old[^1][^none].\n\n[^1]: Very\n[^unused]: Kept\n[^City]: *Wikipedia*';

  it('numbers them by first reference, and loses none', () => {
    const screen = renderText(text);
    expect(screen.query('p').textContent).toBe('Paris1 is old2[^none].');
    expect(getTexts(screen.queryAll('[role=listitem]'))).toEqual(['1Wikipedia', '2Very', '3Kept']);
    expect(screen.queryAll('a')).toEqual([]);
  });

  it('moves the focus to a footnote and back', () => {
    const screen = renderText(text);
    screen.click('Footnote 2');
    expect(document.activeElement).toBe(screen.findButton('Back to reference 2'));
    screen.click('Back to reference 2');
    expect(document.activeElement).toBe(screen.findButton('Footnote 2'));
  });

  it('shows no footnote syntax while streaming', () => {
    const source = 'Paris[^1].\n\n[^1]: Wikipedia\n[^2]: Britannica';
    const screen = render(TsMarkdown, { text: '', streaming: true });
    for (let end = 1; end <= source.length; end++) {
      screen.setInputs({ text: source.slice(0, end) });
      expect(screen.text).not.toMatch(/[[\]^:]/);
    }
    expect(screen.text).toBe('Paris1.1Wikipedia2Britannica');
  });
});

describe('citations', () => {
  const createMessage = (text: string, urls: string[]) => ({
    id: 'm',
    role: 'assistant',
    status: 'complete',
    parts: [
      { type: 'text', text, streaming: false },
      ...urls.map((url) => ({ type: 'source', url })),
    ],
  });

  it("links to the message's sources, also those that arrive after the text", () => {
    const text = 'Yes [2][1], [1, 2], not [3], [4] or `[1]`.';
    const screen = render(TsMessage, { message: createMessage(text, []) });
    expect(screen.queryAll('a')).toEqual([]);
    const [first, second] = ['https://a.example/', 'https://b.example/'];
    screen.setInputs({ message: createMessage(text, [first, second, 'javascript:void 0']) });
    const links = screen.queryAll<HTMLAnchorElement>('ts-markdown a');
    expect(links.map(({ href }) => href)).toEqual([second, first, first, second]);
    expect(screen.query('p').textContent).toBe(text.replaceAll('`', ''));
  });

  it('gives precedence to links and link definitions', () => {
    const screen = render(TsMarkdown, {
      text: '[[1]](https://b.example) [2]\n\n[2]: https://c.example',
      sources: [{ url: 'https://a.example' }, { url: 'https://a.example' }],
    });
    const hosts = screen.queryAll<HTMLAnchorElement>('a').map(({ host }) => host);
    expect(hosts).toEqual(['b.example', 'c.example']);
  });
});

describe('untrusted text', () => {
  it('shows HTML as text', () => {
    const screen = renderText('<script>alert(1)</script>\n\na <img src=x onerror=alert(1)> b');
    expect(screen.queryAll('script, img')).toEqual([]);
    expect(screen.text).toBe('<script>alert(1)</script>a <img src=x onerror=alert(1)> b');
  });

  it.each([
    '[x](javascript:alert(1))',
    '[x](JaVaScript:alert(1))',
    '[x](<java\tscript:alert(1)>)',
    '[x](data:text/html,hi)',
    '[x](blob:http://localhost/1)',
    '[x]\n\n[x]: vbscript:run',
  ])('does not link %j', (text) => {
    const screen = renderText(text);
    expect(screen.queryAll('a')).toEqual([]);
    expect(screen.text).toBe('x');
  });

  it('opens links in a new tab without an opener', () => {
    const { href, rel, target } = renderText('https://a.example').query<HTMLAnchorElement>('a');
    expect([href, rel, target]).toEqual(['https://a.example/', 'noopener noreferrer', '_blank']);
  });

  it.each([
    ['https://cdn.example/a.png', true],
    ['https://eu.img.example/a.png', true],
    ['data:image/png;base64,AAAA', true],
    ['data:image/svg+xml,x', false],
    ['https://cdn.example.other.example/a.png', false],
    ['https://cdn.example@other.example/a.png', false],
    ['https://notimg.example/a.png', false],
    ['//other.example/a.png', false],
    ['/logout', false],
  ])('loads %s: %s', (url, isLoaded) => {
    configureProviders(provideChatUi({ imageHosts: ['cdn.example', '*.img.example'] }));
    expect(renderText(`![alt](${url})`).queryAll('img')).toHaveLength(Number(isLoaded));
  });

  it('loads an allowed image only once its URL is complete', () => {
    configureProviders(provideChatUi({ imageHosts: ['cdn.example'] }));
    const text = '![a](https://cdn.example/a.png)';
    const screen = render(TsMarkdown, { text: '', streaming: true });
    const counts = [...text].map((_, end) => {
      screen.setInputs({ text: text.slice(0, end + 1) });
      return screen.queryAll('img').length;
    });
    expect(counts.indexOf(1)).toBe(text.length - 1);
  });
});

describe('code', () => {
  it('copies only the code', () => {
    const copy = jest.spyOn(TestBed.inject(Clipboard), 'copy').mockReturnValue(true);
    const screen = renderText('```ts\na\n\nb\n```');
    screen.click('Copy code');
    expect(copy).toHaveBeenCalledWith('a\n\nb');
    expect(screen.findButton('Copied')).toBeDefined();
  });

  it('highlights only the last chunk of a streaming fence, also in an item', () => {
    const highlight = jest.fn<undefined, [string, string]>();
    configureProviders(provideChatUi({ highlight }));
    const text = `1. Step\n   ~~~\n${'   a\n'.repeat(40)}`;
    const screen = render(TsMarkdown, { text, streaming: true });
    highlight.mockClear();
    screen.setInputs({ text: `${text}   b` });
    expect(highlight.mock.calls).toEqual([[`${'a\n'.repeat(8)}b\n`, '']]);
  });

  it('renders the spans of a highlighter, and plain code where it throws', () => {
    const highlight = (text: string, language: string) => {
      if (language !== 'ts') throw new Error('Unknown language');
      return [{ text, className: 'token' }];
    };
    configureProviders(provideChatUi({ highlight }));
    const screen = renderText('```ts\n<b>\n```\n```unknown\nplain\n```');
    expect(getTexts(screen.queryAll('.token'))).toEqual(['<b>\n']);
    expect(screen.text).toContain('plain');
  });

  it.each([
    ['python', 'def f(): pass', 'def'],
    ['sh', 'if true; then ls; fi', 'if'],
    ['shell', 'if true; then ls; fi', 'if'],
    ['console', '$ if true; then ls; fi', 'if'],
    ['ts:src/a.ts', 'let a', 'let'],
    ['js{1,3}', 'let a', 'let'],
    ['{r}', 'if (a) b', 'if'],
    ['SQL', 'SELECT 1', 'SELECT'],
    ['typescript', 'const a = "<b>";', 'const'],
    ['html', '<script>let a</script>', 'let'],
  ])('highlights %s after its grammar has loaded', async (language, code, keyword) => {
    const screen = renderText(`~~~${language}\n${code}\n~~~`);
    expect([screen.query('code').textContent, screen.queryAll('code *')]).toEqual([
      `${code}\n`,
      [],
    ]);
    await waitForModules();
    expect(screen.query('.ts-token-keyword').textContent).toBe(keyword);
    expect(screen.query('code').textContent).toBe(`${code}\n`);
  });

  it.each([
    ['an unknown language', 'constructor', 'let a'],
    ['a minified line', 'js', 'let a;'.repeat(200)],
    ['lines of Base64', 'java', `class A\n${`${'QUJD'.repeat(200)}\n`.repeat(2)}`],
    ['a key that spans lines', 'ini', `${'a.\n'.repeat(30)}= b`],
  ])('does not highlight %s', async (_, language, code) => {
    const screen = await renderLoaded(`~~~${language}\n${code}\n~~~`);
    expect(screen.queryAll('code *')).toEqual([]);
  });

  it('highlights the keys of an INI, TOML or environment file', async () => {
    const code = '[a]\nb.c = 1\n  "d e"=f=g\n# h = i\nexport J=\nk = [\n  "l=m",\n]';
    const screen = await renderLoaded(`~~~toml\n${code}\n~~~`);
    expect(getTexts(screen.queryAll('.ts-token-constant')).map((text) => text.trim())).toEqual([
      'b.c',
      '1',
      '"d e"',
      'export J',
      'k',
    ]);
    expect(getTexts(screen.queryAll('.ts-token-string'))).toEqual(['"l=m"']);
  });

  it('highlights a comment that spans chunks once the fence is closed', async () => {
    const screen = await renderLoaded(`~~~js\n/*\n${'let\n'.repeat(70)}*/ let\n~~~`);
    expect(screen.queryAll('code')).toHaveLength(3);
    expect(getTexts(screen.queryAll('.ts-token-keyword'))).toEqual(['let']);
  });

  it('does not highlight finished chunks again when the fence closes', async () => {
    const text = `~~~js\n${Array.from({ length: 100 }, (_, index) => `let a${index};\n`).join('')}`;
    const screen = render(TsMarkdown, { text, streaming: true });
    await waitForModules();
    const addText = jest.spyOn(SpanEmitter.prototype, 'addText');
    screen.setInputs({ text: `${text}~~~\n` });
    const highlightedText = addText.mock.calls.join('');
    addText.mockRestore();
    expect(highlightedText).toBe('let a96;\nlet a97;\nlet a98;\nlet a99;\n');
    expect(screen.queryAll('.ts-token-keyword')).toHaveLength(100);
  });

  it('highlights a script that spans chunks of HTML', async () => {
    const screen = await renderLoaded(`~~~html\n<script>\n${'let a;\n'.repeat(70)}</script>\n~~~`);
    expect(screen.queryAll('.ts-token-keyword')).toHaveLength(70);
  });

  it('uses only the highlight option, and follows the signals that it reads', async () => {
    const className = signal('');
    const highlight = (text: string) =>
      className() ? [{ text, className: className() }] : undefined;
    configureProviders(provideChatUi({ highlight }));
    const screen = await renderLoaded('~~~js\nlet a\n~~~\n\nAfter');
    expect(screen.queryAll('code *')).toEqual([]);
    className.set('custom');
    expect(getTexts(screen.queryAll('.custom'))).toEqual(['let a\n']);
  });

  it('renders one language with a tsCodeBlock template', () => {
    @Component({
      imports: [TsCodeBlockTemplate, TsMarkdown],
      template: `
        <ts-markdown [text]="text()" streaming>
          <ng-template tsCodeBlock="mermaid" let-code let-streaming="streaming">
            <figure>{{ code }}, {{ streaming }}</figure>
          </ng-template>
        </ts-markdown>
      `,
    })
    class Host {
      readonly text = text;
    }
    const text = signal('~~~js\na\n~~~\n- ~~~Mermaid\n  graph');
    const screen = render(Host, {});
    const figure = screen.query('li figure');
    expect(figure.textContent).toBe('graph, true');

    text.update((start) => `${start} TD\n  ~~~\n`);
    expect([screen.query('figure'), figure.textContent]).toEqual([figure, 'graph TD, false']);
    expect(figure.isConnected).toBe(true);
    expect(getTexts(screen.queryAll('code'))).toEqual(['a\n']);

    expect(TestBed.inject(ApplicationRef).viewCount).toBe(2);
    text.set('Replaced');
    expect([screen.text, TestBed.inject(ApplicationRef).viewCount]).toEqual(['Replaced', 0]);
  });
});
