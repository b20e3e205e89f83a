import type { MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { parse } from 'hono/utils/cookie';
import type { Handler } from 'turnstream/testing';

const COOKIE_NAME = 'visitor';

/** Gives a browser an id with its first page. A real server would authenticate the user instead. */
export const identifyVisitor: MiddlewareHandler = async (context, next) => {
  if (context.req.header('accept')?.includes('text/html') && !getCookie(context, COOKIE_NAME)) {
    setCookie(context, COOKIE_NAME, crypto.randomUUID(), { httpOnly: true, sameSite: 'Lax' });
  }
  await next();
};

/** Creates one handler for each visitor, and one for all requests without the cookie. */
export function isolateVisitors(createHandler: () => Handler): Handler {
  const handlers = new Map<string | undefined, Handler>();
  return (request) => {
    const visitorId = parse(request.headers.get('cookie') ?? '', COOKIE_NAME)[COOKIE_NAME];
    return handlers.getOrInsertComputed(visitorId, createHandler)(request);
  };
}
