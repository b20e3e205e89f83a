/** A description of DOM. A string is always a text node, so it cannot inject markup. */
export type VirtualNode = string | VirtualElement;

/** `undefined` omits the entry. */
export type Attributes = Readonly<Record<string, string | undefined>>;

export interface VirtualElement {
  readonly tag: string;
  readonly namespace?: string;
  readonly attributes: Attributes;
  /** CSS properties. They are set through the CSSOM, which a strict CSP allows. */
  readonly styles?: Attributes;
  readonly content: readonly VirtualNode[] | ControlledContent;
}

/** Manages the children of one element for as long as that element is rendered. */
export interface Controller<Input> {
  update(input: Input): void;
  destroy?(): void;
}

/** Content that keeps state between updates. */
export interface ControlledContent<Input = unknown> {
  /** An element keeps its controller for as long as this is the same. */
  readonly key: object;
  /** Passed to `update`, also directly after `createController`. */
  readonly input: Input;
  createController(element: Element, patcher: Patcher): Controller<Input>;
}

export interface Patcher {
  /**
   * Makes the children of `parent` after `previous` match `nodes`, and returns them.
   *
   * @param previous - The last child to leave unchanged.
   */
  patchChildren(parent: Element, nodes: readonly VirtualNode[], previous?: Node): Node[];
}

export function createElement(
  tag: string,
  attributes: Attributes = {},
  content: VirtualElement['content'] = [],
): VirtualElement {
  return { tag, attributes, content };
}
