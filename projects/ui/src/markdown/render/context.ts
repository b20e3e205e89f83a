import type { Injector, Signal } from '@angular/core';
import type { SourcePart } from 'turnstream';
import type { Highlighter } from '../../config/chat-ui';
import type { ChatLabels } from '../../config/labels';
import type { UrlPolicy } from '../../shared/url-policy';
import type { TemplateScope } from '../../templates/template-scope';
import type { VirtualElement } from '../dom/virtual-node';
import type { Typesetter } from '../lazy/typesetter';
import type { Definitions } from '../parse/definitions';

/** What a citation links to. */
export type CitationSource = Pick<SourcePart, 'url' | 'title'>;

/** What rendering depends on besides the syntax tree. Read its signals only in reactive content. */
export interface RenderContext {
  readonly injector: Injector;
  readonly labels: Signal<ChatLabels>;
  /** `undefined` while the text is streaming. */
  readonly definitions: Signal<Definitions | undefined>;
  readonly sources: Signal<readonly CitationSource[]>;
  readonly urlPolicy: UrlPolicy;
  readonly templates: TemplateScope;
  readonly highlight: Highlighter;
  readonly typeset: Typesetter;
  /** Rendered elements by syntax node. The patcher skips an element that it has already applied. */
  readonly cache: WeakMap<object, VirtualElement>;
}

export function renderCached<Node extends object>(
  context: RenderContext,
  node: Node,
  render: (context: RenderContext, node: Node) => VirtualElement,
): VirtualElement {
  let element = context.cache.get(node);
  if (!element) context.cache.set(node, (element = render(context, node)));
  return element;
}
