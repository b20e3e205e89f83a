import { Component, input, output } from '@angular/core';
import type { Message } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsIconButton } from '../shared/icon-button';

/** Shows which of its siblings a message is, with arrows to the previous and the next. */
@Component({
  selector: 'ts-branch-picker',
  imports: [TsIconButton],
  template: `
    @let index = branch().index;
    <button
      tsIcon="chevron"
      data-direction="previous"
      [title]="labels().previousBranch"
      [attr.aria-disabled]="!canSelect(index - 1)"
      (click)="select(index - 1)"
    ></button>
    <bdi>{{ labels().branchPosition(index + 1, branch().count) }}</bdi>
    <button
      tsIcon="chevron"
      data-direction="next"
      [title]="labels().nextBranch"
      [attr.aria-disabled]="!canSelect(index + 1)"
      (click)="select(index + 1)"
    ></button>
  `,
  host: {
    role: 'group',
    '[attr.aria-label]': 'labels().branchPosition(branch().index + 1, branch().count)',
  },
})
export class TsBranchPicker {
  readonly branch = input.required<NonNullable<Message['branch']>>();
  readonly disabled = input(false);
  readonly selected = output<number>();

  protected readonly labels = injectLabels();

  protected canSelect(index: number): boolean {
    return !this.disabled() && index >= 0 && index < this.branch().count;
  }

  protected select(index: number): void {
    if (this.canSelect(index)) this.selected.emit(index);
  }
}
