// Files on their way to batches. A file stays here, whatever the view, until it has arrived or the user discards it.
//
// A target is {id} for a batch that exists, with `wish`, the body that would make one in its place, or only `wish`.

import { about, batchPath, call, newKey, refusal, upload, url } from "./api.js";
import { shelve, shelved, unshelve } from "./shelf.js";

const AT_ONCE = 3;
const RETRY_MS = 5000;
// The browser copies what it shelves. A larger drop lies on the user's disk anyway, and the batch names what it lacks.
const MOST_SHELVED_BYTES = 256 << 20;

const letters = new Set(); // {key, target, file, name, shot, others, safe, error}; without an error, being sent
const transfers = new Map();
const watchers = new Set();

const changed = () => watchers.forEach((watcher) => watcher());
const isOffline = (letter) => letter.error?.code === "offline";
const record = ({ safe, error, ...letter }) => ({ ...letter, code: error?.code });
const keep = (some) => shelve(some.filter(({ safe }) => safe).map(record));

export const watch = (watcher) => watchers.add(watcher);

export const unsent = () => [...letters].filter(({ error }) => error);

/** {bytes, sent, stop} while this tab is sending to the batch. */
export const transferOf = (id) => transfers.get(id);

/** The wish of photos that wait for the same batch as these would, so that they end up together. */
export function waitingWish(wish) {
  const plain = (each) => JSON.stringify({ ...each, key: null });
  return unsent().find(({ target }) => !target.id && plain(target.wish) === plain(wish))?.target.wish;
}

/** Resolves to the batch's id, or to null if the files must wait. `onBatch` hears the id before they are sent. */
export async function send(target, files, others = [], onBatch = () => {}) {
  const some = files.map((file) => ({ ...file, key: newKey(), target }));
  some[0].others = others;
  const small = files.reduce((sum, { file }) => sum + file.size, 0) <= MOST_SHELVED_BYTES;
  some.forEach((letter) => letters.add(letter));
  // Not awaited, so that sending starts at once. The database keeps the order of its changes.
  if (small) shelve(some.map(record)).then((safe) => (some.forEach((letter) => (letter.safe = safe)), changed()));
  return deliver(some, onBatch);
}

export function retry(some = unsent()) {
  const batchOf = ({ target }) => target.id ?? target.wish.key;
  const groups = [...new Set(some.map(batchOf))].map((batch) => some.filter((letter) => batchOf(letter) === batch));
  return Promise.all(groups.map((group) => deliver(group)));
}

export function discard(some) {
  some.forEach((letter) => letters.delete(letter));
  changed();
  return unshelve(some);
}

/** Forget what was meant for a batch, as the user has deleted it or goes on without the files. */
export function abandon(id) {
  transfers.get(id)?.stop.abort();
  return discard([...letters].filter(({ target }) => target.id === id));
}

/** Take up what an earlier visit left unsent, and keep trying whatever only waits for the connection. */
export async function resume() {
  for (const { code, ...letter } of await shelved()) {
    const held = ["cancelled", "no_batch"].includes(code);
    if (![...letters].some(({ key }) => key === letter.key))
      letters.add({ ...letter, safe: true, error: { code: held ? code : "offline" } });
  }
  const again = () => retry(unsent().filter(isOffline));
  addEventListener("online", again);
  setInterval(again, RETRY_MS);
  changed();
  await again();
}

addEventListener("beforeunload", (event) => [...letters].some(({ safe }) => !safe) && event.preventDefault());

async function deliver(some, onBatch = () => {}) {
  let { id, wish } = some[0].target;
  for (const letter of some) letter.error = null;
  try {
    id ??= (await call("POST", "/batches", {}, wish)).id;
    for (const letter of some) letter.target = { id, wish };
    await transfer(id, some, onBatch);
  } catch (error) {
    for (const letter of some) letter.error ??= error;
  }
  const left = some.filter((letter) => letters.has(letter));
  const orphans = left.filter(({ error }) => error.code === "no_batch");
  const target = { wish: { ...wish, key: newKey() } };
  for (const letter of orphans) letter.target = target;
  await keep(left);
  changed();
  // A photo that was just taken must land somewhere. For other files, the user says whether to make a new batch.
  if (orphans.length && orphans.every(({ shot }) => shot)) return deliver(orphans, onBatch);
  return left.length ? null : id;
}

async function transfer(id, some, onBatch) {
  if (!transfers.has(id)) transfers.set(id, { users: 0, bytes: 0, sent: 0, stop: new AbortController() });
  const state = transfers.get(id);
  const { signal } = state.stop;
  state.users += 1;
  state.bytes += some.reduce((sum, { file }) => sum + file.size, 0);
  let [stored, fatal] = [0, null];

  async function work(waiting) {
    for (const [letter, name] of waiting) {
      let counted = 0;
      const count = (bytes) => ([state.sent, counted] = [state.sent + bytes - counted, bytes]);
      try {
        if (fatal || signal.aborted) throw fatal;
        if (letter.file.size > about.upload_limit_bytes)
          throw refusal(413, { code: "file_too_large", values: { n: about.upload_limit_bytes / 2 ** 20 } });
        await upload(url(`${batchPath(id)}/files`, { name }), letter.file, signal, count);
        stored += 1;
        letters.delete(letter);
        unshelve([letter]);
      } catch (error) {
        letter.error = signal.aborted ? { code: "cancelled" } : error;
        if (error?.code === "no_batch") fatal = error;
      }
      count(letter.file.size);
    }
  }

  try {
    const files = some.map(({ file, name }) => ({ name, size: file.size }));
    const others = some.flatMap((letter) => letter.others ?? []);
    const { names } = await call("POST", `${batchPath(id)}/promises`, {}, { files, others });
    changed();
    onBatch(id);
    const waiting = some.map((letter, index) => [letter, names[index]]).values();
    await Promise.all(Array.from({ length: AT_ONCE }, () => work(waiting)));
    if (stored && !signal.aborted) await call("POST", `${batchPath(id)}/analysis`);
  } finally {
    if (!(state.users -= 1)) transfers.delete(id);
  }
}
