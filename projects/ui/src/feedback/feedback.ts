import { Component, ViewEncapsulation, model } from '@angular/core';
import { injectLabels } from '../config/chat-ui';
import { TsIconButton } from '../shared/icon-button';

/** The user's rating of a reply. */
export type Rating = 'up' | 'down';

/**
 * Thumbs up and down. Pressing the selected one again withdraws the rating.
 *
 * @example
 * <ng-template tsMessageFooter role="assistant" let-message>
 *   <ts-feedback [rating]="ratings()[message.id]" (ratingChange)="rate(message, $event)" />
 * </ng-template>
 */
@Component({
  selector: 'ts-feedback',
  imports: [TsIconButton],
  template: `
    @for (option of options; track option) {
      <button
        tsIcon="thumb"
        [title]="option === 'up' ? labels().goodReply : labels().badReply"
        [attr.data-rating]="option"
        [attr.aria-pressed]="rating() === option"
        (click)="rating.set(rating() === option ? undefined : option)"
      ></button>
    }
  `,
  styleUrls: ['../shared/theme.css', './feedback.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsFeedback {
  /** `undefined` while neither thumb is pressed. The app stores it. */
  readonly rating = model<Rating>();

  protected readonly labels = injectLabels();
  protected readonly options: readonly Rating[] = ['up', 'down'];
}
