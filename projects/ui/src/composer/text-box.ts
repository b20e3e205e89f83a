import {
  Component,
  ElementRef,
  ViewEncapsulation,
  afterRenderEffect,
  input,
  linkedSignal,
  output,
  viewChild,
} from '@angular/core';
import { isComposingKey } from '../shared/is-composing-key';
import { isTouchDevice } from '../shared/is-touch-device';
import { writeText, type TextEdit } from './text-edit';

/** An auto-resizing textarea. Enter submits, except with Shift or on a touch device. */
@Component({
  selector: 'ts-text-box',
  template: `
    <textarea
      #textarea
      rows="1"
      dir="auto"
      enterkeyhint="enter"
      [attr.aria-label]="label()"
      [placeholder]="placeholder()"
      (input)="emitEdit(textarea.value)"
      (compositionstart)="isComposing.set(true)"
      (compositionend)="isComposing.set(false)"
      (keydown)="onKeydown($event)"
    ></textarea>
  `,
  host: { '[attr.data-value]': 'value()' },
  styleUrl: './text-box.css',
  encapsulation: ViewEncapsulation.None,
})
export class TsTextBox {
  /** A change waits for the end of an IME composition, which writing to the element would cancel. */
  readonly value = input.required<string>();
  /** Identifies what `value` belongs to. When it changes, `value` is written without waiting. */
  readonly ownerId = input<string | null>();
  readonly label = input.required<string>();
  readonly placeholder = input('');
  readonly edited = output<TextEdit>();
  readonly enterPressed = output();

  protected readonly textarea = viewChild.required<ElementRef<HTMLTextAreaElement>>('textarea');
  protected readonly isComposing = linkedSignal({ source: this.ownerId, computation: () => false });
  #elementText = '';

  constructor() {
    afterRenderEffect(() => {
      this.ownerId();
      if (!this.isComposing()) this.#writeText(this.value());
    });
  }

  focus(): void {
    this.textarea().nativeElement.focus();
  }

  /** Clears the element: text typed and sent within one frame never reaches `value`. */
  clear(): void {
    this.isComposing.set(false);
    this.#writeText('');
  }

  protected emitEdit(current: string): void {
    const previous = this.#elementText;
    this.#elementText = current;
    this.edited.emit({ previous, current });
  }

  protected onKeydown(event: KeyboardEvent): void {
    if (isComposingKey(event)) return event.stopPropagation();
    if (event.key !== 'Enter' || event.shiftKey) return;
    // A hardware keyboard on a tablet can still submit with a modifier.
    if (isTouchDevice() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.enterPressed.emit();
  }

  #writeText(text: string): void {
    this.#elementText = text;
    writeText(this.textarea().nativeElement, text);
  }
}
