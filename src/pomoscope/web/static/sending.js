// Sending files to a batch. It goes on while the user looks at other views.

import { about, call, upload, url } from "./api.js";
import { explain, t } from "./language.js";

const AT_ONCE = 3;
const NOT_PHOTOS = /(^|\/)(\.|(__MACOSX|@eaDir|pomoscope-results)\/|(Thumbs\.db|desktop\.ini)$)/;

const transfers = new Map();

/** {active, bytes, sent, skipped, failures, stop} for a batch that this tab sent files to. */
export const transferOf = (id) => transfers.get(id);

addEventListener(
  "beforeunload",
  (event) => [...transfers.values()].some((each) => each.active) && event.preventDefault(),
);

/** The photos and videos, without hidden files or the pictures of earlier results, and a count of other files. */
export function sift(files) {
  const drawn = files
    .filter(({ name }) => /(^|\/)run\.json$/.test(name))
    .map(({ name }) => `${name.slice(0, -8)}pictures/`);
  const visible = files.filter(
    ({ name }) => !NOT_PHOTOS.test(name) && !drawn.some((folder) => name.startsWith(folder)),
  );
  const media = visible.filter(({ name }) => about.suffixes.includes(name.slice(name.lastIndexOf(".")).toLowerCase()));
  if (!media.length) throw new Error(t("nothingToSend"));
  return { media, skipped: visible.length - media.length };
}

/** The one folder that holds all the files, if there is one. */
export function commonFolder(files) {
  const top = files[0].name.split("/")[0];
  return files.every(({ name }) => name.startsWith(`${top}/`)) ? top : "";
}

export const withoutFolder = (files) =>
  files.map(({ file, name }) => ({ file, name: name.slice(name.indexOf("/") + 1) }));

/** Send the files, and then have them analysed. */
export async function send(id, files, skipped = 0) {
  if (!transfers.get(id)?.active)
    transfers.set(id, { active: 0, bytes: 0, sent: 0, skipped: 0, failures: [], stop: new AbortController() });
  const transfer = transfers.get(id);
  const { signal } = transfer.stop;
  transfer.active += 1;
  transfer.skipped += skipped;
  transfer.bytes += files.reduce((sum, { file }) => sum + file.size, 0);
  const waiting = files.values();
  let stored = 0;

  async function work() {
    for (const { file, name } of waiting) {
      let counted = 0;
      const count = (bytes) => ([transfer.sent, counted] = [transfer.sent + bytes - counted, bytes]);
      try {
        if (signal.aborted) throw new Error();
        if (file.size > about.upload_limit_bytes)
          throw new Error(t("tooLarge", { n: about.upload_limit_bytes / 2 ** 20 }));
        await upload(url(`/batches/${id}/files`, { name }), file, signal, count);
        stored += 1;
      } catch (error) {
        transfer.failures.push({ file, name, cause: signal.aborted ? t("cancelled") : explain(error) });
      }
      count(file.size);
    }
  }

  try {
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (stored && !signal.aborted) await call("POST", `/batches/${id}/analysis`);
  } finally {
    transfer.active -= 1;
  }
  return stored;
}
