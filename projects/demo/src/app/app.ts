import { Component } from '@angular/core';
import { RouterLink, RouterLinkActive, RouterOutlet } from '@angular/router';

@Component({
  selector: 'app-root',
  imports: [RouterLink, RouterLinkActive, RouterOutlet],
  template: `
    <header class="bar">
      <span class="brand"
        ><img src="icon.svg" alt="" width="26" height="26" /><b>turnstream</b></span
      >
      <nav class="menu" aria-label="Pages">
        @for (page of pages; track page.path) {
          <a routerLinkActive ariaCurrentWhenActive="page" [routerLink]="page.path">{{
            page.name
          }}</a>
        }
      </nav>
    </header>
    <main><router-outlet /></main>
  `,
  styles: `
    :host {
      display: grid;
      grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
      height: 100dvh;
    }

    header,
    .brand,
    nav {
      display: flex;
      flex-wrap: nowrap;
      align-items: center;
    }

    nav {
      overflow-x: auto;
    }

    nav a {
      flex: none;
    }

    .brand {
      flex: none;
      gap: 0.55rem;
      width: 14.25rem;
      font-size: 1.05rem;
      letter-spacing: -0.02em;
    }

    @media (width < 52rem) {
      .brand {
        width: auto;
      }

      b {
        display: none;
      }
    }

    @media (width < 26rem) {
      .brand {
        display: none;
      }

      header {
        padding-inline: 0.4rem;
      }

      nav a {
        padding-inline: 0.3rem;
        font-size: min(0.8125rem, 3.7vw);
      }
    }
  `,
})
export class App {
  protected readonly pages = [
    { path: '/chat', name: 'Chat' },
    { path: '/shop', name: 'Popup' },
    { path: '/bridge', name: 'Page tools' },
    { path: '/operators', name: 'Operators' },
    { path: '/structured', name: 'JSON' },
    { path: '/store', name: 'Store' },
  ];
}
