import { Component, computed, input } from '@angular/core';

const PATHS = {
  alert: 'M12 8v5m0 3.5v.01M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0',
  attach:
    'm20 11-8.3 8.3a5 5 0 0 1-7-7L13 4a3.4 3.4 0 0 1 4.8 4.8L9.6 17a1.7 1.7 0 0 1-2.4-2.4L15 7',
  chat: 'M21 11.5a8.5 8.5 0 0 1-12.4 7.5L3.5 20.5 5 15.5a8.5 8.5 0 1 1 16-4',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  chevron: 'm9 6 6 6-6 6',
  close: 'M6 6l12 12M18 6 6 18',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  dash: 'M7 12h10',
  down: 'M12 5v14m-6-6 6 6 6-6',
  edit: 'M4 20l1-4.5L16.5 4 20 7.5 8.5 19z',
  file: 'M14 3H6v18h12V7zm0 0v4h4',
  link: 'M8 16 17 7M9 7h8v8',
  redo: 'M20 4v5h-5m4.5 0a8 8 0 1 0 .2 5.5',
  spinner: 'M20 12a8 8 0 1 1-8-8',
  stop: 'M8 8h8v8H8zm2 2h4v4h-4zm2 2h.01',
  thumb: 'M7 11v9H3v-9zl4-8c2 0 3 1.5 2.5 3.5L13 9h6a2 2 0 0 1 2 2.4l-1.4 7A2 2 0 0 1 17.6 20H7',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  up: 'M12 19V5m-6 6 6-6 6 6',
  wait: 'M12 7v5l3 2m6-2a9 9 0 1 1-18 0 9 9 0 0 1 18 0',
};

export type IconName = keyof typeof PATHS;

/** A decorative icon. Its parent's styles include the theme that sizes it. */
@Component({
  selector: 'ts-icon',
  template: `<svg viewBox="0 0 24 24"><path [attr.d]="path()" /></svg>`,
  host: { 'aria-hidden': 'true', '[attr.data-name]': 'name()' },
})
export class TsIcon {
  readonly name = input.required<IconName>();
  protected readonly path = computed(() => PATHS[this.name()]);
}
