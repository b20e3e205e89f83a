import { Component, ViewEncapsulation, computed, input } from '@angular/core';
import type { ToolPart, ToolStatus } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsDataView } from '../shared/data-view';
import { TsDisclosure } from '../shared/disclosure';
import { TsIcon, type IconName } from '../shared/icon';

const ICONS: Readonly<Record<ToolStatus, IconName>> = {
  queued: 'wait',
  'awaiting-confirmation': 'wait',
  running: 'spinner',
  success: 'check',
  error: 'alert',
  cancelled: 'close',
  unknown: 'dash',
};

/**
 * One tool call and its status. It expands to show the input and the result, 20,000 characters at a
 * time, and Copy takes all of the text. JSON of more than a million characters is not indented.
 */
@Component({
  selector: 'ts-tool-card',
  imports: [TsDataView, TsDisclosure, TsIcon],
  templateUrl: './tool-card.html',
  host: { '[attr.data-status]': 'call().status' },
  styleUrls: ['../shared/theme.css', './tool-card.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsToolCard {
  readonly call = input.required<ToolPart>();

  protected readonly labels = injectLabels();
  protected readonly icons = ICONS;
  protected readonly mayHaveRun = computed(() => {
    const { status, outcomeCode } = this.call();
    return outcomeCode === 'may_have_run' && (status === 'cancelled' || status === 'unknown');
  });
}
