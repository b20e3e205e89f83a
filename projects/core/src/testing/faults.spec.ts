import { withFaults } from './faults';

it('rejects without recording a request if the signal is already aborted, as fetch does', async () => {
  const server = withFaults(() => new Response('ok'));
  await expect(server('/', { signal: AbortSignal.abort('cancelled') })).rejects.toBe('cancelled');
  expect(server.requests).toEqual([]);
});
