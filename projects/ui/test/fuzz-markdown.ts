/* Streams random runs of Markdown syntax through the parser. */
import * as fc from 'fast-check';
import { getFuzzOptions } from '../../core/test/fuzz-options';
import { parseMarkdown, type MarkdownDocument } from '../src/markdown/parse/document';
import { getPlainText } from '../src/markdown/parse/plain-text';

// prettier-ignore
const TOKENS = [
  '\n', '\n', '\n\n', '\r', ' ', '    ', '\t', '\0', 'a', '世', '\ud83d', '*', '**', '_', '~', '`', '```',
  '[', ']', '(', ')', '![', '[^a]', ':', '<', '>', '<!--', '&', '\\', '\\(', '\\[', '$', '$$', '|', '-',
  '- ', '1. ', '> ', '#', '=', '"', '|-|', '[a]: b', 'http://a.b', '\\begin{align}',
];
const tokens = fc.array(fc.constantFrom(...TOKENS), { minLength: 1, maxLength: 4 });
const repeatCounts = fc.constantFrom(1, 1, 1, 1, 2, 40, 3000);
const texts = fc
  .array(fc.tuple(tokens, repeatCounts), { maxLength: 6 })
  .map((runs) => runs.map(([unit, count]) => unit.join('').repeat(count)).join(''));

void fc
  .assert(
    fc.property(texts, fc.integer({ min: 1, max: 12 }), (text, deltaCount) => {
      let document: MarkdownDocument | undefined;
      for (let index = 1; index <= deltaCount; index++) {
        document = parseMarkdown(text.slice(0, (text.length * index) / deltaCount), true, document);
      }
      const streamedText = getPlainText(parseMarkdown(text, false, document));
      return streamedText === getPlainText(parseMarkdown(text, false));
    }),
    getFuzzOptions(200),
  )
  .then(() => console.log('Markdown'));
