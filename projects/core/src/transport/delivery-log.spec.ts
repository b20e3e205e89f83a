import { catchError, ignoreElements, throwError, type Observable } from 'rxjs';
import {
  StreamError,
  defineAgent,
  openConversation,
  toolbox,
  type ConnectionOptions,
  type Http,
} from 'turnstream';
import { withFaults } from 'turnstream/testing';
import { getRejection } from '../../test/helpers';

const post = (http: Http): Observable<never> =>
  http.json({ body: {}, idempotent: true }).pipe(ignoreElements());
const throwUnauthorized = (): Observable<never> =>
  throwError(() => new StreamError('unauthorized', 'The socket closed.', { status: 401 }));

/** Returns the delivery of a turn whose requests get `statuses`. Status 0 is a network error. */
async function getDelivery(
  statuses: readonly number[],
  run = post,
  options: Partial<ConnectionOptions> = {},
  chatOptions = {},
) {
  const fetch = withFaults(() => Response.json({}));
  for (const status of statuses) {
    if (status) fetch.refuse(status);
    else fetch.unreachable();
  }
  const agent = defineAgent({
    connection: { endpoint: '/a', fetch, ...options },
    history: 'client',
    run: (_request, http) => run(http),
    reduce: () => undefined,
  });
  const chat = openConversation(agent, { reconnect: { initialDelayMs: 1 }, ...chatOptions });
  await getRejection(chat.send('Hi'));
  return chat.state.turnRecords[0]?.delivery;
}

it.each([
  [[400], 'no'],
  [[429, 503, 401], 'no'],
  [[499], 'unknown'],
  [[502, 401], 'unknown'],
  [[0, 429, 429], 'unknown'],
  [[200], 'unknown'],
])('records the statuses %j as the delivery "%s"', async (statuses, expected) => {
  expect(await getDelivery(statuses)).toBe(expected);
});

it.each([
  [[], 0, 'no'],
  [[401], 1, 'no'],
  [[504], 1, 'unknown'],
  [[504, 401], 2, 'unknown'],
])('counts the attempts %j before a token function throws', async (statuses, count, expected) => {
  let tokenCount = 0;
  const token = (): string => {
    if (tokenCount++ === count) throw new Error('The session has expired.');
    return `token-${tokenCount}`;
  };
  expect(await getDelivery(statuses, post, { token })).toBe(expected);
});

it('does not take the status after a redirect as a refusal', async () => {
  const response = Object.defineProperty(new Response('', { status: 404 }), 'redirected', {
    value: true,
  });
  expect(await getDelivery([], post, { fetch: async () => response })).toBe('unknown');
});

it('records "no" for an invalid endpoint, and for a failure before the protocol runs', async () => {
  expect(await getDelivery([], post, { endpoint: 'https://' })).toBe('no');
  const tools = toolbox(throwError(() => new Error('No tools.')));
  expect(await getDelivery([], post, {}, { tools })).toBe('no');
});

it.each<[string, (http: Http) => Observable<never>]>([
  ['never uses http', throwUnauthorized],
  ['falls back to a socket', (http) => post(http).pipe(catchError(throwUnauthorized))],
  ['only reads through http', (http) => http.json({}).pipe(ignoreElements())],
])('records "unknown" for a protocol that %s', async (_, run) => {
  expect(await getDelivery([404], run)).toBe('unknown');
});

it.each([
  [{}, 'unknown'],
  [{ 'retry-after': '5' }, 'no'],
])('records a 503 with the headers %j as the delivery "%s"', async (headers, expected) => {
  const fetch = async () => new Response('Service Unavailable', { status: 503, headers });
  expect(await getDelivery([], post, { fetch }, { reconnect: false })).toBe(expected);
});
