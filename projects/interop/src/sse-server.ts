import { from } from 'rxjs';
import { sseFrame, streamResponse, withFaults, type FaultyServer } from 'turnstream/testing';

/** Creates a `fetch` that streams `firstFrames` to its first request, and `laterFrames` after it. */
export function createSseServer(
  firstFrames: readonly unknown[],
  laterFrames: readonly unknown[],
): FaultyServer {
  const responses = [firstFrames];
  return withFaults(() => {
    const frames = responses.shift() ?? laterFrames;
    return streamResponse(from(frames.map((frame) => sseFrame(frame))), 'text/event-stream');
  });
}
