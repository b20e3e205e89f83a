import { ApplicationRef, Component, inject, type DoCheck } from '@angular/core';
import { ChatPage } from './chat-page';

/** Change detection and stability data that the test reads from the page. */
export const probe = { checkCount: 0, isStable: false };

@Component({
  selector: 'app-root',
  imports: [ChatPage],
  template: `<app-chat-page id="ticket" />`,
})
export class App implements DoCheck {
  constructor() {
    Object.assign(globalThis, { probe });
    inject(ApplicationRef).isStable.subscribe((isStable) => (probe.isStable = isStable));
  }

  ngDoCheck(): void {
    probe.checkCount++;
  }
}
