import { NEVER, ignoreElements, interval, map, merge } from 'rxjs';
import type { Conversation, Fetch } from 'turnstream';
import {
  assertEqual,
  assertTrue,
  getStreamError,
  withFixture,
  type ConformanceCase,
  type ConformanceSubject,
} from './conformance-kit';
import type { Script } from './script';

const greetingScript: Script = () => ['Hello'];
const getDelivery = ({ state }: Conversation): unknown => state.turnRecords.at(-1)?.delivery;

const PROVIDER_ERROR = JSON.stringify({ error: { message: 'Context is full' } });
const ERROR_RESPONSES = [
  { name: 'a 413', status: 413, body: '<h1>413</h1>', expected: 'history or a file is too large' },
  {
    name: "a provider's error inside a gateway's",
    status: 400,
    body: JSON.stringify({ error: { message: 'Failed', metadata: { raw: PROVIDER_ERROR } } }),
    expected: 'Context is full',
  },
];

/** Returns the cases for delivery, error responses and timeouts. */
export function createTransportCases(subject: ConformanceSubject): ConformanceCase[] {
  const createDeliveryCase = (statuses: readonly number[], expected: string): ConformanceCase => ({
    name: `records the delivery "${expected}" after HTTP ${statuses.join(' and ')}`,
    run: () =>
      withFixture(subject, greetingScript, {}, async ({ chat, server }) => {
        for (const status of statuses) {
          server.refuse(status, { method: 'POST', times: status === statuses.at(-1) ? 9 : 1 });
        }
        await getStreamError(chat.send('Hi'));
        assertEqual('The delivery', getDelivery(chat), expected);
      }),
  });

  const cases: ConformanceCase[] = [
    createDeliveryCase([429, 403], 'no'),
    createDeliveryCase([408], 'unknown'),
    createDeliveryCase([504, 403], 'unknown'),

    {
      name: 'reports a timeout after fetch() was called as a timeout, with the delivery "unknown"',
      run() {
        const agent: ConformanceSubject['agent'] = (options) =>
          subject.agent({ ...options, fetch: withPostTimeouts(options.fetch ?? fetch) });
        return withFixture({ ...subject, agent }, greetingScript, {}, async ({ chat }) => {
          const { code } = await getStreamError(chat.send('Hi'));
          assertEqual('The error and delivery', [code, getDelivery(chat)], ['timeout', 'unknown']);
        });
      },
    },

    ...ERROR_RESPONSES.map(({ name, status, body, expected }) => ({
      name: `explains ${name}`,
      run: () =>
        withFixture(subject, greetingScript, {}, async ({ chat, server }) => {
          server.refuse(status, { method: 'POST', body });
          const { message } = await getStreamError(chat.send('Hi'));
          assertTrue(`"${message}" contains "${expected}"`, message.includes(expected));
        }),
    })),

    {
      name: 'ends a reply of only heartbeats after eventTimeoutMs',
      async run() {
        // A followed log is idle between turns, so it has no such limit.
        if (subject.agent({}).definition.follow) return;
        await withFixture(
          subject,
          () => NEVER,
          { eventTimeoutMs: 50 },
          async ({ chat, server }) => {
            const heartbeats$ = interval(5).pipe(map(() => new TextEncoder().encode('\n')));
            server.reshape((bytes$) => merge(bytes$.pipe(ignoreElements()), heartbeats$));
            const { code, message } = await getStreamError(chat.send('Hi'));
            assertEqual('The error', code, 'stalled');
            assertTrue(`"${message}" names eventTimeoutMs`, message.includes('eventTimeoutMs'));
          },
        );
      },
    },
  ];
  // They do not apply to an agent without a `connection`, such as one that uses a WebSocket.
  const hasConnection = (): boolean => !!subject.agent({}).connection.endpoint;
  return cases.map(({ name, run }) => ({
    name,
    run: () => (hasConnection() ? run() : Promise.resolve()),
  }));
}

function withPostTimeouts(send: Fetch): Fetch {
  return (url, init) =>
    init.method === 'POST'
      ? Promise.reject(new DOMException('The signal timed out.', 'TimeoutError'))
      : send(url, init);
}
