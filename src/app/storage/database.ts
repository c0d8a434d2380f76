import { openDB, type DBSchema, type IDBPDatabase, type StoreNames } from 'idb';

/** Opens a database for one piece of work. No connection outlives that, so a later version can always upgrade it. */
export function database<Schema extends DBSchema>(
  name: string,
  stores: StoreNames<Schema>[],
): <T>(work: (db: IDBPDatabase<Schema>) => Promise<T>) => Promise<T> {
  return async (work) => {
    const db = await openDB<Schema>(name, 1, {
      upgrade: (made) => stores.forEach((store) => made.createObjectStore(store)),
    });
    try {
      return await work(db);
    } finally {
      db.close();
    }
  };
}
