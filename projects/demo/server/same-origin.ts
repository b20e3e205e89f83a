import type { MiddlewareHandler } from 'hono';

const LOOPBACK_HOSTNAMES = ['127.0.0.1', 'localhost'];

/**
 * Rejects cross-origin requests, which could otherwise use the model's API key from the user's
 * browser. The hostname is also checked, to prevent DNS rebinding.
 */
export const requireSameOrigin: MiddlewareHandler = async (context, next) => {
  const { hostname, origin } = new URL(context.req.url);
  const requestOrigin = context.req.header('origin') ?? origin;
  if (LOOPBACK_HOSTNAMES.includes(hostname) && requestOrigin === origin) return next();
  return context.text(
    `requireSameOrigin(): expected a same-origin request to a loopback host, got hostname "${hostname}" and origin "${requestOrigin}".`,
    403,
  );
};
