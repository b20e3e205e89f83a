import { EMPTY, concat, concatMap, filter, ignoreElements, map, of, type Observable } from 'rxjs';
import { ATTRIBUTE_NAMES, type Attributes, type ReadResult, type StorageBackend } from './backend';
import type { KeyValueBackend } from './key-value-backend';
import { selectMissing } from './merge-state';
import { Replica } from './replica';
import { summarizeState } from './summary';

interface Target extends Pick<StorageBackend, 'write' | 'readAttribute' | 'writeAttribute'> {
  readRecords(key: string): Observable<ReadResult>;
}

/**
 * Moves one conversation, and removes its old entry only when all of it has been written. What
 * `target` already has is kept. Each step reads `source` last, in the same task as its write, so
 * that it cannot bring back what another tab has cleared in between.
 */
export function importLocalStorage(
  source: KeyValueBackend,
  target: Target,
  key: string,
): Observable<never> {
  const legacyState$ = source.readState(key);
  const messages$ = target.readRecords(key).pipe(
    concatMap(({ state, error, isReadOnly }) => {
      if (isReadOnly) throw error;
      const replica = new Replica(state);
      return legacyState$.pipe(
        concatMap((legacyState) => {
          if (!legacyState) return EMPTY;
          const change = selectMissing(legacyState, replica);
          if (!change.nodes.length) return EMPTY;
          replica.apply(change);
          return target.write(key, { change, replica });
        }),
      );
    }),
  );
  const readLegacyAttribute = (
    name: keyof Attributes,
  ): Observable<Attributes[keyof Attributes] | undefined> =>
    source.readAttribute(key, name).pipe(
      concatMap((value) =>
        // Format 1 has no summaries.
        value || name !== 'summary'
          ? of(value)
          : legacyState$.pipe(map((state) => state && summarizeState(state))),
      ),
    );
  const attributes = ATTRIBUTE_NAMES.map((name) =>
    target.readAttribute(key, name).pipe(
      concatMap((current) =>
        readLegacyAttribute(name).pipe(
          filter((value) => !current || (!!value && 'isLatest' in value)),
        ),
      ),
      concatMap((value) => (value ? target.writeAttribute(key, name, value) : EMPTY)),
    ),
  );
  return concat(messages$, ...attributes, source.remove(key)).pipe(ignoreElements());
}
