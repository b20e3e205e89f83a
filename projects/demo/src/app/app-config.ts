import { provideBrowserGlobalErrorListeners, type ApplicationConfig } from '@angular/core';
import { provideRouter, withComponentInputBinding, type Routes } from '@angular/router';
import { provideAgentFetch, provideTurnstream } from 'turnstream/angular';
import { ndjson } from 'turnstream/ndjson';
import { loadWebMcp } from './bridge/webmcp';
import { faultyFetch } from './shared/network';

const routes: Routes = [
  { path: 'chat', title: 'Chat · turnstream', loadComponent: () => import('./chat/chat-page') },
  {
    path: 'shop',
    title: 'Popup assistant · turnstream',
    loadComponent: () => import('./shop/shop-page'),
  },
  {
    path: 'bridge',
    title: 'Page tools · turnstream',
    resolve: { webMcpLabel: loadWebMcp },
    loadComponent: () => import('./bridge/bridge-page'),
  },
  {
    path: 'operators',
    title: 'Operators · turnstream',
    loadComponent: () => import('./playground/playground-page'),
  },
  {
    path: 'structured',
    title: 'Structured output · turnstream',
    loadComponent: () => import('./structured/structured-page'),
  },
  {
    path: 'store',
    title: 'Signal store · turnstream',
    loadComponent: () => import('./store/store-page'),
  },
  { path: '**', redirectTo: 'chat' },
];

export const appConfig: ApplicationConfig = {
  providers: [
    provideBrowserGlobalErrorListeners(),
    provideRouter(routes, withComponentInputBinding()),
    provideTurnstream(ndjson({ endpoint: '/api/agents/ndjson' })),
    // Required only by the fault injection buttons. Omit it in your own app.
    provideAgentFetch((url, init) => faultyFetch(new Request(url, init))),
  ],
};
