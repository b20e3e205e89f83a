import type { Emitter } from 'highlight.js';
import type { CodeSpan } from '../../config/chat-ui';

/** Maps the first segment of a highlight.js scope to one of the theme's six token colors. */
const TOKEN_SCOPES = {
  keyword: ['keyword', 'doctag', 'template-tag', 'deletion'],
  string: ['string', 'regexp', 'addition', 'code', 'link'],
  constant: ['number', 'literal', 'attr', 'attribute', 'variable', 'symbol', 'meta', 'bullet'],
  name: ['title', 'name', 'section', 'selector-tag', 'selector-class', 'selector-id'],
  type: ['type', 'built_in'],
  comment: ['comment', 'quote'],
};

/** Collects highlight.js's output as flat spans, so that no HTML is generated or parsed. */
export class SpanEmitter implements Emitter {
  readonly spans: CodeSpan[] = [];
  readonly #classNames: (string | undefined)[] = [];

  addText(text: string): void {
    this.#addSpan({ text, className: this.#classNames.at(-1) });
  }

  startScope(scope: string): void {
    const [name = ''] = scope.split('.', 1);
    const token = Object.entries(TOKEN_SCOPES).find(([, scopes]) => scopes.includes(name))?.[0];
    // An interpolation is code again, and any other unknown scope keeps the enclosing color.
    const inherited = name === 'subst' ? undefined : this.#classNames.at(-1);
    this.#classNames.push(token ? `ts-token-${token}` : inherited);
  }

  endScope(): void {
    this.#classNames.pop();
  }

  // highlight.js calls these two as well, although its `Emitter` type omits them.
  openNode(scope: string): void {
    this.startScope(scope);
  }

  closeNode(): void {
    this.endScope();
  }

  __addSublanguage(emitter: SpanEmitter): void {
    for (const span of emitter.spans) this.#addSpan(span);
  }

  finalize(): void {
    this.#classNames.length = 0;
  }

  toHTML(): string {
    return '';
  }

  #addSpan(span: CodeSpan): void {
    const last = this.spans.at(-1);
    if (last && last.className === span.className) {
      this.spans[this.spans.length - 1] = { ...last, text: last.text + span.text };
    } else if (span.text) this.spans.push(span);
  }
}
