import { readFileSync } from "node:fs";

export const sample = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** In a page, makes the database of a dump, with no help from the package. */
export async function restore([name, dump]) {
  const { version, stores } = JSON.parse(dump, (_, value) =>
    value?.base64 === undefined
      ? value
      : Uint8Array.from(atob(value.base64), (c) => c.charCodeAt()),
  );
  const request = indexedDB.open(`logkeel:${name}`, version);
  request.onupgradeneeded = () => {
    for (const [storeName, { indexes, rows }] of Object.entries(stores)) {
      const store = request.result.createObjectStore(storeName);
      for (const [index, path] of Object.entries(indexes)) store.createIndex(index, path);
      for (const [key, value] of rows) store.put(value, key);
    }
  };
  await new Promise(
    (resolve, reject) => ([request.onsuccess, request.onerror] = [resolve, reject]),
  );
  request.result.close();
}
