import { Component, ViewEncapsulation, booleanAttribute, input } from '@angular/core';
import { injectLabels } from '../config/chat-ui';
import { TsMarkdown } from '../markdown/markdown';
import { TsDisclosure } from '../shared/disclosure';
import { TsIcon } from '../shared/icon';

/** The agent's reasoning. It is collapsed, and its content is rendered only when expanded. */
@Component({
  selector: 'ts-reasoning',
  imports: [TsDisclosure, TsIcon, TsMarkdown],
  template: `
    <details tsDisclosure #details="tsDisclosure">
      <summary>
        <ts-icon [name]="streaming() ? 'spinner' : 'chevron'" />
        {{ streaming() ? labels().thinking : labels().reasoning }}
      </summary>
      @if (details.isOpen()) {
        <ts-markdown [text]="text()" [streaming]="streaming()" />
      }
    </details>
  `,
  styleUrls: ['../shared/theme.css', './reasoning.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsReasoning {
  readonly text = input.required<string>();
  /** More text may follow. */
  readonly streaming = input(false, { transform: booleanAttribute });

  protected readonly labels = injectLabels();
}
