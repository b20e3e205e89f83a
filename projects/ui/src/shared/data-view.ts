import { Component, computed, input, signal } from '@angular/core';
import { injectLabels } from '../config/chat-ui';
import { TsCopyButton } from './copy-button';
import { formatData } from './format-data';
import { toVisibleText } from './visible-text';

/** In characters. The layout of several megabytes of text would block the page for seconds. */
const PAGE_LENGTH = 20_000;

/** Renders a value as text, one page at a time. */
@Component({
  selector: 'ts-data-view',
  imports: [TsCopyButton],
  template: `
    <pre #pre dir="ltr" role="group" tabindex="0" [attr.aria-label]="label()">{{
      visibleText()
    }}</pre>
    @let hiddenLength = text().length - maxLength();
    @if (hiddenLength > 0) {
      <div>
        <button type="button" class="ts-button" (click)="showMore(); pre.focus()">
          {{ labels().showMoreData(hiddenLength) }}
        </button>
        <ts-copy-button [text]="text" [label]="labels().copy" />
      </div>
    }
  `,
})
export class TsDataView {
  readonly value = input.required<unknown>();
  readonly label = input.required<string>();

  protected readonly labels = injectLabels();
  protected readonly maxLength = signal(PAGE_LENGTH);
  protected readonly text = computed(() => formatData(this.value()));
  protected readonly visibleText = computed(() => toVisibleText(this.text(), this.maxLength()));

  protected showMore(): void {
    this.maxLength.update((length) => length + PAGE_LENGTH);
  }
}
