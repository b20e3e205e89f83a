import { Hono } from 'hono';
import { createAgentRoutes } from './agents.ts';
import { createModelRoutes, type UpstreamConfig } from './model.ts';
import { requireSameOrigin } from './same-origin.ts';
import { createSiteRoutes } from './site.ts';
import { identifyVisitor } from './visitors.ts';

/** Creates the sample app's server: the agent routes, the model route and the static site. */
export function createApp(upstream?: UpstreamConfig): Hono {
  const app = new Hono();
  app
    .use(identifyVisitor)
    .use('/api/*', requireSameOrigin)
    .route('/api/agents', createAgentRoutes())
    .route('/api/model', createModelRoutes(upstream))
    .all('/api/*', (context) => context.notFound())
    .route('/', createSiteRoutes());
  return app;
}
