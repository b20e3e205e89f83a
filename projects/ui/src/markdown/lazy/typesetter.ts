import { inject } from '@angular/core';
import type Temml from 'temml';
import type { VirtualNode } from '../dom/virtual-node';
import type { Formula } from '../parse/model/nodes';
import { createBoundedCache } from './bounded-cache';
import { LazyModules } from './lazy-modules';
import { toMathNodes, type TemmlNode } from './mathml';
import { isWithinLimits } from './tex-limits';

/** Returns MathML, or `undefined` while Temml is loading and for invalid TeX. It reads a signal. */
export type Typesetter = (formula: Formula) => readonly VirtualNode[] | undefined;

export function injectTypesetter(): Typesetter {
  const modules = inject(LazyModules);
  // A streaming paragraph is rendered for every update, with the same formulas.
  const getCached = createBoundedCache<readonly VirtualNode[] | undefined>();
  return (formula) => {
    const temml = modules.read(loadTemml);
    return temml && getCached(formula.source, () => typesetFormula(temml, formula));
  };
}

async function loadTemml(): Promise<typeof Temml> {
  return (await import('temml')).default;
}

function typesetFormula(
  temml: typeof Temml,
  { tex, isDisplay }: Formula,
): VirtualNode[] | undefined {
  if (!isWithinLimits(tex)) return undefined;
  try {
    const tree = buildTree(temml, tex, isDisplay);
    const isMultiline = isDisplay && hasLineBreak(tree);
    return toMathNodes(
      isMultiline ? buildTree(temml, `\\begin{gather*}${tex}\n\\end{gather*}`, true) : tree,
    );
  } catch {
    return undefined;
  }
}

function buildTree(temml: typeof Temml, tex: string, isDisplay: boolean): TemmlNode {
  const tree: unknown = temml.__renderToMathMLTree(tex, {
    displayMode: isDisplay,
    throwOnError: true,
    // Allows line breaks after operators.
    wrap: 'tex',
    // The largest explicit size, in em and in pt.
    maxSize: [20, 200],
  });
  return tree as TemmlNode;
}

/** In display mode, Temml emits an empty `<mo>` for a `\\` outside an environment. */
function hasLineBreak({ type, children = [] }: TemmlNode): boolean {
  return type === 'mo' ? !children.length : type !== 'mtable' && children.some(hasLineBreak);
}
