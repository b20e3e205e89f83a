import { Component } from '@angular/core';
import { SourceView } from '../shared/source-view';
import { PlainChat } from './plain-chat';

@Component({
  selector: 'app-store-page',
  imports: [PlainChat, SourceView],
  template: `
    <section aria-labelledby="store-heading">
      <div class="bar"><h1 id="store-heading">The signal store, in your own template</h1></div>
      <app-plain-chat />
    </section>
    <section aria-label="Source">
      <div class="bar">
        <b class="grow">All of its code</b><span class="badge">plain-chat.ts</span>
      </div>
      <app-source-view path="store/plain-chat.ts" />
    </section>
  `,
  styles: `
    app-source-view {
      padding: 1rem;
      overflow-y: auto;
      font-size: 0.875rem;
    }

    @media (width < 52rem) and (height >= 30rem) {
      :host {
        grid-template-rows: minmax(0, 3fr) minmax(0, 2fr);
      }
    }
  `,
  host: { class: 'split' },
})
export default class StorePage {}
