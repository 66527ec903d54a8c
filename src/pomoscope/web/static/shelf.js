// Unsent files in the browser's own database, where they outlast a reload or a closed tab.

const done = (request, event = "onsuccess") =>
  new Promise((resolve, reject) => {
    request[event] = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

let opened;

async function store(mode) {
  opened ??= done(
    Object.assign(indexedDB.open("pomoscope"), {
      onupgradeneeded: (event) => event.target.result.createObjectStore("unsent", { keyPath: "key" }),
    }),
  );
  return (await opened).transaction("unsent", mode).objectStore("unsent");
}

/** Resolves to whether it worked. It does not where the browser's storage is full or switched off. */
async function change(step) {
  try {
    const files = await store("readwrite");
    step(files);
    await done(files.transaction, "oncomplete");
    return true;
  } catch {
    return false;
  }
}

export const shelve = (records) => change((files) => records.forEach((record) => files.put(record)));

export const unshelve = (records) => change((files) => records.forEach(({ key }) => files.delete(key)));

export const shelved = () =>
  store("readonly").then(
    (files) => done(files.getAll()),
    () => [],
  );
