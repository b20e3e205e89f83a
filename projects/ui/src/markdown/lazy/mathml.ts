import type { VirtualNode } from '../dom/virtual-node';

/** The fields of the nodes that Temml builds, for which it publishes no types. */
export interface TemmlNode {
  /** The tag of a MathML element. */
  readonly type?: string;
  readonly text?: string;
  readonly attributes?: Readonly<Record<string, string | number | boolean>>;
  readonly classes?: readonly string[];
  readonly style?: Readonly<Record<string, string>>;
  readonly children?: readonly TemmlNode[];
}

const MATHML_NAMESPACE = 'http://www.w3.org/1998/Math/MathML';

/** An allowlist, so that TeX cannot set an `href`, an `id` or an event handler. */
const ATTRIBUTE =
  /^(?:accent(?:under)?|columnalign|depth|display(?:style)?|fence|form|height|largeop|linebreak|linethickness|[lr]space|math(?:background|color|size|variant)|(?:max|min)size|movablelimits|notation|rowspacing|scriptlevel|separator|stretchy|symmetric|voffset|width)$/;

/** Converts Temml's tree. Its own `toNode()` sets `style` attributes, which a strict CSP blocks. */
export function toMathNodes(node: TemmlNode): VirtualNode[] {
  const { type, text, attributes = {}, classes = [], style = {}, children = [] } = node;
  if (text !== undefined) return text ? [text] : [];
  const content = children.flatMap(toMathNodes);
  const className = classes.filter(Boolean).join(' ');
  // A node without a type is a fragment, or a `<span>` that a class styles.
  if (!type && !className) return content;

  const allowedAttributes = Object.entries(attributes)
    .filter(([name]) => ATTRIBUTE.test(name))
    .map(([name, value]) => [name, String(value)] as const);
  const declarations = String(attributes['style'] ?? '')
    .split(';')
    .filter(Boolean)
    .map((declaration) => declaration.split(':'));
  const styles = [...Object.entries(style), ...declarations].map(
    ([name = '', value]) => [toKebabCase(name.trim()), value] as const,
  );
  return [
    {
      // A font's prime is already raised, and would be too high as a superscript.
      tag: type === 'msup' && isPrime(children[1]) ? 'mrow' : (type ?? 'span'),
      namespace: type && MATHML_NAMESPACE,
      attributes: { ...Object.fromEntries(allowedAttributes), class: className || undefined },
      styles: Object.fromEntries(styles),
      content,
    },
  ];
}

function isPrime({ type, classes, children }: TemmlNode = {}): boolean {
  return !!(type === 'mrow' ? children?.every(isPrime) : classes?.includes('tml-prime'));
}

function toKebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
