import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { isObject } from 'turnstream';
import { createDemoAgent } from './agents.ts';
import { tasksScript } from './script/tasks-script.ts';

/** An upstream model that implements OpenAI's chat completions API. */
export interface UpstreamConfig {
  readonly baseUrl: string;
  readonly model: string;
  /** Not required for a local model. */
  readonly apiKey?: string;
}

const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

export function readUpstreamConfig(env: NodeJS.ProcessEnv): UpstreamConfig | undefined {
  const { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model, OPENAI_API_KEY: apiKey } = env;
  return baseUrl && model ? { baseUrl, model, apiKey } : undefined;
}

/** Serves the bridge page's model: a proxy to `upstream` that adds the API key, or else a script. */
export function createModelRoutes(upstream: UpstreamConfig | undefined): Hono {
  const handleRequest = upstream
    ? (request: Request) => proxyRequest(request, upstream)
    : createDemoAgent(tasksScript);
  const app = new Hono();
  app
    .get('/', (context) => context.json({ name: upstream?.model ?? 'Scripted model' }))
    .post('/openai', bodyLimit({ maxSize: MAX_REQUEST_BYTES }), ({ req }) =>
      handleRequest(req.raw),
    );
  return app;
}

async function proxyRequest(
  request: Request,
  { baseUrl, model, apiKey }: UpstreamConfig,
): Promise<Response> {
  const body: unknown = await request.json().catch(() => undefined);
  if (!isObject(body)) {
    return createErrorResponse(
      400,
      'POST /api/model/openai: the request body must be a JSON object.',
    );
  }

  const response = await fetch(`${baseUrl.replace(/\/$/, '')}/chat/completions`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    body: JSON.stringify({ ...body, model }),
    redirect: 'error',
    signal: request.signal,
  }).catch(() => undefined);
  if (!response) {
    return createErrorResponse(502, 'The model could not be reached. Check OPENAI_BASE_URL.');
  }

  const headers = [...response.headers].filter(([name]) =>
    /^(content-type|retry-after)$/.test(name),
  );
  if (response.ok) return new Response(response.body, { headers });

  // Providers echo all or part of a rejected API key, so the response body is discarded.
  if (response.status === 401 || response.status === 403) {
    await response.body?.cancel();
    return createErrorResponse(response.status, 'The model refused the key. Check OPENAI_API_KEY.');
  }
  const errorBody = await response.text();
  const redactedBody = apiKey ? errorBody.replaceAll(apiKey, '[key]') : errorBody;
  return new Response(redactedBody, { status: response.status, headers });
}

function createErrorResponse(status: number, message: string): Response {
  return Response.json({ error: { message } }, { status });
}
