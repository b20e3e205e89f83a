import { Component, ViewEncapsulation, computed, input, output } from '@angular/core';
import { injectLabels } from '../config/chat-ui';

/** A prompt that the user can send with one click, optionally under a shorter label. */
export type Suggestion = string | { readonly label: string; readonly prompt: string };

/** Suggested prompts, as chips. */
@Component({
  selector: 'ts-suggestions',
  template: `
    @for (chip of chips(); track $index) {
      <button type="button" class="ts-chip" dir="auto" (click)="selected.emit(chip.prompt)">
        {{ chip.label }}
      </button>
    }
  `,
  host: { role: 'group', '[attr.aria-label]': 'labels().suggestions' },
  styleUrls: ['../shared/theme.css', './suggestions.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsSuggestions {
  readonly suggestions = input.required<readonly Suggestion[]>();
  /** Emits the prompt. */
  readonly selected = output<string>();

  protected readonly labels = injectLabels();
  protected readonly chips = computed(() =>
    this.suggestions().map((item) =>
      typeof item === 'string' ? { label: item, prompt: item } : item,
    ),
  );
}
