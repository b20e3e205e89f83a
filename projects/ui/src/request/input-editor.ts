import { Component, ElementRef, computed, input, model, viewChildren } from '@angular/core';
import { injectLabels } from '../config/chat-ui';
import { selectEditableArguments } from './editable-arguments';

type Arguments = Readonly<Record<string, unknown>>;

/** Edits a call's arguments, with one control for each. A nested value is edited as JSON. */
@Component({
  selector: 'ts-input-editor',
  templateUrl: './input-editor.html',
})
export class TsInputEditor {
  readonly original = input.required<Arguments>();
  /** The text of each control that the user has changed, by argument name. */
  readonly texts = model.required<Arguments>();

  protected readonly controls = viewChildren<ElementRef<HTMLInputElement>>('control');
  protected readonly labels = injectLabels();
  protected readonly selection = computed(() => selectEditableArguments(this.original()));
  protected readonly fields = computed(() => {
    const texts = this.texts();
    return this.selection().editable.map(({ name, type, text }) => {
      const isChanged = Object.hasOwn(texts, name);
      return { name, type, text: isChanged ? String(texts[name]) : text, isChanged };
    });
  });

  /** Returns the edited arguments, or `undefined` after it has reported an invalid control. */
  readInput(): Arguments | undefined {
    const entries: [string, unknown][] = [];
    for (const [index, { name, type, text, isChanged }] of this.fields().entries()) {
      // A control normalizes line breaks, and its pattern may reject the agent's own number.
      if (!isChanged) continue;
      const control = this.controls()[index]?.nativeElement;
      control?.setCustomValidity('');
      if (control?.reportValidity() === false) return undefined;
      try {
        entries.push([name, parseValue(text, type)]);
      } catch (error) {
        control?.setCustomValidity((error as SyntaxError).message);
        control?.reportValidity();
        return undefined;
      }
    }
    return { ...this.original(), ...Object.fromEntries(entries) };
  }

  protected setText(
    name: string,
    text: string,
    control: Pick<HTMLInputElement, 'setCustomValidity'>,
  ): void {
    control.setCustomValidity('');
    this.texts.update((texts) => ({ ...texts, [name]: text }));
  }
}

function parseValue(text: string, type: string): unknown {
  if (type === 'string') return text;
  return type === 'number' ? Number(text) : JSON.parse(text);
}
