import { Directive, ElementRef, inject, signal } from '@angular/core';

/** Tracks whether a `<details>` is open, so that collapsed content need not be rendered. */
@Directive({
  selector: 'details[tsDisclosure]',
  exportAs: 'tsDisclosure',
  host: { class: 'ts-disclosure', '(toggle)': 'isOpen.set(details.open)' },
})
export class TsDisclosure {
  readonly isOpen = signal(false);
  protected readonly details = inject<ElementRef<HTMLDetailsElement>>(ElementRef).nativeElement;
}
