import type { Page } from '@playwright/test';

/** Returns everything that the page's origin has in `localStorage` and in IndexedDB, as JSON. */
export function dumpStorage(page: Page): Promise<string> {
  return page.evaluate(async () => {
    const wait = <T>(request: IDBRequest<T>): Promise<T> =>
      new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const records: unknown[] = Object.entries(localStorage);
    for (const { name = '' } of await indexedDB.databases()) {
      // A lock is an empty database, which a connection would keep from being released.
      if (name.startsWith('turnstream-lock:')) continue;
      const database = await wait(indexedDB.open(name));
      for (const storeName of database.objectStoreNames) {
        const store = database.transaction(storeName).objectStore(storeName);
        records.push(await wait(store.getAllKeys()), await wait(store.getAll()));
      }
      database.close();
    }
    return JSON.stringify(records);
  });
}
