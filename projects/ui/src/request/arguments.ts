import { Component, computed, input } from '@angular/core';
import { isObject } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsDataView } from '../shared/data-view';
import { TsDisclosure } from '../shared/disclosure';
import { TsIcon } from '../shared/icon';
import { toArgumentRows } from './argument-rows';

/** A call's arguments as labelled values. The exact JSON starts expanded if those omit anything. */
@Component({
  selector: 'ts-arguments',
  imports: [TsDataView, TsDisclosure, TsIcon],
  template: `
    @if (summary(); as summary) {
      @if (summary.rows.length) {
        <dl>
          @for (row of summary.rows; track $index) {
            <dt>{{ row.label }}</dt>
            <dd>
              <bdi>{{ row.text }}</bdi>
            </dd>
          }
        </dl>
        <details #details="tsDisclosure" tsDisclosure [open]="!summary.isComplete">
          <summary><ts-icon name="chevron" />{{ labels().exactArguments }}</summary>
          @if (details.isOpen()) {
            <ts-data-view [value]="value()" [label]="labels().toolInput" />
          }
        </details>
      }
    } @else {
      <ts-data-view [value]="value()" [label]="labels().toolInput" />
    }
  `,
})
export class TsArguments {
  readonly value = input.required<unknown>();

  protected readonly labels = injectLabels();
  protected readonly summary = computed(() => {
    const value = this.value();
    return isObject(value) ? toArgumentRows(value, this.labels()) : undefined;
  });
}
