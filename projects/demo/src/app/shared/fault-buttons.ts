import { Component } from '@angular/core';
import { faultyFetch, isFailurePending } from './network';

@Component({
  selector: 'app-fault-buttons',
  template: `
    <span id="faults" class="muted">{{
      isFailurePending() ? 'Next request will fail' : 'Break the connection'
    }}</span>
    <button type="button" class="button" title="Cut it now" (click)="faultyFetch.drop('reset')">
      Drop
    </button>
    <button
      type="button"
      class="button"
      title="Leave it open, but silent"
      (click)="faultyFetch.drop('stall')"
    >
      Stall
    </button>
    <button
      type="button"
      class="button"
      title="Cut it, and answer the next request with 503"
      [attr.aria-pressed]="isFailurePending()"
      (click)="injectServerError()"
    >
      Fail
    </button>
  `,
  host: { class: 'row', role: 'group', 'aria-labelledby': 'faults' },
})
export class FaultButtons {
  protected readonly faultyFetch = faultyFetch;
  protected readonly isFailurePending = isFailurePending;

  protected injectServerError(): void {
    isFailurePending.set(true);
    faultyFetch.drop('reset');
  }
}
