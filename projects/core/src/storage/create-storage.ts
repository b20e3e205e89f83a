import {
  catchError,
  concat,
  defer,
  filter,
  ignoreElements,
  lastValueFrom,
  map,
  tap,
  type Observable,
} from 'rxjs';
import type { ConversationCatalog, ConversationStorage } from '../conversation/storage';
import type { Label } from './backend';
import { getKey, getScope } from './format';
import type { StorageContext } from './storage-context';
import { toStorageError } from './storage-error';
import { StorageSynchronizer } from './storage-synchronizer';

export function createStorage(context: StorageContext): ConversationStorage {
  const { backend, channel, prefix } = context;
  return {
    attach: (host) => new StorageSynchronizer(context, host),
    remoteClears$: channel.remoteMessages$.pipe(filter(({ type }) => type === 'cleared')),
    getCatalog: (agent) => createCatalog(context, getScope(prefix, agent)),
    async clear() {
      // First, so that every tab has stopped writing.
      channel.post({ type: 'cleared', key: '', senderId: '' });
      await lastValueFrom(
        runJob(context, () => backend.clear()),
        { defaultValue: undefined },
      );
    },
  };
}

function createCatalog(context: StorageContext, scope: string): ConversationCatalog {
  const { backend, channel } = context;
  const writeLabel = (key: string, label: Label | undefined): Observable<unknown> =>
    backend.writeAttribute(key, 'label', label);
  const runChange = (key: string, createJob: () => Observable<unknown>): Observable<never> =>
    defer(() => {
      const { clearCount } = channel;
      const postChange = (): void => {
        if (channel.clearCount === clearCount) {
          channel.post({ type: 'listChanged', key, senderId: '' });
        }
      };
      return runJob(context, createJob).pipe(ignoreElements(), tap({ complete: postChange }));
    });
  return {
    changes$: channel.messages$.pipe(
      filter(
        ({ type, key }) => type === 'cleared' || (type === 'listChanged' && key.startsWith(scope)),
      ),
      map(({ type }) => (type === 'cleared' ? 'cleared' : 'updated')),
    ),
    entries$: runJob(context, () => backend.list(scope)).pipe(
      map((entries) =>
        entries
          .filter(([key]) => key !== scope)
          .map(([key, fields]) => ({ ...fields, id: decodeURIComponent(key.slice(scope.length)) })),
      ),
    ),
    rename(id, title) {
      const key = getKey(scope, id);
      return runChange(key, () => writeLabel(key, title ? { customTitle: title } : undefined));
    },
    delete(id, isListedByServer) {
      const key = getKey(scope, id);
      return defer(() => {
        channel.post({ type: 'deleted', key, senderId: '' });
        return runChange(key, () =>
          concat(
            backend.remove(key),
            writeLabel(key, isListedByServer ? { isDeleted: true } : undefined),
          ),
        );
      });
    },
  };
}

function runJob<T>(context: StorageContext, createJob: () => Observable<T>): Observable<T> {
  return defer(() => context.enqueueJob(createJob)).pipe(
    catchError((cause: unknown) => {
      throw toStorageError(cause);
    }),
  );
}
