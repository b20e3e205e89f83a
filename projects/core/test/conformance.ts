import type { Agent, ConnectionOptions } from 'turnstream';
import {
  conformanceCases,
  type ConformanceSubject,
  type Handler,
  type Play,
} from 'turnstream/testing';
import type { ProtocolServer } from '../src/testing/respond';
import { startLoopbackServer } from './loopback';

/** Runs the conformance suite on a protocol, in memory and over a real socket. */
export function describeConformance(
  agent: (options: ConnectionOptions) => Agent,
  createServer: (play: Play) => ProtocolServer,
  features: Pick<
    ConformanceSubject,
    'postsHistory' | 'reportsFinishReason' | 'usesSse' | 'usesJson'
  > = {},
): void {
  const subject = {
    ...features,
    agent: (options: Omit<ConnectionOptions, 'endpoint'>): Agent =>
      agent({ ...options, endpoint: '/agent' }),
    server(play: Play): Handler {
      const server = createServer(play);
      return (request) =>
        server(request, new URL(request.url).pathname.split('/').slice(2).map(decodeURIComponent));
    },
  };
  describe('conformance in memory', () => {
    for (const { name, run } of conformanceCases(subject)) it(name, run);
  });
  describe('conformance over HTTP', () => {
    for (const { name, run } of conformanceCases({ ...subject, listen: startLoopbackServer })) {
      it(name, run);
    }
  });
}
