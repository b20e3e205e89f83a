import type { Attributes, Controller, Patcher, VirtualElement, VirtualNode } from './virtual-node';

const TEXT_NODE = 3;

/** Each split copies the rest of the text, so longer text is replaced. */
const MAX_SPLIT_LENGTH = 4096;

/**
 * Applies virtual nodes to the DOM with minimal mutations, so that a selection and the focus
 * survive. It reuses nodes that it did not create, which is how it hydrates server-rendered HTML.
 */
export class DomPatcher implements Patcher {
  readonly #appliesStyles: boolean;
  readonly #appliedNodes = new WeakMap<Element, VirtualElement>();
  readonly #controllers = new Map<Node, { key: object; controller: Controller<unknown> }>();

  /** @param appliesStyles - `false` on a server, where they would become `style` attributes. */
  constructor(appliesStyles: boolean) {
    this.#appliesStyles = appliesStyles;
  }

  patchChildren(parent: Element, nodes: readonly VirtualNode[], previous?: Node): Node[] {
    let child = previous ? previous.nextSibling : parent.firstChild;
    const children = nodes.map((node) => {
      const current = child && removeStaleText(child, node);
      // A mismatched child may match a later node, and is otherwise removed below.
      if (!current || !isReusable(current, node)) {
        return parent.insertBefore(this.#createNode(parent.ownerDocument, node), current);
      }
      if (typeof node === 'string') patchText(current as Text, node);
      else this.#patchElement(current as Element, node);
      child = current.nextSibling;
      return current;
    });
    while (child) {
      const { nextSibling } = child;
      this.#destroySubtree(child);
      parent.removeChild(child);
      child = nextSibling;
    }
    return children;
  }

  destroy(): void {
    for (const element of this.#controllers.keys()) this.#destroyController(element);
  }

  #createNode(document: Document, node: VirtualNode): Node {
    if (typeof node === 'string') return document.createTextNode(node);
    const { namespace, tag } = node;
    const element = namespace
      ? document.createElementNS(namespace, tag)
      : document.createElement(tag);
    this.#patchElement(element, node, {});
    return element;
  }

  #patchElement(element: Element, node: VirtualElement, initialAttributes?: Attributes): void {
    const applied = this.#appliedNodes.get(element);
    if (applied === node) return;
    this.#appliedNodes.set(element, node);

    const attributes = applied?.attributes ?? initialAttributes ?? readAttributes(element);
    forEachChange(attributes, node.attributes, (name, value) =>
      value === undefined ? element.removeAttribute(name) : element.setAttribute(name, value),
    );
    if (this.#appliesStyles && (node.styles ?? applied?.styles)) {
      // MathML elements have no `style` in jsdom.
      const { style } = element as Partial<ElementCSSInlineStyle>;
      forEachChange(applied?.styles ?? {}, node.styles ?? {}, (name, value = '') =>
        style?.setProperty(name, value),
      );
    }

    this.#patchContent(element, node.content);
  }

  #patchContent(element: Element, content: VirtualElement['content']): void {
    if (!('key' in content)) {
      this.#destroyController(element);
      this.patchChildren(element, content);
      return;
    }
    let entry = this.#controllers.get(element);
    if (entry?.key !== content.key) {
      this.#destroyController(element);
      entry = { key: content.key, controller: content.createController(element, this) };
      this.#controllers.set(element, entry);
    }
    entry.controller.update(content.input);
  }

  #destroyController(node: Node): void {
    this.#controllers.get(node)?.controller.destroy?.();
    this.#controllers.delete(node);
  }

  #destroySubtree(node: Node): void {
    this.#destroyController(node);
    for (let child = node.firstChild; child; child = child.nextSibling) {
      this.#destroySubtree(child);
    }
  }
}

function isReusable(child: Node, node: VirtualNode): boolean {
  return typeof node === 'string'
    ? child.nodeType === TEXT_NODE
    : (child as Partial<Element>).localName === node.tag;
}

/** Removes `child` if it is text in front of the element for `node`. Returns the child to patch. */
function removeStaleText(child: ChildNode, node: VirtualNode): ChildNode {
  if (typeof node === 'string' || child.nodeType !== TEXT_NODE) return child;
  const { nextSibling } = child;
  if (!nextSibling || !isReusable(nextSibling, node)) return child;
  child.remove();
  return nextSibling;
}

/** Assigning `data` would collapse a selection, so the text that remains is not replaced. */
function patchText(node: Text, text: string): void {
  const { data } = node;
  if (data === text) return;
  if (text.slice(0, data.length) === data) return node.appendData(text.slice(data.length));
  // When a reference becomes a link, the text after it is split off for the later nodes to reuse.
  const start = data.length <= MAX_SPLIT_LENGTH ? data.indexOf(text) : -1;
  if (start >= 0) {
    if (start + text.length < data.length) node.splitText(start + text.length);
    return node.deleteData(0, start);
  }
  let index = 0;
  while (data[index] === text[index]) index++;
  node.replaceData(index, data.length - index, text.slice(index));
}

function readAttributes(element: Element): Attributes {
  return Object.fromEntries(Array.from(element.attributes, ({ name, value }) => [name, value]));
}

function forEachChange(
  previous: Attributes,
  next: Attributes,
  apply: (name: string, value: string | undefined) => void,
): void {
  for (const name in previous) if (!(name in next)) apply(name, undefined);
  for (const name in next) if (next[name] !== previous[name]) apply(name, next[name]);
}
