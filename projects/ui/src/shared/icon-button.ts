import { Component, input } from '@angular/core';
import { TsIcon, type IconName } from './icon';

/** An icon-only button. The required `title` is also its accessible name. */
@Component({
  selector: 'button[tsIcon]',
  imports: [TsIcon],
  template: `<ts-icon [name]="icon()" />`,
  host: {
    type: 'button',
    class: 'ts-icon-button',
    '[title]': 'title()',
    '[attr.aria-label]': 'title()',
  },
})
export class TsIconButton {
  readonly icon = input.required<IconName>({ alias: 'tsIcon' });
  readonly title = input.required<string>();
}
