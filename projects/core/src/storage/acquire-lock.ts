import type { IDBPDatabase } from 'idb';
import { Observable } from 'rxjs';
import { deleteDB, openDB } from './idb';

/**
 * Emits once this tab holds the lock, and releases it on teardown. It completes if the browser
 * takes the lock away.
 *
 * `navigator.locks` is missing on a plain-HTTP origin, so the lock is a connection to an empty
 * database. An upgrade waits until every other connection has closed, which a crash does too.
 */
export function acquireLock(name: string): Observable<void> {
  return new Observable((subscriber) => {
    const release = (connection: IDBPDatabase): void => {
      connection.close();
      deleteDB(name).catch(() => undefined);
    };
    const acquire = async (): Promise<void> => {
      let version: number | undefined;
      while (!subscriber.closed) {
        const attempt = { isUpgraded: false };
        const connection = await openDB(name, version, {
          upgrade: () => void (attempt.isUpgraded = true),
          terminated: () => subscriber.complete(),
        }).catch(ignoreVersionError);
        if (connection && attempt.isUpgraded) {
          subscriber.add(() => release(connection));
          return subscriber.next();
        }
        // Another tab has done that upgrade, so the next one waits for its release.
        connection?.close();
        version = connection && connection.version + 1;
      }
    };
    acquire().catch((error: unknown) => subscriber.error(error));
  });
}

function ignoreVersionError(error: unknown): undefined {
  if ((error as Error).name !== 'VersionError') throw error;
}
