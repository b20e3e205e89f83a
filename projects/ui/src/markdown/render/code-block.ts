import {
  EnvironmentInjector,
  computed,
  createComponent,
  inputBinding,
  type Signal,
  type TemplateRef,
} from '@angular/core';
import { TsCopyButton } from '../../shared/copy-button';
import type { CodeBlockContext } from '../../templates/templates';
import { createReactiveContent } from '../dom/reactive-content';
import { createViewContent, type CreatedView } from '../dom/view-content';
import { createElement, type VirtualElement, type VirtualNode } from '../dom/virtual-node';
import { toArray } from '../parse/model/chunked-list';
import type { Code } from '../parse/model/nodes';
import { renderCodeLines } from './code-lines';
import type { RenderContext } from './context';
import { renderFormula } from './inlines';

export function renderCodeBlock(context: RenderContext, code: Code): VirtualElement {
  const content = createReactiveContent(context.injector, () => {
    const template = context.templates.findCodeBlockTemplate(code.language);
    if (template) {
      const view = createViewContent(context.injector, template, code, (input) =>
        createTemplateView(template, input),
      );
      return [createElement('div', {}, view)];
    }
    return [renderMathFence(context, code) ?? renderFence(context, code)];
  });
  return createElement('div', {}, content);
}

/** GitHub typesets a fence whose language is `math`. */
function renderMathFence(context: RenderContext, code: Code): VirtualNode | undefined {
  if (code.language !== 'math' || code.isStreaming) return undefined;
  const tex = getCodeText(code);
  return renderFormula(context, { type: 'formula', tex, source: `$$${tex}$$`, isDisplay: true });
}

function renderFence(context: RenderContext, code: Code): VirtualElement {
  const copyButton = createViewContent(context.injector, TsCopyButton, code, (input) =>
    createCopyButton(context, input),
  );
  const attributes = {
    class: 'ts-code',
    role: 'group',
    tabindex: '0',
    'aria-label': context.labels().code,
  };
  return createElement('ts-code-block', { dir: 'ltr' }, [
    createElement('div', { class: 'ts-code-bar' }, [
      createElement('span', {}, code.language ? [code.language] : []),
      createElement('span', {}, copyButton),
    ]),
    createElement('div', attributes, renderCodeLines(context, code)),
  ]);
}

function createCopyButton({ injector, labels }: RenderContext, code: Signal<Code>): CreatedView {
  const getText = (): string => getCodeText(code());
  const { hostView, location } = createComponent(TsCopyButton, {
    environmentInjector: injector.get(EnvironmentInjector),
    elementInjector: injector,
    bindings: [inputBinding('text', () => getText), inputBinding('label', () => labels().copyCode)],
  });
  return { view: hostView, rootNodes: [location.nativeElement as Node] };
}

function createTemplateView(
  template: TemplateRef<CodeBlockContext>,
  code: Signal<Code>,
): CreatedView {
  const text = computed(() => getCodeText(code()));
  // The getters read signals, so Angular refreshes the view when the code changes.
  const view = template.createEmbeddedView({
    get $implicit() {
      return text();
    },
    get streaming() {
      return code().isStreaming;
    },
  });
  return { view, rootNodes: view.rootNodes as Node[] };
}

function getCodeText({ lines }: Code): string {
  return toArray(lines).join('\n');
}
