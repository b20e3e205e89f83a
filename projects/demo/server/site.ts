import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { NONCE, secureHeaders, type SecureHeadersVariables } from 'hono/secure-headers';

const OUTPUT_DIRECTORY = join(import.meta.dirname, '../dist');

/** Serves the built app under a strict content security policy, which the components must support. */
export function createSiteRoutes(): Hono<{ Variables: SecureHeadersVariables }> {
  const contentSecurityPolicy = {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'", 'blob:', 'data:'],
    // The chat page can connect to any endpoint. A production app should list only its own.
    connectSrc: ['http:', 'https:'],
    baseUri: ["'self'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ['angular'],
  };
  const app = new Hono<{ Variables: SecureHeadersVariables }>();
  app
    .use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false }))
    .get('/:file{.+\\.\\w+}', serveStatic({ root: OUTPUT_DIRECTORY }), (context) =>
      context.notFound(),
    )
    .get('*', async (context) => {
      const html = await readFile(join(OUTPUT_DIRECTORY, 'index.html'), 'utf8');
      context.header('cache-control', 'no-store');
      return context.html(html.replaceAll('__NONCE__', context.get('secureHeadersNonce') ?? ''));
    });
  return app;
}
