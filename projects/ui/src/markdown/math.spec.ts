import { Clipboard } from '@angular/cdk/clipboard';
import { TestBed } from '@angular/core/testing';
import { getTexts, renderLoaded, renderText, waitForModules } from '../../test/markdown';
import { render } from '../../test/render';
import { TsMessage } from '../message/message';

it.each([
  ['$f*g$ equals $g*f$', ['f∗g', 'g∗f']],
  ['$\\{1, 2\\}$ and \\(a_1\\)', ['{1,2}', 'a1']],
  ['\\[x^2\\] and $$y$$', ['x2', 'y']],
  ['$5 buys $x$ of the $n$th, or $2x$', ['x', 'n', '2x']],
  ['面积为$a^2$，$ b = 1 $', ['a2', 'b=1']],
  ['$$\nf(x) = x^2\n- 2x\n$$', ['f(x)=x2−2x']],
  ['$$f(x) = x^2\n- 2x$$', ['f(x)=x2−2x']],
  ['So $$a^2\n+ b\n$$ holds', ['a2+b']],
  ['So:\n\\[\na\n=\nb\n\\]\n---', ['a=b']],
  ['$$\na^2\n\n> b\n$$', ['a2>b']],
  ['> 1. So\n>    $$\n>    a\n>    - b\n>    $$', ['a−b']],
  ['1. So\n$$\na\n- b\n$$', ['a−b']],
  ['H$_2$O, NO$_x$, 3$\\times$4, 10$^{-3}$, $\\sim$5, p$<$0.05', ['2', 'x', '×', '−3', '∼', '<']],
  ['$ x $, $ a + b $ and $ f(x) $', ['x', 'a+b', 'f(x)']],
  ['$2xy - 3$, $f[x](y)$ and $$ ax - by $$', ['2xy−3', 'f[x](y)', 'ax−by']],
  ['So:\n\\begin{align*}\na &= b \\\\\n- c &= d\n\\end{align*}\n---', ['a=b−c=d']],
  ['> \\begin{equation} a*b*c \\end{equation}', ['a∗b∗c']],
  ['$A = \\begin{matrix}\na \\\\\nb\n\\end{matrix}$', ['A=ab']],
  ['\\(\n\\begin{matrix}\na\n- b\n\\end{matrix}\n+c\\)', ['a−b+c']],
  ['```math\na\n- b\n```', ['a−b']],
  [
    '| $P(A|B)$ | h |\n|-|-|\n| $|x|$ | $P(A\\|B)$ |\n| $\\|v\\|$ |',
    ['P(A|B)', '|x|', 'P(A|B)', '‖v‖'],
  ],
])('typesets %j', async (text, expected) => {
  const screen = await renderLoaded(text);
  const formulas = getTexts(screen.queryAll('math'));
  expect(formulas.map((formula) => formula.replace(/[\s\u2061]/g, ''))).toEqual(expected);
  expect(screen.queryAll('ul, [role=heading]')).toEqual([]);
});

it.each([
  ['from $5 to $10'],
  ['$5-$10, $5/$6 each'],
  ['5$ or 10$, US$5 or A$6'],
  ['$5 (in US$)'],
  ['价格为$5，折扣后$4'],
  ['$HOME/$USER, $PATH:$HOME and ${a}${b}'],
  ['$(pwd)/$(date) and $_GET/$_POST'],
  ['$ 5 + tax = $ 6'],
  ['de 5 $ a 10 $, $ 5 a $ 10 o $ 5k $ 6k'],
  ['[$5](https://a.example) or [6$](/b)', '$5 or 6$'],
  ['a\\[i+1\\], \\[^1\\] and \\[first_name\\]', 'a[i+1], [^1] and [first_name]'],
  ['Use \\begin{align} and \\end{align}'],
  ['\\begin{align} starts a block\n\n**a**', '\\begin{align} starts a blocka'],
  ['user$.pipe(map(a$))'],
  ['Rated $$ or $$$, and this one $$'],
  ['\\$x\\$', '$x$'],
  ['`$x$` and `\\(y\\)`', '$x$ and \\(y\\)'],
  ['\\[1\\], \\[x\\] and \\[sic\\]', '[1], [x] and [sic]'],
  ['- Price: $$\n- **Other**: $$', 'Price: $$Other: $$'],
  ['Price: $$\n\n**Other**', 'Price: $$Other'],
  ['| a | b |\n|-|-|\n|$5|6$|', 'ab$56$'],
])('finds no formula in %j', async (...[text, expected = text]) => {
  const screen = await renderLoaded(text);
  expect([screen.queryAll('.ts-math'), screen.text]).toEqual([[], expected]);
});

it.each([
  '$50k–$60k, or $1.2M ($300K a quarter)',
  '$env:PATH;$env:HOME and $a=$b',
  'Use $? and $$ here',
  'https://a.example/?$filter=a&$top=1',
])('shows each prefix of %j as written', async (text) => {
  const screen = await renderLoaded('$x$');
  for (let end = 1; end <= text.length; end++) {
    screen.setInputs({ text: text.slice(0, end), streaming: true });
    expect([screen.queryAll('.ts-math'), screen.text]).toEqual([
      [],
      text.slice(0, screen.text.length),
    ]);
  }
});

it('shows the source until Temml has loaded', async () => {
  const screen = renderText('$a*b*c$');
  expect(screen.text).toBe('$a*b*c$');
  await waitForModules();
  expect(screen.queryAll('math')).toHaveLength(1);
});

it.each([
  ['invalid TeX', '$\\frac{a}{\\unknown$'],
  ['a recursive macro', '$\\def\\a#1{\\a{#1#1}}\\a x$'],
  ['nested duplicating commands', `$${'\\cancelto{0}{'.repeat(20)}x${'}'.repeat(20)}$`],
  ['a huge column count', '$$\\begin{alignedat}{99999999}a\\end{alignedat}$$'],
  ['a huge matrix', `$\\begin{matrix}${'&'.repeat(3000)}${'\\\\'.repeat(2000)}\\end{matrix}$`],
  ['a link', '$\\href{javascript:alert(1)}{x}$'],
  ['an image', '$\\includegraphics{https://other.example/a.png}$'],
  ['a truncated formula', '$$\n\\{a*b*c\\}\n- d'],
])('shows %s as its source', async (_, text) => {
  const screen = await renderLoaded(text);
  expect([screen.queryAll('math'), screen.text]).toEqual([[], text]);
});

it('breaks a display formula at a `\\\\` outside an environment', async () => {
  const screen = await renderLoaded('$$a = 1 \\\\ b = 2$$');
  expect(getTexts(screen.queryAll('mtr'))).toEqual(['a=1', 'b=2']);
});

it('sets no id or href from TeX', async () => {
  const screen = await renderLoaded('$$a \\tag{1} \\label{root} \\ref{root}$$');
  expect([screen.queryAll('math').length, screen.queryAll('[id], [href]')]).toEqual([1, []]);
});

it.each([
  '$f*g*\\{h\\}$',
  '\\(\\frac{a*b}{c*d}\\)',
  '$$\n\\frac{a}{b}\n- 2x\n= y\n$$',
  '\\begin{align}\na*b*c \\\\\n- 2x\n\\end{align}',
])('shows each prefix of %j as source, and then the formula', async (text) => {
  const screen = await renderLoaded('$x$');
  for (let end = 2; end < text.length; end++) {
    screen.setInputs({ text: text.slice(0, end), streaming: true });
    expect(screen.queryAll('math, em, li, [role=heading]')).toEqual([]);
    // An ambiguous end, such as `\n- 2`, is withheld until the next character.
    expect(text.startsWith(screen.text)).toBe(true);
    expect(screen.text.length).toBeGreaterThan(end - 5);
  }
  screen.setInputs({ text });
  expect(screen.queryAll('math')).toHaveLength(1);
});

it('copies the Markdown source of a message', async () => {
  const copy = jest.spyOn(TestBed.inject(Clipboard), 'copy').mockReturnValue(true);
  const text = '$\\{1, 2\\}$[^1]\n\n[^1]: A set';
  const parts = [{ type: 'text', text, streaming: false }];
  const screen = render(TsMessage, {
    message: { id: 'm', role: 'assistant', status: 'complete', parts },
  });
  await waitForModules();
  screen.click('Copy');
  expect(copy).toHaveBeenCalledWith(text);
});
