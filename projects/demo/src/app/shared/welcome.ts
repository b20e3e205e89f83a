import { Component, input } from '@angular/core';

/** The chat's empty state: a heading and a description. */
@Component({
  selector: 'app-welcome',
  template: `
    <h2>{{ heading() }}</h2>
    <p><ng-content /></p>
  `,
  styles: `
    :host {
      display: grid;
      gap: 0.5rem;
      max-width: 34rem;
      margin: clamp(0rem, 40vh - 13rem, 9rem) auto 0;
      text-align: center;
    }

    h2 {
      font-size: 1.5rem;
      letter-spacing: -0.02em;
    }

    p {
      color: var(--muted);
      text-wrap: balance;
    }
  `,
})
export class Welcome {
  readonly heading = input.required<string>();
}
