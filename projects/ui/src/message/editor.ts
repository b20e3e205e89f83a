import { Component, computed, input, model, output, viewChild } from '@angular/core';
import { TsTextBox } from '../composer/text-box';
import { injectLabels } from '../config/chat-ui';

/** Edits the text of a sent message. */
@Component({
  selector: 'ts-editor',
  imports: [TsTextBox],
  template: `
    <ts-text-box
      [label]="labels().edit"
      [value]="text()"
      (edited)="text.set($event.current)"
      (enterPressed)="save()"
    />
    <button type="button" class="ts-button" (click)="cancelled.emit()">
      {{ labels().cancel }}
    </button>
    <button
      type="button"
      class="ts-button ts-primary"
      [attr.aria-disabled]="!canSave()"
      (click)="save()"
    >
      {{ labels().send }}
    </button>
  `,
  host: { '(keydown.escape)': '$event.preventDefault(); cancelled.emit()' },
})
export class TsEditor {
  readonly text = model.required<string>();
  readonly disabled = input(false);
  readonly saved = output<string>();
  readonly cancelled = output();

  protected readonly labels = injectLabels();
  protected readonly canSave = computed(() => !this.disabled() && !!this.text().trim());
  protected readonly textBox = viewChild.required(TsTextBox);

  focus(): void {
    this.textBox().focus();
  }

  protected save(): void {
    if (this.canSave()) this.saved.emit(this.text().trim());
  }
}
