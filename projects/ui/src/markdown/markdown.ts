import { isPlatformBrowser } from '@angular/common';
import {
  Component,
  DestroyRef,
  ElementRef,
  Injector,
  PLATFORM_ID,
  ViewEncapsulation,
  booleanAttribute,
  computed,
  effect,
  inject,
  input,
  linkedSignal,
  untracked,
} from '@angular/core';
import { CHAT_UI, injectLabels } from '../config/chat-ui';
import { injectUrlPolicy } from '../shared/url-policy';
import { TemplateScope } from '../templates/template-scope';
import { DomPatcher } from './dom/dom-patcher';
import { createGroupedContent } from './dom/grouped-content';
import { injectOffscreenSkipping } from './dom/offscreen-skipping';
import { createElement } from './dom/virtual-node';
import { FormulaClipboard } from './formula-clipboard';
import { DEFAULT_HIGHLIGHTER } from './lazy/default-highlighter';
import { injectTypesetter } from './lazy/typesetter';
import { resolveDefinitions } from './parse/definitions';
import { parseMarkdown, type MarkdownDocument } from './parse/document';
import { renderBlockChunk } from './render/blocks';
import type { CitationSource, RenderContext } from './render/context';
import { focusFootnoteTarget, renderFootnotes } from './render/footnotes';
import { injectSmoothText } from './smooth-text';

/**
 * Renders untrusted GitHub-flavored Markdown with math, footnotes and highlighted code, without
 * `innerHTML`. While the text grows, only its end is parsed and rendered again, and a selection
 * survives. Reference links and footnote numbers resolve when it ends. The result equals that of one
 * pass.
 *
 * @remarks
 * It also accepts what models write:
 *
 * - `$x$`, `\(x\)` and `H$_2$O` are inline formulas. `$$x$$`, `\[x\]`, a `math` fence and
 *   `\begin{align}` are display formulas. `from $5 to $10`, `$HOME/$USER`, `\[1\]` and `10~20` are text.
 * - `[1]` and `[1, 2]` link to `sources`, counted from 1.
 * - `**注意：**这是` is bold and `https://example.com。` is a link, although no space follows.
 * - A block is right-to-left if most of its words are.
 *
 * Temml, highlight.js and each of 43 grammars load on first use. Until then, and in server-rendered
 * HTML, the source is shown. Formulas are MathML, and copying them gives their source. Without a math
 * font, large brackets do not stretch: set one with `.ts-math math { font-family: … }`.
 *
 * These limits keep a long text from blocking the page:
 *
 * - A formula is shown as source if it is invalid, defines a macro, or exceeds 8,000 characters.
 * - Code is highlighted in chunks of 32 lines. A comment or string may span chunks once the fence is
 *   complete, up to 512 lines and 30,000 characters. A chunk stays plain if it has a line of more than
 *   1,000 characters, or several long runs of data such as Base64.
 * - A paragraph is split every 32 lines where no emphasis, code or link is open, and after 256 lines
 *   regardless. One of more than 4,096 characters is updated each time it has grown by 3%.
 * - A table of more than 128 rows gets columns of equal width.
 * - Tight and loose lists look the same. Syntax nested more than 20 levels deep is text.
 *
 * @example
 * <ts-markdown [text]="reply()" [streaming]="busy()" />
 */
@Component({
  selector: 'ts-markdown',
  // A template per node costs several comment nodes and a view each, so the DOM is patched directly.
  template: '',
  hostDirectives: [TemplateScope],
  host: { '(click)': 'onClick($event)' },
  styleUrls: ['../shared/theme.css', './markdown.css', './math.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsMarkdown {
  readonly text = input.required<string>();
  /** More text may follow: it is revealed evenly, and incomplete syntax is not shown. */
  readonly streaming = input(false, { transform: booleanAttribute });
  /** What the citations `[1]`, `[2]` and so on link to. A function is called only for a citation. */
  readonly sources = input<readonly CitationSource[] | (() => readonly CitationSource[])>([]);

  readonly #host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
  readonly #patcher = new DomPatcher(isPlatformBrowser(inject(PLATFORM_ID)));
  readonly #skipWhileOffscreen = injectOffscreenSkipping(this.streaming);

  readonly #document = linkedSignal<string, MarkdownDocument>({
    source: injectSmoothText(this.text, this.streaming),
    computation: (text, previous) => parseMarkdown(text, this.streaming(), previous?.value),
  });

  readonly #context: RenderContext = {
    injector: inject(Injector),
    labels: injectLabels(),
    definitions: computed(() =>
      this.streaming() ? undefined : resolveDefinitions(this.#document()),
    ),
    sources: computed(() => {
      const sources = this.sources();
      return typeof sources === 'function' ? sources() : sources;
    }),
    urlPolicy: injectUrlPolicy(),
    templates: inject(TemplateScope),
    highlight: inject(CHAT_UI).highlight ?? inject(DEFAULT_HIGHLIGHTER),
    typeset: injectTypesetter(),
    cache: new WeakMap(),
  };

  constructor() {
    inject(FormulaClipboard);
    effect(() => {
      const document = this.#document();
      untracked(() => this.#render(document));
    });
    inject(DestroyRef).onDestroy(() => this.#patcher.destroy());
  }

  protected onClick({ target }: Event): void {
    focusFootnoteTarget(this.#host, target as Element);
  }

  #render({ blocks, footnotes }: MarkdownDocument): void {
    const content = createGroupedContent(
      blocks,
      (chunk) => renderBlockChunk(this.#context, chunk),
      this.#skipWhileOffscreen,
    );
    this.#patcher.patchChildren(this.#host, [
      createElement('div', {}, content),
      ...(footnotes ? [renderFootnotes(this.#context, footnotes)] : []),
    ]);
  }
}
