import * as idb from 'idb';

/* Importing `idb` has side effects. This file is built as a chunk of its own, so that a bundler can drop both. */

export const openDB: typeof idb.openDB = async (...parameters) => idb.openDB(...parameters);
export const deleteDB: typeof idb.deleteDB = async (...parameters) => idb.deleteDB(...parameters);
