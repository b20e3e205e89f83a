import { catchError, lastValueFrom, of, toArray } from 'rxjs';
import { createResponse } from '../../test/helpers';
import type { StreamError } from '../errors/stream-error';
import type { StreamRequest } from './read-turn';
import { createResumingStream } from './resuming-stream';
import { createRetryingHttp } from './retrying-http';
import { sseFormat } from './sse-format';

const createSseResponse = (...chunks: string[]): Response =>
  createResponse(chunks, 'text/event-stream');
const createFrame = (id: number, data: string): string => `id: ${id}\ndata: ${data}\n\n`;
const createEmptyResponse = (code: number): Response => new Response(null, { status: code });

/** Returns the events, followed by any error code, and each request's method and cursor. */
async function runStream(responses: Response[], request: Partial<StreamRequest<string>> = {}) {
  const requests: string[] = [];
  const fetch = async (_url: string, { method, headers }: RequestInit) => {
    requests.push([method, new Headers(headers).get('last-event-id')].join(' ').trim());
    return responses.shift() ?? createEmptyResponse(503);
  };
  const events$ = createRetryingHttp(
    { endpoint: '/agent', fetch, createResumingStream },
    { initialDelayMs: 0 },
  ).stream<string>({
    body: {},
    formats: [sseFormat],
    decode: ({ data }, emit) => emit(data),
    isLast: (event) => event === 'end',
    resume: { path: ['stream'] },
    ...request,
  });
  const events = await lastValueFrom(
    events$.pipe(
      catchError((error: StreamError) => of(error.code)),
      toArray(),
    ),
  );
  return { events, requests };
}

describe('createResumingStream', () => {
  it('reads nothing after the last event', async () => {
    const { events } = await runStream([
      createSseResponse(createFrame(1, 'a'), createFrame(2, 'end'), createFrame(3, 'late')),
    ]);
    expect(events).toEqual(['a', 'end']);
  });

  it('resumes from the last id, without limit while it makes progress', async () => {
    const truncatedResponses = Array.from({ length: 15 }, (_, index) =>
      createSseResponse(createFrame(index, `${index}`)),
    );
    const { events, requests } = await runStream([
      ...truncatedResponses,
      createSseResponse(createFrame(15, 'end')),
    ]);
    expect(events).toEqual([...truncatedResponses.keys(), 'end'].map(String));
    expect(requests).toEqual(['POST', ...truncatedResponses.map((_, index) => `GET ${index}`)]);
  });

  it.each(['été', '猫-1'])('sends the id %s back as UTF-8', async (id) => {
    expect(
      await runStream([
        createSseResponse(`id: ${id}\ndata: a\n\n`),
        createSseResponse(createFrame(2, 'end')),
      ]),
    ).toEqual({
      events: ['a', 'end'],
      requests: ['POST', `GET ${Buffer.from(id).toString('latin1')}`],
    });
  });

  it('discards a truncated frame and reads it from the resumed connection', async () => {
    const { events } = await runStream([
      createSseResponse(createFrame(1, 'a'), 'id: 2\ndata: wh'),
      createSseResponse(createFrame(2, 'whole'), 'data: end'),
    ]);
    expect(events).toEqual(['a', 'whole', 'end']);
  });

  it.each([204, 404, 410])(
    'is interrupted immediately if the resume request returns %i',
    async (code) => {
      expect(
        await runStream([createSseResponse(createFrame(1, 'a')), createEmptyResponse(code)]),
      ).toEqual({
        events: ['a', 'stream_interrupted'],
        requests: ['POST', 'GET 1'],
      });
    },
  );

  it('is interrupted after ten attempts without progress', async () => {
    const { events, requests } = await runStream([createSseResponse(createFrame(1, 'a'))]);
    expect([events, requests.length]).toEqual([['a', 'stream_interrupted'], 10]);
  });

  it.each([
    ['no ids', 'data: a\n\n', {}],
    ['no resume request', createFrame(1, 'a'), { resume: undefined }],
  ])('never resends after an event, with %s', async (_, body, request) => {
    expect(await runStream([createSseResponse(body)], { ...request, idempotent: true })).toEqual({
      events: ['a', 'stream_interrupted'],
      requests: ['POST'],
    });
  });

  it.each([
    [true, ['end'], ['POST', 'POST']],
    [false, ['stream_interrupted'], ['POST']],
  ])('before any event, with idempotent: %s, emits %j', async (idempotent, events, requests) => {
    expect(
      await runStream([createSseResponse(), createSseResponse(createFrame(1, 'end'))], {
        idempotent,
      }),
    ).toEqual({ events, requests });
  });

  it('completes on a clean close if onClose returns a terminal event', async () => {
    const { events } = await runStream([createSseResponse(createFrame(1, 'a'))], {
      onClose: () => 'end',
    });
    expect(events).toEqual(['a', 'end']);
  });

  it('with mayBeEmpty, completes on a first 204 but not on a later one', async () => {
    const request = { body: undefined, mayBeEmpty: true };
    expect((await runStream([createEmptyResponse(204)], request)).events).toEqual([]);
    expect(
      (await runStream([createSseResponse(createFrame(1, 'a')), createEmptyResponse(204)], request))
        .events,
    ).toEqual(['a', 'stream_interrupted']);
  });
});
