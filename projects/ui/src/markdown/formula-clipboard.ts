import { DOCUMENT, NgZone, Service, inject } from '@angular/core';
import { takeUntilDestroyed } from '@angular/core/rxjs-interop';
import { fromEvent } from 'rxjs';

/**
 * Copies the formulas in a selection as their source. The browser would copy `$x^2$` as `x`, `2`.
 * It listens on the document, since a selection may start outside `<ts-markdown>`.
 */
@Service()
export class FormulaClipboard {
  constructor() {
    const document = inject(DOCUMENT);
    const copies$ = fromEvent<ClipboardEvent>(document, 'copy').pipe(takeUntilDestroyed());
    inject(NgZone).runOutsideAngular(() =>
      copies$.subscribe((event) => copySelection(document, event)),
    );
  }
}

const FORMULA = 'ts-markdown .ts-math:has(> math)';

function copySelection(document: Document, event: ClipboardEvent): void {
  const selection = document.getSelection();
  if (event.defaultPrevented || !event.clipboardData || !selection?.rangeCount) return;
  const range = selection.getRangeAt(0);
  const formulas = Array.from(document.querySelectorAll<HTMLElement>(FORMULA)).filter((formula) =>
    range.intersectsNode(formula),
  );
  // A selection in a text field is a collapsed range.
  if (range.collapsed || !formulas.length) return;

  // A part of a formula has no source of its own.
  for (const formula of formulas) {
    if (formula.contains(range.startContainer)) range.setStartBefore(formula);
    if (formula.contains(range.endContainer)) range.setEndAfter(formula);
  }
  const html = new XMLSerializer().serializeToString(range.cloneContents());
  event.clipboardData.setData('text/html', html);
  event.clipboardData.setData('text/plain', getSelectedText(selection, formulas));
  event.preventDefault();
}

/**
 * Only the browser knows where the rendered text has line breaks, so it serializes the selection,
 * with temporary markers around each formula.
 */
function getSelectedText(selection: Selection, formulas: readonly HTMLElement[]): string {
  for (const [index, formula] of formulas.entries()) {
    formula.prepend(`\ufdd0${index}:`);
    formula.append('\ufdd1');
  }
  const text = selection.toString();
  for (const { firstChild, lastChild } of formulas) {
    firstChild?.remove();
    lastChild?.remove();
  }
  return text.replace(
    /\ufdd0(\d+):[^\ufdd0\ufdd1]*\ufdd1/g,
    (_, index: string) => formulas[Number(index)]?.dataset['source'] ?? '',
  );
}
