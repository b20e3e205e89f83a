import { Clipboard } from '@angular/cdk/clipboard';
import { Component, inject, input } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import { Subject, catchError, defer, map, of, switchMap, type Observable } from 'rxjs';
import { injectLabels } from '../config/chat-ui';
import { clearAfter } from './clear-after';
import { TsIconButton } from './icon-button';

const FEEDBACK_DURATION_MS = 2000;

/** Copies text to the clipboard, and shows success or failure for `FEEDBACK_DURATION_MS`. */
@Component({
  selector: 'ts-copy-button',
  imports: [TsIconButton],
  template: `
    @let outcome = this.outcome();
    @let name = outcome ? labels()[outcome] : label();
    <button
      [tsIcon]="outcome ? icons[outcome] : 'copy'"
      [title]="name"
      (click)="clicks$.next()"
    ></button>
  `,
})
export class TsCopyButton {
  /** A function, so that streaming text is not concatenated on every token. */
  readonly text = input.required<() => string>();
  readonly label = input.required<string>();

  readonly #clipboard = inject(Clipboard);
  protected readonly labels = injectLabels();
  protected readonly icons = { copied: 'check', copyFailed: 'alert' } as const;
  protected readonly clicks$ = new Subject<void>();
  protected readonly outcome = toSignal(
    this.clicks$.pipe(
      switchMap(() => this.#copyText(this.text()())),
      map((isCopied) => (isCopied ? 'copied' : 'copyFailed')),
      clearAfter(FEEDBACK_DURATION_MS),
    ),
  );

  /** The CDK is only the fallback: it fails inside a modal dialog, but works over plain HTTP. */
  #copyText(text: string): Observable<boolean> {
    return defer(() => navigator.clipboard.writeText(text)).pipe(
      map(() => true),
      catchError(() => of(this.#clipboard.copy(text))),
    );
  }
}
