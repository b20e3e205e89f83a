import * as fc from 'fast-check';
import { EventCursor } from './event-cursor';
import type { Frame } from './format';

/** Returns the frames that a cursor delivers from consecutive `connections`. */
function deliverFrames(...connections: readonly (readonly Frame[])[]): Frame[] {
  const cursor = new EventCursor();
  return connections.flatMap((frames, index) => {
    if (index) cursor.resume();
    return frames.filter((frame) => cursor.isNew(frame));
  });
}

const createFrames = (...ids: string[]): Frame[] => ids.map((id) => ({ id, data: id }));

describe('EventCursor', () => {
  it('counts frames and keeps the last id across frames without one', () => {
    const cursor = new EventCursor();
    for (const frame of [{ id: 'a', data: '1' }, { data: '2' }]) cursor.isNew(frame);
    expect([cursor.lastId, cursor.deliveredCount]).toEqual(['a', 2]);
  });

  it('delivers frames that share an id on one connection', () => {
    expect(deliverFrames(createFrames('a', 'a'))).toHaveLength(2);
  });

  it.each([
    ['look like decimals', ['1.8', '1.9'], ['1.10', '1.11']],
    ['count down', ['9', '8'], ['7', '6']],
  ])('loses no frame if ids %s', (_, idsBefore, idsAfter) => {
    expect(deliverFrames(createFrames(...idsBefore), createFrames(...idsAfter))).toEqual(
      createFrames(...idsBefore, ...idsAfter),
    );
  });

  it('filters duplicates when the server replays from an earlier id, with opaque ids', () => {
    expect(deliverFrames(createFrames('q', 'x', 'k'), createFrames('x', 'k', 'b'))).toEqual(
      createFrames('q', 'x', 'k', 'b'),
    );
  });

  it.each([
    ['count up', (index: number) => `${index + 7}`],
    ['count up with gaps', (index: number) => `${index + Math.floor(index / 700)}`],
    ['are padded', (index: number) => `${index}`.padStart(5, '0')],
    ['are opaque', (index: number) => `run:${(index * 37) % 10_007}`],
  ])('detects duplicates in a long stream whose ids %s', (_, getId) => {
    const allFrames = createFrames(...Array.from({ length: 3500 }, (_, index) => getId(index)));
    expect(
      deliverFrames(allFrames.slice(0, 2500), allFrames.slice(0, 3000), allFrames.slice(999)),
    ).toEqual(allFrames);
  });

  it('delivers each frame once, for any disconnect position and replay offset', async () => {
    const disconnect = fc.record({ length: fc.nat(12), rewindCount: fc.nat(12) });
    await fc.assert(
      fc.property(
        fc.array(fc.boolean(), { maxLength: 20 }),
        fc.array(disconnect),
        (hasId, disconnects) => {
          const allFrames = [true, ...hasId].map((isIdentified, index): Frame => ({
            data: `${index}`,
            id: isIdentified ? `id${(index * 37) % 101}` : undefined,
          }));
          let receivedCount = 1;
          const connections = [...disconnects, { length: allFrames.length, rewindCount: 0 }].map(
            ({ length, rewindCount }) => {
              const idIndexes = allFrames
                .slice(0, receivedCount)
                .flatMap(({ id }, index) => (id ? [index] : []));
              const start = rewindCount ? (idIndexes.at(-rewindCount) ?? 0) : idIndexes.at(-1)! + 1;
              receivedCount = Math.max(receivedCount, Math.min(allFrames.length, start + length));
              return allFrames.slice(start, start + length);
            },
          );
          expect(deliverFrames(allFrames.slice(0, 1), ...connections)).toEqual(allFrames);
        },
      ),
      { seed: 4, numRuns: 300 },
    );
  });
});
